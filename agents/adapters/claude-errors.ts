import type { Failure, FailureKind } from '../../protocol/turn.ts';
import { classify, failure } from '../events/failures.ts';
import { amount, type Fields, list, text } from '../events/json.ts';
import { readResetTime } from '../events/reset-time.ts';

const API_ERRORS = new Map<string, FailureKind>([
  ['authentication_failed', 'auth'],
  ['cloud_credential_error', 'auth'],
  ['billing_error', 'quota'],
  ['model_not_found', 'model'],
  ['rate_limit', 'usage_limit'],
  ['server_error', 'overload'],
  ['overloaded', 'overload'],
]);

/** These come as rate limits, but without a reset time only a person can end them. */
const NEEDS_MONEY =
  /out of (usage credits|extra usage)|allocation has been disabled|credits required|spend limit|limit is set to \$0|specified (workspace )?API usage limit/i;
const MODEL_NOT_ALLOWED = /(not|n't) have access to (the|this) model/i;

/**
 * Types a failed `result` event. `apiError` is the code on the assistant event before it, and `limitEndsAt` is from
 * the last `rate_limit_event`.
 */
export function claudeFailure(result: Fields, apiError: string, limitEndsAt: number | undefined): Failure {
  const cause = text(result.result) || list(result.errors).map(text).join(' ') || text(result.subtype);
  const resetAt = limitEndsAt ?? readResetTime(cause, Date.now());
  return failure('claude', kindOf(result, apiError, cause, resetAt), cause, resetAt);
}

function kindOf(result: Fields, apiError: string, cause: string, resetAt: number | undefined): FailureKind {
  if (result.subtype === 'error_max_budget_usd') return 'budget';
  // A request of too many bytes has the same cure as one of too many tokens: a new conversation.
  if (result.terminal_reason === 'prompt_too_long' || result.terminal_reason === 'image_error') return 'context';
  if (result.stop_reason === 'refusal') return 'refusal';
  if (cause.startsWith('No conversation found')) return 'conversation';
  // An API failure has the subtype `success`; under any other, the text may be the model's.
  if (result.subtype !== 'success' && !apiError && !result.api_error_status) return 'crash';
  if (NEEDS_MONEY.test(cause)) return resetAt ? 'usage_limit' : 'quota';
  if (MODEL_NOT_ALLOWED.test(cause)) return 'model';
  return API_ERRORS.get(apiError) ?? classify(cause, amount(result.api_error_status) || undefined);
}

export function isLoginError(code: unknown, status: unknown): boolean {
  return API_ERRORS.get(text(code)) === 'auth' || status === 401;
}
