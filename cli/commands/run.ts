import { type BacklogResult, runBacklog, runReportPath } from '../../client/backlog.ts';
import { readRunStatus, runCommand } from '../../client/run-status.ts';
import type { RunRequest } from '../../daemon/backlog/orders.ts';
import { locateProject, projectWord } from '../../notebooks/paths.ts';
import { EXIT } from '../../protocol/errors.ts';
import { printable } from '../../protocol/text.ts';
import { withSignals } from '../signals.ts';
import { listenForRunDirectives } from '../terminal/directives.ts';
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
  const { into, at, until, config } = flags;
  const numbers = { jobs: numberIn(flags.jobs), costUsd: numberIn(flags.costUsd), tokens: numberIn(flags.tokens) };
  const screen = new Screen();
  const stopListening = preflight === 'only' ? undefined : listenForRunDirectives(project, screen);
  await withSignals(async (signal) => {
    const observe = watchRun(project, screen);
    const options = { into, at, until, config, ...numbers, noWait: flags.wait === false, preflight, signal, observe };
    const result = await runBacklog(project, options).finally(() => {
      stopListening?.();
      screen.close();
    });
    for (const line of closingLines(project, result)) if (line) print(line);
    wentWell = result.exitCode === EXIT.complete && !result.isQueueEmpty && !result.run;
    return result.exitCode;
  });
  return wentWell;
}

function closingLines(project: string, { exitCode, run, report, isQueueEmpty, wasOver }: BacklogResult) {
  const word = projectWord(project);
  if (isQueueEmpty) {
    const tip = readRunStatus(project)?.final_checks;
    return [
      `Nothing is queued. Add a ticket: loopd add ${word} --goal "..." --check "..."`,
      tip?.failures.length &&
        style.yellow(printable(`${tip.branch} failed its final checks. See: loopd report ${word}`)),
    ];
  }
  if (!run) return [exitCode === EXIT.stopped && 'It was stopped before it began.'];
  if (!report) return [`\nThe run keeps its deadline, its budget and its spend. To go on: ${runCommand(project)}`];
  return [
    `\n${printable(report)}\n${style.dim(`This report is in ${runReportPath(project)}`)}`,
    wasOver &&
      exitCode &&
      style.yellow('That ended the interrupted run. No new one has begun: give the command again.'),
  ];
}

function asWords({ jobs, into, at, until, costUsd, tokens, config, wait }: RunFlags): string[] {
  const valued = Object.entries({ jobs, into, at, until, 'cost-usd': costUsd, tokens, config });
  const words = valued.flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`));
  return wait === false ? [...words, '--no-wait'] : words;
}

/** Anything but plain digits is NaN, which the run refuses in words for that flag. */
function numberIn(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  return /^\$?(?:\d+(?:\.\d*)?|\.\d+)$/.test(text) ? Number(text.replace('$', '')) : Number.NaN;
}
