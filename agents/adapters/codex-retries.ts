import { type TimeLimit, timeLimit } from '../../processes/awake.ts';
import type { TurnRequest } from '../adapter.ts';
import { classify, failure } from '../events/failures.ts';
import type { Report } from '../report.ts';

/**
 * After a 429 Codex sleeps for as long as the provider asks, without saying how long. A retry that succeeds is quiet
 * too while the model thinks, so this is generous.
 */
const RATE_LIMIT_PATIENCE_MS = 5 * 60_000;

/** Ends a turn whose retries lead nowhere: after a refused login, or in a rate limit that lasts. */
export function watchRetries({ limits }: TurnRequest, report: Report) {
  const patienceMs = Math.min(RATE_LIMIT_PATIENCE_MS, (limits.silence ?? Infinity) / 2, limits.turn_time / 2);
  let loginErrors = 0;
  let patience: TimeLimit | undefined;
  return {
    /** `message` reads "Reconnecting... 1/5 (cause)". */
    announce(message: string): void {
      const kind = classify(message);
      const cause = failure('codex', kind, /^[^(]*\((.*)\)$/s.exec(message)?.[1] ?? message);
      patience?.clear();
      if (kind === 'usage_limit') patience = timeLimit(patienceMs, () => report.abort(cause));
      if (kind !== 'auth') report.notice(`codex: ${message}`);
      else if (++loginErrors > 1) report.abort(cause);
      else report.abortUnlessHeard(cause, 0);
    },
    /** The turn has moved on, or ended. */
    clear(): void {
      loginErrors = 0;
      patience?.clear();
      report.heard();
    },
  };
}
