import { daemonOf } from '../notebooks/lock.ts';
import { projectWord } from '../notebooks/paths.ts';
import { readRunFile, runFolder } from '../notebooks/run-folder.ts';
import { countTickets, describeBudget, describeEnding } from '../protocol/backlog/describe.ts';
import type { RunFile } from '../protocol/backlog/run-file.ts';
import { shellWord } from '../protocol/text.ts';
import { localTime } from './local-time.ts';

export interface RunStatus extends Omit<RunFile, 'status'> {
  /** `interrupted`: its process is gone, and the next `loopd run` goes on with it. */
  status: RunFile['status'] | 'interrupted';
  running: boolean;
  pid: number | null;
}

export { runFolder };

export const runIsUp = (project: string) => daemonOf(runFolder(project)) !== undefined;

/** The project's latest run, if it has had one. It changes nothing. */
export function readRunStatus(project: string): RunStatus | undefined {
  const file = readRunFile(project);
  if (!file) return undefined;
  // A run that is still making its first checks has not replaced the file of the one before.
  const pid = file.status === 'ended' ? null : (daemonOf(runFolder(project))?.pid ?? null);
  const status = file.status === 'ended' || pid ? file.status : 'interrupted';
  return { ...file, status, running: pid !== null, pid };
}

/** The command that goes on with the queue. It repeats the branch and the caps of a run that has ended. */
export function runCommand(project: string): string {
  const last = readRunFile(project);
  const { jobs = 1, into = null, limits, config_file: config } = last?.ending ? last : ({} as Partial<RunFile>);
  const flags = [
    jobs > 1 && `--jobs ${jobs}`,
    into !== null && `--into ${shellWord(into)}`,
    limits?.cost_usd && `--cost-usd ${limits.cost_usd}`,
    limits?.tokens && `--tokens ${limits.tokens}`,
    config && `--config ${shellWord(config)}`,
  ];
  return ['loopd run', projectWord(project), ...flags.filter(Boolean)].join(' ');
}

/** A run in one line, to follow "the run". */
export function describeRun(run: Omit<RunStatus, 'running' | 'pid'>): string {
  const { status, at, until, into, final_checks: tip } = run;
  if (status === 'ended')
    return `ended ${localTime(Date.parse(run.ended_at ?? ''))}: ${describeEnding({ ...run, status })}`;
  const isEarly = status === 'running' && Date.parse(at ?? '') > Date.now();
  const standing = { running: 'is up', paused: 'is paused', interrupted: 'was interrupted' }[status];
  return [
    isEarly ? `begins at ${localTime(Date.parse(at ?? ''))}` : standing,
    tip?.failures.length && `${tip.branch} fails its final checks`,
    status === 'interrupted' ? '' : countTickets(run),
    into && `into ${into}`,
    describeBudget(run),
    until && `until ${localTime(Date.parse(until))}`,
  ]
    .filter(Boolean)
    .join(' · ');
}
