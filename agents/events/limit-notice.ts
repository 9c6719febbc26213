import { oneLine } from '../../protocol/text.ts';
import type { Failure } from '../../protocol/turn.ts';
import { readResetTime } from './reset-time.ts';

const MAX_NOTICE_CHARS = 400;
const LIMIT = String.raw`(?:(?:usage|rate|session|daily|weekly|monthly|hourly|\d+-hour|opus|sonnet) )*limit`;
const NOTICE = new RegExp(
  String.raw`^[^\w"'\x60[#*>-]*(?:(?:api )?error:? )?(?:429:? )?(?:(?:claude|codex|gemini|api)(?: ai| code)?:? )?` +
    `(?:you(?:['’]ve| have) (?:hit|reached|exceeded) (?:your|the) ${LIMIT}|you(?:['’]re| are) out of (?:extra )?usage|` +
    `(?:your )?${LIMIT} (?:has been |was |is )?(?:reached|exceeded|hit))` +
    String.raw`(?:\s*(?:$|[.,;:!|·∙•(–—-])| (?:resets?|until|try again)\b)`,
  'i',
);

/**
 * Recognises output that is a usage-limit notice and nothing else. It must be short and open with the notice, so
 * that work which is about rate limits is never taken for one.
 */
export function readLimitNotice(output: string, now: number): Failure | undefined {
  if (output.length > MAX_NOTICE_CHARS || output.split(/\n+/).length > 3) return undefined;
  if (/^[^\w\n\r\u2028\u2029]*(FILES|STATUS|DRIFT|DECISION)\b/m.test(output)) return undefined;
  const message = oneLine(output, MAX_NOTICE_CHARS);
  return NOTICE.test(message) ? { kind: 'usage_limit', message, resetAt: readResetTime(message, now) } : undefined;
}
