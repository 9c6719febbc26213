import type { Failure, FailureKind } from '../../protocol/turn.ts';
import { classify, failure } from '../events/failures.ts';
import { amount, type Fields, fields, text } from '../events/json.ts';

/** Its own pauses between retries are shorter, so a longer one was asked for by the provider. */
const LONG_WAIT_MS = 60_000;
const UNKNOWN_MODEL = /\bmodel.not.found|\bmodel \S{1,200} does not exist/i;

/** The failure of an `error` event. `logged` has the causes that the event only refers to. */
export function failureOfError({ name, data }: Fields, logged: Map<string, string>): Failure {
  const { message, statusCode, responseHeaders, responseBody, ref } = fields(data);
  const cause = logged.get(text(ref)) || text(message) || text(name);
  const wait = Number(fields(responseHeaders)['retry-after']) * 1000;
  const status = amount(statusCode) || undefined;
  let kind: FailureKind = classify(`${cause} ${name}`, status);
  if (name === 'ProviderAuthError') kind = 'auth';
  else if (name === 'ContentFilterError') kind = 'refusal';
  else if (UNKNOWN_MODEL.test(`${cause} ${text(responseBody)}`) && (status ?? 400) < 429) kind = 'model';
  return failure('opencode', kind, cause, wait > 0 ? Date.now() + wait : undefined);
}

/** It waits out a limit, for hours if need be. Undefined for a retry that is worth the wait. */
export function failureOfRetry(cause: string, retryAt?: number): Failure | undefined {
  const kind = classify(cause);
  if (retryAt && retryAt > Date.now() + LONG_WAIT_MS) {
    return failure('opencode', kind === 'quota' || kind === 'overload' ? kind : 'usage_limit', cause, retryAt);
  }
  return kind === 'quota' || /usage limit/i.test(cause) ? failure('opencode', kind, cause) : undefined;
}

/** The failure of a last step that ended for another reason than a finished answer. */
export function failureOfStep(reason: unknown): Failure | undefined {
  if (reason === 'content-filter') return failure('opencode', 'refusal', "the provider's filter stopped the reply");
  if (reason !== 'length') return undefined;
  const advice = 'Answer briefly, and write long files in parts';
  return failure('opencode', 'too_large', `the reply was cut off at the model's output limit. ${advice}`);
}

/** The errors in a piece of its log: those of a request to the model, and those that an event has a `ref` to. */
export function* loggedErrors(log: string): Generator<{ cause: string; ref?: string }> {
  for (const line of log.split('\n')) {
    const cause = /error="(?:\w{1,80}: )?((?:[^"\\]|\\.){0,2000})/.exec(line)?.[1];
    const ref = / message=failed ref=(\w+)/.exec(line)?.[1];
    if (cause && (ref || (line.includes('"stream error" ') && line.includes('small=false ')))) yield { cause, ref };
  }
}
