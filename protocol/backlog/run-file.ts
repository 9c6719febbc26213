import { type Usage, usageOf } from '../budget.ts';
import type { RunEnding, RunOrders, TipCheck } from '../stored/backlog.ts';
import type { Entry } from './queue.ts';
import type { RunState } from './run-state.ts';

export const RUN_FORMAT = 1;

/** `.loopd/run.d/state.json`. */
export interface RunFile {
  format: number;
  status: 'running' | 'paused' | 'ended';
  ending: RunEnding | null;
  began_at: string;
  ended_at: string | null;
  jobs: number;
  into: string | null;
  at: string | null;
  until: string | null;
  limits: { cost_usd: number | null; tokens: number | null };
  /** Only with `--config`. */
  config_file?: string;
  usage: Usage;
  /** In the order of the queue. `deaths` counts the daemons that died. */
  tickets: { name: string; phase: Entry['phase']; why: string | null; until: string | null; deaths: number }[];
  /** The landed tickets' checks on the tip of `into`. Null until they have run on all that has landed. Until
   * then it may be an earlier run's, on a branch that still fails. */
  final_checks: Omit<TipCheck, 'landings'> | null;
}

const iso = (at: number | undefined) => (at === undefined ? null : new Date(at).toISOString());

/** `landings` are the commits of the queue's tickets in the run's branch. */
export function runFile(state: RunState, orders: RunOrders, queue: readonly Entry[], landings: string[]): RunFile {
  const { ended, control, tipCheck } = state;
  const { landings: checked, ...check } = tipCheck ?? { landings: [] as string[] };
  const isCurrent = tipCheck !== null && landings.every((commit) => checked.includes(commit));
  return {
    format: RUN_FORMAT,
    status: ended ? 'ended' : control.word === 'PAUSE' ? 'paused' : 'running',
    ending: ended?.ending ?? null,
    began_at: new Date(state.beganAt).toISOString(),
    ended_at: iso(ended?.at),
    jobs: orders.jobs,
    into: orders.into,
    at: iso(orders.at?.time),
    until: iso(orders.until?.time),
    limits: { cost_usd: orders.costUsd, tokens: orders.tokens },
    ...(orders.config && orders.config !== 'none' && { config_file: orders.config }),
    usage: usageOf(state.spend),
    tickets: queue.map((entry) => ({
      name: entry.name,
      phase: entry.phase,
      why: 'why' in entry ? entry.why : null,
      until: entry.phase === 'timed' ? iso(entry.until) : null,
      deaths: state.tickets.get(entry.name)?.deaths ?? 0,
    })),
    final_checks: isCurrent ? (check as RunFile['final_checks']) : null,
  };
}
