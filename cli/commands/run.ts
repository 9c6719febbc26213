import { runBacklog, runReportPath } from '../../client/backlog.ts';
import { readRunStatus, runCommand } from '../../client/run-status.ts';
import type { RunRequest } from '../../daemon/backlog/orders.ts';
import { locateProject, projectWord } from '../../notebooks/paths.ts';
import { EXIT } from '../../protocol/errors.ts';
import { printable } from '../../protocol/text.ts';
import { withSignals } from '../signals.ts';
import { Screen } from '../terminal/screen.ts';
import { print, style } from '../terminal/style.ts';
import { watchRun } from '../terminal/watch-run.ts';

export interface RunFlags extends Partial<Record<keyof RunRequest, string>> {
  wait?: boolean;
  tmux?: boolean;
  checked?: boolean;
}

export async function run(path: string, flags: RunFlags): Promise<void> {
  const project = locateProject(path);
  if (flags.tmux)
    await (await import('../tmux.ts')).runInTmux(project, asWords(flags), () => runHere(project, flags, 'only'));
  else await runHere(project, flags, flags.checked ? 'skip' : undefined);
}

/** Says whether a run is yet to be started, after `only` its first checks. */
async function runHere(project: string, flags: RunFlags, preflight: 'only' | 'skip' | undefined): Promise<boolean> {
  let wentWell = false;
  const { into, at, until } = flags;
  const numbers = { jobs: numberIn(flags.jobs), costUsd: numberIn(flags.costUsd), tokens: numberIn(flags.tokens) };
  const screen = new Screen();
  await withSignals(async (signal) => {
    const observe = watchRun(project, screen);
    const options = { into, at, until, ...numbers, noWait: flags.wait === false, preflight, signal, observe };
    const { exitCode, run, report, isQueueEmpty, wasOver } = await runBacklog(project, options).finally(() =>
      screen.close(),
    );
    if (isQueueEmpty)
      print(`Nothing is queued. Add a ticket: loopd add ${projectWord(project)} --goal "..." --check "..."`);
    else if (report) print(`\n${printable(report)}\n${style.dim(`This report is in ${runReportPath(project)}`)}`);
    else if (run) print(`\nThe run keeps its deadline, its budget and its spend. To go on: ${runCommand(project)}`);
    else if (exitCode === EXIT.stopped) print('It was stopped before it began.');
    if (wasOver && exitCode)
      print(style.yellow('That ended the interrupted run. No new one has begun: give the command again.'));
    const failing = isQueueEmpty ? readRunStatus(project)?.final_checks : undefined;
    if (failing?.failures.length)
      print(
        style.yellow(printable(`${failing.branch} failed its final checks. See: loopd report ${projectWord(project)}`)),
      );
    wentWell = exitCode === EXIT.complete && !isQueueEmpty && !run;
    return exitCode;
  });
  return wentWell;
}

function asWords({ jobs, into, at, until, costUsd, tokens, wait }: RunFlags): string[] {
  const valued = Object.entries({ jobs, into, at, until, 'cost-usd': costUsd, tokens });
  const words = valued.flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`));
  return wait === false ? [...words, '--no-wait'] : words;
}

/** Anything but plain digits is NaN, which the run refuses in words for that flag. */
function numberIn(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  return /^\$?(?:\d+(?:\.\d*)?|\.\d+)$/.test(text) ? Number(text.replace('$', '')) : Number.NaN;
}
