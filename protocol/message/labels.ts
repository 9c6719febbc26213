/** The lines that mean something in a message. A marker counts only at the start of a line. */

const LEAD = String.raw`^\s{0,40}(?:[-*+•]\s+|#{1,6}\s*|\d{1,3}[.)]\s+)?[*_]{0,3}`;
const COLON = String.raw`[*_]{0,3}\s{0,3}:[*_]{0,3}\s*`;
const label = (pattern: string, flags = '') => new RegExp(LEAD + pattern, flags);

export const TAG = /^\s{0,40}(?:#{1,6}\s*)?[*_`]{0,3}\[\s*seq\s*:\s*(\d+)\s*\][*_`]{0,3}[ \t]*/i;
export const ACK = label(String.raw`(Q-)?ACK\b`);
export const DECISION = label(
  String.raw`(?:DECISION(?![A-Za-z])|Decision\s*(?:\d+\s*)?(?:\([^)]*\))?[*_]{0,3}\s{0,3}:)`,
);
export const STOP_REVIEW = label('STOP[-‑–_ ]REVIEW(?![a-z])', 'i');
export const WAIT = label(`Wait for (?:the )?architect`, 'i');
export const ESCALATE = label(`ESCALATE${COLON}(.*)`);
export const RECOMMEND = label(`RECOMMEND(?:ATION)?${COLON}(.*)`);
export const RESEARCH = label(`RESEARCH${COLON}(.*)`);
export const RATIFY = label(`RATIFY${COLON}(.*)`);
export const OPEN = label(String.raw`OPEN\s+Q(\d{1,6})(?:${COLON}|[*_]{0,3}\s+[-–—]\s+)(.*)`);
export const CLOSE = label(String.raw`CLOSE\s+((?:Q\d{1,6}(?:\s*(?:,|and)\s*|\s+(?=Q))?)+)`);
export const TASKS = label(`(?:TASKS?|Tasks?)[ _-](DONE|UNDONE)${COLON}(.*)`);
export const REVIEW = label(`REVIEW${COLON}[*_]{0,3}(ACCEPT|REJECT)(?:ED)?(?![a-z])(.*)`, 'i');
export const FINDING = label(String.raw`FINDING(?: ?#?\d{1,3})?(?: ?\([^)]{0,40}\))?${COLON}(.*)`);
const CRITERIA = String.raw`(?:[Cc]riteri(?:on|a) )?#?(\d{1,4}(?:(?:, ?| and )\d{1,4}){0,20})(?: ?\([^)]{0,200}\))?`;
export const MET = label(`MET ?${CRITERIA}(?:${COLON}|[*_]{0,3} [-–—] )(.*)`);
export const NOTE = label(String.raw`NOTES?(?: \d{1,3})?${COLON}(.*)`);
export const OUTLOOK = /^\s{0,3}(?:#{1,6}\s*)?[*_]{0,3}Outlook[*_]{0,3}\s*(?:$|[:.–—-][*_]{0,3}\s*)/i;

const STATUS = label(`(?:STATUS|Status)${COLON}[*_]{0,3}(COMPLETE|BLOCKED)[*_]{0,3}(.*)`);

/** `STATUS: COMPLETE` as a line, perhaps with a reason after it, but not as the subject of a sentence. */
export function statusOf(line: string): 'complete' | 'blocked' | undefined {
  const [, word, rest = ''] = STATUS.exec(line) ?? [];
  if (!word) return undefined;
  const reason = word === 'BLOCKED' && /^\s+(on|by|because|until|pending|waiting)\b/i.test(rest);
  if (!reason && !/^\s*($|[-–—:.;!(]|\p{Extended_Pictographic})/u.test(rest)) return undefined;
  return word === 'COMPLETE' ? 'complete' : 'blocked';
}

// Looser than the markers above: these cannot give an order, only cast doubt on a COMPLETE.
export const ASKS_USER = label('ESCALAT(?:E|ION|ING)[*_]{0,3}(?: to (?:the )?user)?(?: ?[:–—]| - |$)', 'i');
export const UNFINISHED = label(
  `(?:STATUS${COLON}[*_]{0,3}(?:BLOCKED|INCOMPLETE|NOT(?![a-z]|.(?:found|applicable))|IN.PROGRESS|PARTIAL|REJECTED|CONTINUE)|BLOCKED[*_]{0,3}:)`,
  'i',
);
export const ORDER = label(String.raw`DECISION ?\d{0,3}[a-z]?(?: ?\([^)]{0,80}\))?[*_]{0,3}(?: ?[:.–—]| - |$)`, 'i');
const REJECTION = label(
  `(?:(?:verdict|step \\d{1,6})${COLON})?(?:NACK|reject(?:ed)?)[*_]{0,3}(?: ?[:.,!–—]| - |$)`,
  'i',
);
const ANY_ACK =
  /^[^a-z]{0,50}(?:(?:Q-)?ACK(?:nowledge?ment)?(?![a-z]| (?:packet|handl|messag|frame))|prior phase[*_]{0,3}:)/i;
/** The verdict comes first; what follows it may well speak of rejected input or of tests that failed. */
const ACCEPTS = /(?:[:–—-]|\bACK)[^a-z\d]{1,9}(?:verified|qualified|accepted)(?![a-z])/i;
const IN_PART = /^[^.]{0,200}\brejected for\b|^\W{0,3}(?:only )?(?:in part|partly|partially)\b/i;
const REFUSES = /\breject|\b(?:not|un)[ -]?(?:verified|accepted)|\b(?:withheld|denied|refused|failed)\b/i;

export function rejects(line: string): boolean {
  return REJECTION.test(line) || (ANY_ACK.test(line) && REFUSES.test(line) && !accepts(line));
}

/** An ACK that accepts the whole step. */
export function accepts(line: string): boolean {
  const verdict = ANY_ACK.test(line) && ACCEPTS.exec(line);
  if (!verdict) return false;
  return !REFUSES.test(line.slice(0, verdict.index)) && !IN_PART.test(line.slice(verdict.index + verdict[0].length));
}

const NOTHING =
  /^[\s*_#-]{0,9}[a-z]{1,12}[*_]{0,2}:?[\s*_]{1,9}(?:(?:none|nothing)(?: this step| needed| required)?\.?$|(?:none needed|not needed|no need)(?:$|[.,;]))/i;

/** As in `Blocked: nothing`. */
export function reportsNothing(line: string): boolean {
  return NOTHING.test(line) && !isVerdict(line);
}

const OPENS_WITH_HEDGE =
  /^[^a-z]*(?:no[^\w ]|no$|(?:not|false|wrong|when|after|only|soon|later|next|maybe|probably|mostly|partly|partial(?:ly)?|almost|nearly)\b)/i;
const HEDGE =
  /\b(?:not (?:yet|quite|really)|(?<!\b(?:no|nothing|none) )pending|(?:step|phase) \d{1,3} remains|once|if|unless|until|provided|assuming|except|apart from|subject to|but|however|would|will be|premature|rejected by|(?:it|executor|reply) (?:claims|says)|(?<!\bthe )claimed)\b|\b(?:step|phase) (\d{1,3}) of (?!\1\b)\d|[?❌✗✘🚫⛔⏳🚧]/iu;

/** `STATUS: COMPLETE` with words after it that deny it or set a condition. */
export function hedgesCompletion(line: string): boolean {
  const [, word, rest = ''] = STATUS.exec(line) ?? [];
  return word === 'COMPLETE' && (OPENS_WITH_HEDGE.test(rest) || HEDGE.test(rest));
}

export function tagOf(line: string | undefined): number | undefined {
  const digits = TAG.exec(line ?? '')?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** A line that stands in place of a dispatch. */
export function isVerdict(line: string): boolean {
  return statusOf(line) !== undefined || ESCALATE.test(line);
}

const COLOUR = new RegExp(`${String.fromCharCode(27)}\\[[\\d;:]*m`, 'g');

/** Some programs colour their output even in a pipe, which must not hide a marker or a fence. */
export function splitLines(text: string): string[] {
  return text
    .replace(/^\ufeff/, '')
    .replace(COLOUR, '')
    .split(/\r\n|\r|\n/);
}
