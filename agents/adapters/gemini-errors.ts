import type { Failure, FailureKind } from '../../protocol/turn.ts';
import { classify, failure } from '../events/failures.ts';

/** Without 512 to 519, which would be taken for ordinary exit codes. */
const STATUSES = [400, 401, 402, 403, 429, ...range(500, 511), ...range(520, 530)];

/** After an API error its exit code is the HTTP status modulo 256. */
export function statusOf(exitCode: number | null | undefined): number | undefined {
  return STATUSES.find((status) => status % 256 === exitCode);
}

export function geminiFailure(message: string, status?: number): Failure {
  // The CLI adds "Please wait and try again later" to every 429, also where waiting cannot help.
  const cause = message.replace(/\nPlease wait and try again later.*/, '');
  return failure('gemini', kindOf(cause, status), cause);
}

function kindOf(cause: string, status: number | undefined): FailureKind {
  // A model that the plan leaves out has a quota of nothing, and still comes with a time to retry.
  if (/\blimit: 0(?!\.?\d)/.test(cause)) return 'model';
  if (/is not found for API version|Requested entity was not found/.test(cause)) return 'model';
  // Google says this of quotas that reset, in the words that OpenAI has for an empty account.
  if (cause.includes('exceeded your current quota')) return 'usage_limit';
  return classify(cause, status);
}

function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, step) => first + step);
}
