import { codeBlocks, codeMask } from '../fences.ts';
import { oneLine } from '../text.ts';
import { type Block, openingTag, ownLines } from './blocks.ts';
import type { Statement } from './grounds.ts';
import * as label from './labels.ts';

// A wrong refusal costs one turn and a wrong completion the user's trust, so these lean towards doubt.
const QUOTES =
  /\b(?:executor|reply|it|they)(?: \w{1,12}){0,2} (?:sa(?:id|ys)|wr(?:ote|ites)|(?:claim|report|state|answer|end|open|read)(?:s|e?d)?|repli(?:es|ed)|sent)(?: \w{1,12})?:$|\b(?:executor|its)(?:['’]s)? (?:final |last )?(?:reply|claim|status|answer|message)(?: was| is)?:$/i;
const RECALLS =
  /\b(?:I (?:had|ordered|asked|said|sent|wrote)|(?:earlier|previous|prior|last|old) (?:dispatch|order)|my dispatch was|step \d{1,6} ordered)\b/i;
const SKETCHES =
  /^(?:later|afterwards?|eventually|if)\b|\b(?:next (?:turn|time|answer|message)|(?<!\bas )I (?:expect|hope|would)|expect to|sketch|for example)\b/i;
const SOME_TIME = /\b(?:later|afterwards?|eventually)\b|^(?:once|when|after|then)\b/i;
const TO_COME = /\b(?:will|shall|send|reply with)\b|['’]ll\b/i;
const WITHHOLDS = /(?:not|n['’]t) (?:yet )?(?:send|say|write|answer|declare)(?: this)?(?: yet)?:$/i;
const DENIES =
  /(?<!\b(?:that|which) are )\b(?:not yet|(?:not|isn['’]t) (?:complete|done|finished|true))\b|\bI (?:reject|disagree|do not accept|cannot accept)\b|\b(?:that|this|it|claim|which) is (?:wrong|false|premature)\b/i;
const OUT_OF_SCOPE = /\bout(?:side)? (?:of )?(?:the )?(?:scope|brief)\b|\bbrief does not (?:ask|require|need)\b/i;
const RETRACTS =
  /^\W{0,9}(?:wait|actually|correction|on second thought)[,:!]|\b(?:disregard|ignore) (?:that|the (?:block |status )?above)\b/i;
const CONDITION = /^\W{0,9}(?:but|because|provided|once|unless|assuming|as soon as|only if)\b/;
const OBJECTS = /\b(?:but|however|though)\b|(?<!\bno )\b(?:tests?|checks?) (?:still )?fail/i;
const UNDOES_DRIFT = /(?:^|[.,:;] )[\s*-]{0,9}REJECT\b(?!\W{1,9}(?:none|nothing)\b)/;
const REPLY_LABEL = /^[\s*_#-]{0,9}FILES[*_]{0,2}:/;
const OUTLOOK_HEADING = /^[\s*_#]{0,9}(?:final )?outlook\b/i;
const LISTED_CASE = /^\s{0,40}(?:[-*+•]|\d{1,3}[.)]) [*_]{0,2}(?:Rejected|Blocked|Step \d{1,6})[*_]{0,2}:/;
const LOWER_CASE_LABEL = /^\s{0,40}(?:reject|blocked|status)/;
const IMPERATIVE = /^(?:fix|mend|repair|correct|add|write|remove|revert|restore|update|implement|make|run)\b/i;
const REVIEWED =
  /(?:^|[-–—:(] ?)(?:done|met|verified|confirmed|accept(?:ed)?|completed?|implemented|carried out|fulfilled|satisfied|holds|ok|pass(?:es|ed))(?:$|[.,;)]| [-–—(]| (?:as|in|by|and)\b)|[✅✓✔]/iu;

// Grounds describe the product, with any words at all. Only what they say of the work or of the verdict counts.
const NOT_MET =
  /^\W{0,9}(?:no(?:$|[.,;!]| [-–—])|not (?:yet|met|done|complete|quite|fully|really)\b|(?:unmet|partly|partially|pending|todo)(?:$|[.,;:!]| [-–—(]| met\b)|will be (?:met|done)\b)/i;
const BARE_CONDITION = /^\W{0,9}(?:provided that|only if|only once|as soon as)\b[^,]{0,200}$/i;
const WORK_IS_UNFINISHED =
  /(?:^|[.,;:] |\bbut )(?:this|(?:the|this) (?:work|brief|task|goal|step|criterion)|criterion \d{1,4}) (?:is not|isn['’]t|is still not) (?:yet |fully )?(?:complete|done|finished|met)\b/i;
const VERDICT_HAS_CONDITION =
  /(?:^|\b(?:this|work|brief|task|goal|criterion(?: \d{1,4})?) (?:is|will be|counts as) )(?:only )?(?:complete|done|met),? (?:only )?(?:if|once|when|after|provided|assuming|unless|subject to)\b|\b(?:verdict|this status|this completion|(?:my|this|the) complete) (?:only )?(?:holds|stands|counts|is valid|is conditional)\b/i;
const AWAITS_EXECUTOR =
  /\bexecutor (?:must|has to|needs to|still (?:must|has to|needs to)|should (?:still|first|now))\b|\b(?:provided|assuming|only if|only once|as soon as) (?:that )?the executor\b/i;

const shown = (line: string) => `"${oneLine(line, 80)}"`;

/** A MET or NOTE line that takes the COMPLETE back, or makes it wait for something. */
export function doubtInGrounds(statements: readonly Statement[]): string | undefined {
  const patterns = [RETRACTS, BARE_CONDITION, WORK_IS_UNFINISHED, VERDICT_HAS_CONDITION, AWAITS_EXECUTOR];
  const found = statements.find(
    ({ criteria, text }) => (criteria && NOT_MET.test(text)) || patterns.some((pattern) => pattern.test(text)),
  );
  if (!found) return undefined;
  const name = found.criteria ? `MET ${found.criteria.join(', ')}` : 'NOTE';
  return `${shown(`${name}: ${found.text}`)} takes it back or sets a condition`;
}

/** Why the COMPLETE in `block` may not be what the architect means, in words for the architect. */
export function doubtAboutCompletion(lines: readonly string[], block: Block, seq: number): string | undefined {
  const own = ownLines(block.lines);
  const status = own.findIndex(label.isVerdict);
  const hedged = own.find(label.hedgesCompletion);
  if (hedged) return `${shown(hedged)} takes it back or sets a condition`;
  const review = own.find(
    (line) => label.STOP_REVIEW.test(line) && !/\b(?:none|nothing|n\/a|not applicable|no further)\b/i.test(line),
  );
  // The executor writes neither this tag nor an ACK, so such a block is no quotation, and it sums up the audit.
  const isSigned = block.tag === seq && own.some(label.accepts);
  const rival = rivalLine(lines, block, seq, isSigned) ?? review ?? own.find((line) => UNDOES_DRIFT.test(line));
  if (rival) return `the answer also holds ${shown(rival)}`;
  if (isSketch(lines, block) || isForLater(leadIn(own, status))) return 'it reads as a sketch of a later answer';
  const isReply = block.tag === undefined && own.some((line) => REPLY_LABEL.test(line));
  if (isReply || (!isSigned && QUOTES.test(leadIn(lines, block.start)))) return 'it reads as a quotation';
  const after = [...own.slice(status + 1), ...ownLines(lines.slice(block.end))];
  const outlook = after.findIndex((line) => OUTLOOK_HEADING.test(line));
  const denies = (line: string, index: number) =>
    RETRACTS.test(line) ||
    (index === 0 && CONDITION.test(line)) ||
    (block.tag === undefined && OBJECTS.test(line)) ||
    (DENIES.test(line) && !OUT_OF_SCOPE.test(line));
  const denial = after
    .slice(0, outlook === -1 ? undefined : outlook)
    .filter(
      (line) => line.trim() && ![label.OPEN, label.CLOSE, label.RATIFY, label.TASKS].some((each) => each.test(line)),
    )
    .find(denies);
  return denial && `it is followed by ${shown(denial)}`;
}

/** The block stands in the Outlook, or is introduced as something for later. */
export function isSketch(lines: readonly string[], block: Block): boolean {
  const inOutlook = ownLines(lines.slice(0, block.start)).some((line) => label.OUTLOOK.test(line));
  return inOutlook || isForLater(leadIn(lines, block.start));
}

function isForLater(words: string): boolean {
  return SKETCHES.test(words) || WITHHOLDS.test(words) || (SOME_TIME.test(words) && TO_COME.test(words));
}

/** The block is introduced as something that was said before. */
export function isQuotation(lines: readonly string[], start: number): boolean {
  const words = leadIn(lines, start);
  return QUOTES.test(words) || RECALLS.test(words);
}

/** The sentence before a block, if it runs on into it. It is given with a colon at its end. */
function leadIn(lines: readonly string[], start: number): string {
  const line = lines.slice(Math.max(0, start - 3), start).findLast((each) => each.trim()) ?? '';
  const sentence =
    line
      .slice(-300)
      .replace(/[*_`]/g, '')
      .trim()
      .split(/[.!?] /)
      .at(-1) ?? '';
  return sentence.endsWith(':') ? sentence : /[a-z]$/.test(sentence) ? `${sentence}:` : '';
}

/** A line that orders work, rejects it or asks for the user. It is sought by line, so a misread fence hides none. */
function rivalLine(lines: readonly string[], block: Block, seq: number, isSigned: boolean): string | undefined {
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
  const inCode = codeMask(lines);
  /** An entry in a list of what the program turns away, a program's output, or the rest of a wrapped sentence. */
  const isInPassing = (line: string, index: number) => {
    const isBefore = index < block.start;
    if (!LOWER_CASE_LABEL.test(line)) return isBefore && LISTED_CASE.test(line);
    return (isBefore && inCode[index]) || /[a-z]/.test(lines[index - 1]?.at(-1) ?? '');
  };
  const opposes = (whole: string, index: number) => {
    const own = whole.replace(label.TAG, '');
    // A label may have its value on the next line.
    const line = /(?::\**|^#.{0,20})$/.test(own.slice(-40)) ? `${own} ${lines[index + 1] ?? ''}`.trim() : own;
    if (label.reportsNothing(line)) return false;
    if (label.ASKS_USER.test(own)) return true;
    if (quoted[index]) return false;
    if (label.UNFINISHED.test(own) || [own, line].some(label.rejects)) return !(isSigned && isInPassing(own, index));
    const order = label.ORDER.exec(own);
    if (!order) return false;
    if (index > block.start) return true;
    const words = own.slice(order[0].length).replaceAll('*', '').trim();
    if (isSigned && !asksForReview && !inCode[index] && !IMPERATIVE.test(words)) return false;
    // An audit goes through the last step's decisions, often as "Decision 1: …".
    return (line.includes('DECISION') || asksForReview) && !REVIEWED.test(words);
  };
  const opensAnother = (line: string, index: number) => {
    const tag = label.tagOf(line) ?? -1;
    const isOutside = index < block.start || index >= block.end;
    return tag > seq || (tag === seq && isOutside && index !== first && !inCode[index]);
  };
  return lines.find(opposes) ?? lines.find(opensAnother) ?? otherBlock;
}
