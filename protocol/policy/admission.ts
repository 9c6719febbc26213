import { limitReached, type Spend } from '../budget.ts';
import type { Limits } from '../config/schema.ts';
import type { Grant } from '../stored/values.ts';
import type { Wait } from './waits.ts';

export interface Timetable {
  now: number;
  /** `--at` and `--until`. */
  at?: number;
  until?: number;
  /** When the schedule's window is next open; `from` if it is. */
  opensAt?: (from: number) => number;
}

export interface Budget {
  limits: Limits;
  spent: Spend;
  /** What the turns under way may still spend. */
  reservedUsd?: number;
  /** How many turns want to start, this one included. They share what is not reserved. */
  claimants?: number;
}

export type Admission = { kind: 'grant'; grant: Grant } | Refusal;

export type Refusal =
  { kind: 'wait'; for: 'time' | 'budget'; why: string; until?: number } | { kind: 'pause'; limit: string };

/** A smaller part of `limits.cost_usd` would be used up before a turn had done anything with it. */
const SMALLEST_SHARE = 1 / 20;

/** Whether a turn of a pairing, a job or a draft may start. `wait` is that of the agent that would take it. */
export function admit(budget: Budget, timetable: Timetable, wait?: Wait): Admission {
  const limit = limitReached(budget.spent, budget.limits);
  if (limit) return { kind: 'pause', limit };
  return waitForTime(timetable, wait) ?? reserve(budget);
}

export function waitForTime({ now, at = 0, until = Infinity, opensAt }: Timetable, wait?: Wait): Refusal | undefined {
  if (now >= until) return { kind: 'wait', for: 'time', why: 'a later start, as --until has come' };
  if (now < at) return { kind: 'wait', for: 'time', why: 'the time given with --at', until: at };
  const due = Math.max(now, wait?.until ?? 0);
  const opening = opensAt?.(due) ?? due;
  if (opening > due) return { kind: 'wait', for: 'time', why: 'the schedule window to open', until: opening };
  return due > now ? { kind: 'wait', for: 'time', why: `a retry, as ${wait?.why}`, until: due } : undefined;
}

function reserve({ limits, spent, reservedUsd = 0, claimants = 1 }: Budget): Admission {
  if (limits.cost_usd === undefined) return { kind: 'grant', grant: {} };
  const left = limits.cost_usd - spent.costUsd;
  const smallest = Math.min(left, limits.cost_usd * SMALLEST_SHARE);
  const free = left - reservedUsd;
  if (free < smallest) return { kind: 'wait', for: 'budget', why: 'the turns that hold the rest of limits.cost_usd' };
  const share = Math.max(smallest, free / claimants);
  return { kind: 'grant', grant: { budgetUsd: Math.floor(share * 1e6 + 1e-3) / 1e6, isShare: share < left } };
}

/** A grant, cut down to the `share` that a run has given its pairing. */
export function within(grant: Grant, share: Grant | undefined): Grant {
  const budgetUsd = share?.budgetUsd ?? Infinity;
  return budgetUsd < (grant.budgetUsd ?? Infinity) ? { budgetUsd, isShare: true } : grant;
}

/** What a running turn may still spend. */
export function unspent(grant: Grant | undefined, costUsd = 0): number {
  return Math.max(0, (grant?.budgetUsd ?? 0) - costUsd);
}
