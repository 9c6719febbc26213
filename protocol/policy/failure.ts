import type { Failure, Grant } from '../stored/values.ts';

export type Reaction =
  /** `cold`: without the saved conversation. `usageLimits` counts those in a row, this one included. */
  | { kind: 'retry'; at: number; miss: boolean; cold: boolean; usageLimits: number }
  | { kind: 'pause'; reason: 'auth' | 'limit' | 'misses'; miss: boolean };

export interface FailedTurn {
  now: number;
  /** In a row, before this failure. */
  misses: number;
  usageLimits: number;
  /** It resumed a conversation. */
  resumed: boolean;
  grant: Grant | undefined;
  costUsd: number;
  backoff: readonly number[];
  maxMisses: number;
}

/** What a pairing or a job does about a turn that gave no answer. */
export function reactTo(failure: Failure, turn: FailedTurn): Reaction {
  const { now, misses, usageLimits, resumed, grant, backoff } = turn;
  const again = { kind: 'retry', at: now, miss: false, cold: false, usageLimits: 0 } as const;
  if (failure.kind === 'auth') return { kind: 'pause', reason: 'auth', miss: false };
  // A CLI that stops far below its share has a cap of its own, and would do so again.
  if (failure.kind === 'budget' && grant?.isShare && turn.costUsd >= (grant.budgetUsd ?? 0) / 2) return again;
  if (failure.kind === 'quota' || failure.kind === 'budget') return { kind: 'pause', reason: 'limit', miss: false };
  if (failure.kind === 'usage_limit') {
    const at = failure.resetAt && failure.resetAt > now ? failure.resetAt : now + tier(backoff, usageLimits);
    return { ...again, at, usageLimits: usageLimits + 1 };
  }
  const cold = failure.kind === 'context' || failure.kind === 'conversation';
  if (cold && resumed) return { ...again, cold };
  if (misses + 1 >= turn.maxMisses) return { kind: 'pause', reason: 'misses', miss: true };
  return { ...again, at: failure.kind === 'too_large' ? now : now + tier(backoff, misses), miss: true, cold };
}

/** The wait after `earlier` failures in a row; the last tier repeats. */
export function tier(backoff: readonly number[], earlier: number): number {
  return backoff[Math.min(earlier, backoff.length - 1)] ?? 0;
}
