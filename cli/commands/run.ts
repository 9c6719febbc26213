import { type BacklogResult, runBacklog, runReportPath } from '../../client/backlog.ts';
import { runFlags } from '../../client/command-lines.ts';
import { runDetached, tellThatItIsUp } from '../../client/detach.ts';
import { readRunStatus, runCommand } from '../../client/run-status.ts';
import type { RunRequest } from '../../daemon/backlog/orders.ts';
import type { RunEvent, RunOptions } from '../../daemon/backlog/run.ts';
import { locateProject, projectWord } from '../../notebooks/paths.ts';
import { EXIT } from '../../protocol/errors.ts';
import { printable } from '../../protocol/text.ts';
import { withSignals } from '../signals.ts';
import { reportDetached } from '../terminal/detached.ts';
import { listenForRunDirectives } from '../terminal/directives.ts';
import { Screen } from '../terminal/screen.ts';
import { print, style } from '../terminal/style.ts';
import { watchRun } from '../terminal/watch-run.ts';

export interface RunFlags extends Partial<Record<keyof RunRequest, string>> {
  wait?: boolean;
  tmux?: boolean;
  detach?: boolean;
  checked?: boolean;
  tellWhenUp?: boolean;
}

export async function run(path: string, flags: RunFlags): Promise<void> {
  const project = locateProject(path);
  const { into, at, until, config } = flags;
  const numbers = { jobs: numberIn(flags.jobs), costUsd: numberIn(flags.costUsd), tokens: numberIn(flags.tokens) };
  const request = { into, at, until, config, ...numbers, noWait: flags.wait === false };
  const checkFirst = () => runHere(project, { ...request, preflight: 'only' });
  if (flags.tmux) await (await import('../tmux.ts')).runInTmux(project, runFlags(request), checkFirst);
  else if (!flags.detach)
    await runHere(project, { ...request, preflight: flags.checked ? 'skip' : undefined }, flags.tellWhenUp);
  else if (await checkFirst()) {
    await withSignals(async (signal) => {
      const result = await runDetached(project, { ...request, preflight: 'skip', signal });
      return reportDetached('The run', result, (verb) => `loopd ${verb} ${projectWord(project)}`);
    });
  }
}

/** Says whether a run is yet to be started, after `only` its first checks. */
async function runHere(project: string, request: RunOptions, tellWhenUp = false): Promise<boolean> {
  let wentWell = false;
  const screen = new Screen();
  const stopListening = request.preflight === 'only' ? undefined : listenForRunDirectives(project, screen);
  const watch = watchRun(project, screen);
  const observe = (event: RunEvent) => {
    watch(event);
    if (tellWhenUp && event.type === 'began') tellThatItIsUp();
  };
  await withSignals(async (signal) => {
    const result = await runBacklog(project, { ...request, signal, observe }).finally(() => {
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

/** Anything but plain digits is NaN, which the run refuses in words for that flag. */
function numberIn(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  return /^\$?(?:\d+(?:\.\d*)?|\.\d+)$/.test(text) ? Number(text.replace('$', '')) : Number.NaN;
}
