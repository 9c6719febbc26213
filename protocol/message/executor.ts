import { oneLine } from '../text.ts';
import type { Parsed } from './architect.ts';
import { ownLines } from './blocks.ts';
import { hedgesCompletion, reportsNothing, splitLines, statusOf, TAG, tagOf, UNFINISHED } from './labels.ts';

export interface Reply {
  /** The whole reply, opening with its tag. */
  text: string;
  status: 'complete' | 'blocked' | null;
}

/** Reads an executor's final text as the reply to dispatch `seq`. */
export function parseReply(text: string, seq: number, { tagRequired = false } = {}): Parsed<Reply> {
  const whole = splitLines(text).join('\n').trim();
  const tag = tagOf(whole);
  if (tag !== undefined && tag !== seq) {
    return { problem: `it is stale: it carries [seq:${tag}], and the reply to this dispatch must carry [seq:${seq}]` };
  }
  const body = whole.replace(TAG, '').trim();
  if (!body) return { problem: 'the reply was empty' };
  if (tag === undefined && tagRequired) return { problem: `its first line must be the tag [seq:${seq}]` };
  const status = readStatus(body.split('\n'));
  return { value: { text: tag === undefined ? `[seq:${seq}]\n${whole}\n` : `${whole}\n`, status } };
}

/** Without `final_audit` a COMPLETE ends the pairing, so one in doubt is an ordinary reply, for the architect to read. */
function readStatus(lines: readonly string[]): Reply['status'] {
  const status = statusOf(lines[0] ?? '') ?? null;
  const isInDoubt = () =>
    ownLines(lines).some((line) => hedgesCompletion(line) || (UNFINISHED.test(line) && !reportsNothing(line)));
  return status === 'complete' && isInDoubt() ? null : status;
}

/** What a reply says, without its tag and status, as one line. */
export function replyGist(text: string, max = 200): string {
  return oneLine(text.replace(TAG, '').replace(/^[\s#*_]*STATUS[\s*_:]*(BLOCKED|COMPLETE)[\s*_:.–—-]*/i, ''), max);
}
