import { readState } from '../../notebooks/history.ts';
import { holderOf } from '../../notebooks/lock.ts';
import { addSpend } from '../../protocol/budget.ts';
import type { Config } from '../../protocol/config/schema.ts';
import { budgetOf } from '../../protocol/pairing/budget.ts';
import type { Budget } from '../../protocol/policy/admission.ts';
import type { JobState } from '../../protocol/research/job-state.ts';
import type { Grant } from '../../protocol/stored/values.ts';

export interface Permitted {
  grant: Grant;
  /** The pairing's config as it is now. */
  config: Config;
}

/** Asks the pairing for one of `turns` turns. It keeps the pause and the budget of a child job. */
export type Permit = (turns: number, signal: AbortSignal) => Promise<Permitted>;

/** For a run from a terminal. While a pairing still waits for the job, the two share one budget. */
export function budgetOfJob(id: string, job: JobState, { limits }: Config, turns: number): Budget {
  const { parent, spend, forParent, reservedUsd } = job;
  const pairing = parent && readState(parent.notebook);
  const order = pairing?.jobs.findLast((each) => each.id === id && each.status !== 'ended');
  if (!parent || !pairing || !order) return { limits, spent: spend, reservedUsd, claimants: turns };
  const others = budgetOf(
    { ...pairing, jobs: pairing.jobs.filter((each) => each !== order) },
    { job: order.number, turns },
  );
  const spent = addSpend(others.spent, forParent.spend);
  // What a dead daemon had reserved will not be spent.
  if (!holderOf(parent.notebook)) return { limits, spent, reservedUsd, claimants: turns };
  return { ...others, limits, spent, reservedUsd: reservedUsd + (others.reservedUsd ?? 0) };
}
