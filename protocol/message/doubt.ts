import { codeBlocks, codeMask } from '../fences.ts';
import { oneLine } from '../text.ts';
import { type Block, openingTag, ownLines } from './blocks.ts';
import * as label from './labels.ts';

// A wrong refusal costs one turn and a wrong completion the user's trust, so these lean towards doubt.
const QUOTES =
  /\b(?:executor|reply|it|they)(?: \w{1,12}){0,2} (?:sa(?:id|ys)|wr(?:ote|ites)|(?:claim|report|state|answer|end|open|read)(?:s|e?d)?|repli(?:es|ed)|sent)(?: \w{1,12})?:$|\b(?:executor|its)(?:['’]s)? (?:reply|claim|status|answer)(?: was| is)?:$/i;
const RECALLS =
  /\b(?:I (?:had|ordered|asked|said|sent|wrote)|(?:earlier|previous|prior|last|old) (?:dispatch|order))\b/i;
const SKETCHES =
  /\b(?:later|afterwards?|eventually|next (?:turn|time|answer|message)|I (?:expect|hope|would)|expect to|sketch|for example)\b|^(?:once|when|if|after|then)\b.{0,200}(?:\bwill|\bshall|['’]ll)\b/i;
const DENIES =
  /\bnot yet\b|\b(?:not|isn['’]t) (?:complete|done|finished|true)\b|\bI (?:reject|disagree|do not accept|cannot accept)\b|\b(?:that|this|it|claim|which) is (?:wrong|false|premature)\b/i;
const REVIEWED =
  /(?:^|[-–—:(] ?)(?:done|met|verified|confirmed|accept(?:ed)?|completed?|implemented|satisfied|holds|ok|pass(?:es|ed))(?:$|[.,;)]| [-–—(]| (?:as|in|by|and)\b)|[✅✓✔]/iu;
const NOTHING_TO_REPORT = /^[\s*_-]{0,9}[a-z]{1,12}[*_]{0,2}:[\s*_]{1,9}(?:none|nothing)\.?$/i;

/** Why the COMPLETE in `block` may not be what the architect means, in words for the architect. */
export function doubtAboutCompletion(lines: readonly string[], block: Block, seq: number): string | undefined {
  const shown = (line: string) => `"${oneLine(line, 80)}"`;
  const own = ownLines(block.lines);
  const status = own.findIndex(label.isVerdict);
  const hedged = own.find(label.hedgesCompletion);
  if (hedged) return `${shown(hedged)} takes it back or sets a condition`;
  const review = own.find((line) => label.STOP_REVIEW.test(line) && !/\b(?:none|nothing|n\/a)\b/i.test(line));
  const rival = rivalLine(lines, block, seq) ?? review;
  if (rival) return `the answer also holds ${shown(rival)}`;
  if (isSketch(lines, block)) return 'it reads as a sketch of a later answer';
  if (QUOTES.test(leadIn(lines, block.start))) return 'it reads as a quotation';
  const after = [...own.slice(status + 1), ...ownLines(lines.slice(block.end))];
  const outlook = after.findIndex((line) => label.OUTLOOK.test(line));
  const denial = after
    .slice(0, outlook === -1 ? undefined : outlook)
    .find((line) => DENIES.test(line) && !label.OPEN.test(line));
  return denial && `it is followed by ${shown(denial)}`;
}

/** The block stands in the Outlook, or is introduced as something for later. */
export function isSketch(lines: readonly string[], block: Block): boolean {
  const inOutlook = ownLines(lines.slice(0, block.start)).some((line) => label.OUTLOOK.test(line));
  return inOutlook || SKETCHES.test(leadIn(lines, block.start));
}

/** The block is introduced as something that was said before. */
export function isQuotation(lines: readonly string[], start: number): boolean {
  const words = leadIn(lines, start);
  return QUOTES.test(words) || RECALLS.test(words);
}

/** The sentence before a block, if it ends in a colon. */
function leadIn(lines: readonly string[], start: number): string {
  const line = lines.slice(Math.max(0, start - 3), start).findLast((each) => each.trim()) ?? '';
  const sentence =
    line
      .slice(-300)
      .replace(/[*_`]/g, '')
      .trim()
      .split(/[.!?] /)
      .at(-1) ?? '';
  return sentence.endsWith(':') ? sentence : '';
}

/** A line that orders work, rejects it or asks for the user. It is sought by line, so a misread fence hides none. */
function rivalLine(lines: readonly string[], block: Block, seq: number): string | undefined {
  const quoted = lines.map(() => false);
  let otherBlock: string | undefined;
  for (const { start, end } of codeBlocks(lines)) {
    const tag = openingTag(lines, start);
    const body = lines.slice(start + 1, end).map((line) => line.replace(label.TAG, ''));
    const isRecalled = tag === undefined && block.tag === seq && start < block.start && isQuotation(lines, start);
    // Only an architect writes an ACK, and it never wrote BLOCKED in a dispatch: that one is misnumbered, not old.
    const isOwnVerdict = body.some((line) => label.ACK.test(line)) && body.some(label.isVerdict);
    if (((tag ?? seq) < seq || isRecalled) && !isOwnVerdict) quoted.fill(true, start, end + 1);
    const agrees = body.some((line) => label.statusOf(line) === 'complete' || label.RESEARCH.test(line));
    if (tag === seq && !agrees && (start < block.start || start >= block.end))
      otherBlock = lines.slice(start + 1, end + 1).join(' ');
  }
  const first = lines.findIndex((line) => line.trim());
  const asksForReview = lines.some((line, index) => !quoted[index] && label.STOP_REVIEW.test(line));
  const opposes = (whole: string, index: number) => {
    const line = whole.replace(label.TAG, '');
    if (NOTHING_TO_REPORT.test(line) && !label.isVerdict(line)) return false;
    if (label.ASKS_USER.test(line)) return true;
    if (quoted[index]) return false;
    if (label.UNFINISHED.test(line) || label.rejects(line)) return true;
    const order = label.ORDER.exec(line);
    if (!order) return false;
    if (index > block.start) return true;
    // An audit goes through the last step's decisions, often as "Decision 1: …".
    return (
      (line.includes('DECISION') || asksForReview) &&
      !REVIEWED.test(line.slice(order[0].length).replaceAll('*', '').trim())
    );
  };
  const inCode = codeMask(lines);
  const opensAnother = (line: string, index: number) => {
    const tag = label.tagOf(line) ?? -1;
    const isOutside = index < block.start || index >= block.end;
    return tag > seq || (tag === seq && isOutside && index !== first && !inCode[index]);
  };
  return lines.find(opposes) ?? lines.find(opensAnother) ?? otherBlock;
}
