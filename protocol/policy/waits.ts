import type { Limits } from '../config/schema.ts';
import { formatDuration } from '../duration.ts';
import { isoSeconds } from '../log-line.ts';
import type { Wait } from '../stored/values.ts';

export type { Wait };

/** What the user's pairings and jobs last learned of an account's usage limit. `until` is 0 once a turn got through. */
export interface SharedLimit {
  at: number;
  until: number;
}

/** The trouble is the provider's or the account's, so another agent may do better. A crash is waited out. */
export function makesWay({ usageLimits, outage, isGivenUp = false }: Wait): boolean {
  return usageLimits > 0 || outage !== undefined || isGivenUp;
}

/** After RUN, the agent is tried at once. A failure then goes on with the same tiers and the same deadline. */
export function lifted({ isGivenUp: _, ...wait }: Wait): Wait {
  return { ...wait, until: 0 };
}

/** What is left of a wait when the user starts the work again. A usage limit is the provider's, and stays. */
export function afterResume({ since: _, ...wait }: Wait): Wait | null {
  return wait.usageLimits ? wait : null;
}

/** The wait that follows from a shared limit, if that changes anything. The user's RUN outranks older news. */
export function adoptLimit(
  own: Wait | undefined,
  { at, until }: SharedLimit,
  { now, liftedAt, who }: { now: number; liftedAt: number; who: string },
): Wait | undefined {
  if (until === 0) return own?.usageLimits && own.until > now && at > (own.at ?? Infinity) ? lifted(own) : undefined;
  if (until <= Math.max(now, own?.until ?? 0) || at <= Math.max(liftedAt, own?.at ?? 0) || own?.isGivenUp)
    return undefined;
  const why = `${who} is at a usage limit that another pairing or job met`;
  return { until, why, usageLimits: own?.usageLimits || 1, at };
}

/** Which notice a wait that was just recorded is worth: each trouble one, and one outage one whomever it hits. */
export function noticeOf(wait: Wait, earlier: Wait | undefined, others: readonly (Wait | undefined)[]) {
  if (wait.isGivenUp) return 'fallback';
  if (wait.usageLimits) return earlier?.usageLimits ? undefined : 'usage_limit';
  const isKnown = [earlier, ...others].some((each) => each !== wait && each?.outage?.isLong);
  return wait.outage?.isLong && !isKnown ? 'outage' : undefined;
}

/** Says why, if `limits.max_wait` forbids this wait. Tries that know no reset time count as one wait. */
export function overMaxWait(wait: Wait | undefined, { max_wait }: Limits, now: number): string | undefined {
  if (!wait || max_wait === undefined || wait.until <= now || wait.until - (wait.since ?? now) <= max_wait)
    return undefined;
  const end = wait.usageLimits && wait.since === undefined ? 'it resets' : 'the next try would be';
  return `${wait.why}, and ${end} at ${isoSeconds(wait.until)}: a longer wait than limits.max_wait (${formatDuration(max_wait)})`;
}
