import { isoSeconds } from '../log-line.ts';
import type { Failure, FailureKind, Grant } from '../stored/values.ts';
import type { Wait } from './waits.ts';

type PauseReason = 'auth' | 'limit' | 'misses' | 'config';

export type Reaction =
  /** `cold`: without the saved conversation. */
  | { kind: 'retry'; wait: Wait; miss: boolean; cold: boolean }
  /** This agent cannot go on. If no fallback can either, that is a pause. */
  | { kind: 'give-up'; wait: Wait; reason: PauseReason }
  | { kind: 'pause'; reason: PauseReason; miss: boolean };

export interface FailedTurn {
  now: number;
  /** The agent, as the subject of a sentence. */
  who: string;
  isFallback: boolean;
  /** In a row, before this failure. The turns of an outage are counted in its wait instead. */
  misses: number;
  /** The agent's wait before this turn. */
  earlier: Wait | undefined;
  /** It resumed a conversation. */
  resumed: boolean;
  grant: Grant | undefined;
  costUsd: number;
  backoff: readonly number[];
  maxMisses: number;
  /** How long an outage may last past the miss limit; 0 where nobody stays to wait. */
  outageMs: number;
}

const HOPELESS: Partial<Record<FailureKind, [PauseReason, string]>> = {
  auth: ['auth', 'cannot log in'],
  quota: ['limit', 'has no quota left'],
  model: ['config', 'cannot use its model'],
};

/** What a pairing or a job does about a turn that gave no answer. */
export function reactTo(failure: Failure, turn: FailedTurn): Reaction {
  const { now, who, misses, resumed, grant, backoff } = turn;
  const { kind } = failure;
  const wait = { until: 0, why: `${who}'s turn failed (${kind})`, usageLimits: 0, at: now };
  const again = { kind: 'retry', wait, miss: false, cold: false } as const;
  const [reason, trouble] = HOPELESS[kind] ?? [];
  if (reason) return { kind: 'give-up', reason, wait: { ...wait, why: `${who} ${trouble}`, isGivenUp: true } };
  if (kind === 'usage_limit') return { ...again, wait: waitOutLimit(failure, turn) };
  if (kind === 'overload') return sitOutOutage(wait, turn);
  if (kind === 'budget') {
    // A CLI that stops far below its share has a cap of its own, and would do so again.
    const usedItsShare = grant?.isShare && turn.costUsd >= (grant.budgetUsd ?? 0) / 2;
    return usedItsShare ? again : { kind: 'pause', reason: 'limit', miss: false };
  }
  const cold = kind === 'context' || kind === 'conversation';
  if (cold && resumed) return { ...again, cold };
  if (misses + 1 >= turn.maxMisses) {
    if (!turn.isFallback) return { kind: 'pause', reason: 'misses', miss: true };
    return { kind: 'give-up', reason: 'misses', wait: giveUpAfter(misses + 1, who, now) };
  }
  const until = kind === 'too_large' ? 0 : now + tier(backoff, misses);
  return { ...again, wait: { ...wait, until }, miss: true, cold };
}

/** A broken fallback must not end a night that would have gone on without it. */
export function giveUpAfter(misses: number, who: string, now: number): Wait {
  return { until: 0, why: `${who} failed ${misses} times in a row`, usageLimits: 0, at: now, isGivenUp: true };
}

function waitOutLimit({ resetAt = 0 }: Failure, { now, who, earlier, backoff }: FailedTurn): Wait {
  const { usageLimits = 0, since = now } = earlier?.usageLimits ? earlier : {};
  const wait = { why: `${who} hit a usage limit`, usageLimits: usageLimits + 1, at: now };
  return resetAt > now ? { ...wait, until: resetAt } : { ...wait, until: now + tier(backoff, usageLimits), since };
}

function sitOutOutage(base: Wait, { now, misses, earlier, backoff, maxMisses, outageMs }: FailedTurn): Reaction {
  const failures = (earlier?.outage?.failures ?? 0) + 1;
  const since = (earlier?.outage && earlier.since) ?? now;
  const isLong = earlier?.outage?.isLong || misses + failures >= maxMisses;
  const wait = { ...base, since, outage: { failures, isLong } };
  const deadline = since + outageMs;
  if (isLong && now >= deadline) return { kind: 'give-up', reason: 'misses', wait: { ...wait, isGivenUp: true } };
  const until = isLong ? Math.min(now + tier(backoff, Infinity), deadline) : now + tier(backoff, misses + failures - 1);
  const why = isLong ? `${wait.why} in an outage, which loopd sits out until ${isoSeconds(deadline)}` : wait.why;
  return { kind: 'retry', wait: { ...wait, until, why }, miss: false, cold: false };
}

/** The wait after `earlier` failures in a row; the last tier repeats. */
export function tier(backoff: readonly number[], earlier: number): number {
  return backoff[Math.min(earlier, backoff.length - 1)] ?? 0;
}
