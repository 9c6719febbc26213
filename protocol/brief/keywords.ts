import type { Item } from './items.ts';
import { possibleSpans, type Span } from './spans.ts';

const keyword = (names: string) =>
  new RegExp(String.raw`(?<![\p{L}\d-])[*_]{0,2}(${names})[*_]{0,2}[^\S\n]{0,40}[:：][*_]{0,2}`, 'giu');

/** Also what a word processor makes of a hyphen or a space, or a check that was to be hidden would be shown. */
const JOINT = String.raw`[-_ \u00a0\u2010-\u2014]?`;
const CHECK_NAMES = `(?:final|hidden)${JOINT}check|no${JOINT}new${JOINT}failures`;
const CHECK_NAME = new RegExp(`^(?:check|${CHECK_NAMES})$`, 'i');

export const isCheckKeyword = (word: string): boolean => CHECK_NAME.test(word);

/** Also the near misses, so that they can be named. */
export const CHECK = keyword(
  String.raw`(?:hidden |[\p{L}\d]{0,20}-{1,3})?(?:${CHECK_NAMES}|no${JOINT}new${JOINT}fail[a-z]{0,4}|checks?)`,
);
export const FORBID = keyword('-{0,3}forbid');

export function holdsKeyword(text: string): boolean {
  return text.search(CHECK) !== -1 || text.search(FORBID) !== -1;
}

export interface Notes {
  problems: string[];
  /** Keywords that were taken for examples. */
  ignored: { line: number; word: string; why: string }[];
  /** The first lines of the code blocks that belong to a keyword. */
  commandBlocks: Set<number>;
}

interface Keyword {
  name: string;
  start: number;
  line: number;
  /** The text after the colon, the code that it opens with, and how much of it that code takes. */
  rest: string;
  code: string;
  length: number;
}

/** What a command holds when its closing backtick is missing and the next keyword's backtick ends it. */
const SWALLOWED =
  /(?:\s|\()[*_]{0,2}(?:(?:final.?|hidden.?)?check|no.?new.?failures|forbid)[*_]{0,2}[:：][*_]{0,2}(?:\s{0,40}(?:$|`)|\s["“/])/i;
const DOUBLE_THEM = 'put code that holds a backtick or a keyword between two, as in `` a`b ``';

/** Finds `keyword:` outside code, and lets `read` say how much of what follows belongs to it. */
export function eachKeyword(item: Item, pattern: RegExp, notes: Notes, read: (keyword: Keyword) => number): void {
  const { text } = item;
  const spans = possibleSpans(item);
  const openings = [...spans.keys(), ...item.blocks.keys()].sort((a, b) => a - b);
  let [position, nextOpening, row] = [0, 0, 0];
  /** The last code that was passed over. */
  let passed: (Span & { start: number }) | undefined;
  for (const match of text.matchAll(pattern)) {
    const { index: start, 1: word = '' } = match;
    const after = start + match[0].length;
    while ((item.lines[row + 1]?.start ?? Infinity) <= start) row++;
    const line = item.lines[row]?.number ?? 0;
    for (; (openings[nextOpening] ?? Infinity) < start; nextOpening++) {
      const opening = openings[nextOpening] as number;
      if (opening < position) continue;
      const span = spans.get(opening);
      passed = span && { ...span, start: opening };
      position = span?.end ?? item.blocks.get(opening)?.end ?? position;
    }
    const rest = text.slice(after);
    const valueAt = text.length - rest.trimStart().length;
    if (passed && start < passed.close) {
      const meaning = meaningInSpan(text, passed, { start, after, valueAt }, spans);
      if (meaning === 'example') notes.ignored.push({ line, word, why: 'the word itself is inside backticks' });
      if (meaning === 'unclear') {
        notes.problems.push(
          `line ${line}: a backtick before "${word}:" hides it. Remove the stray one, or close it. An example belongs in a fence of four backticks`,
        );
      }
      if (meaning !== 'keyword') continue;
      passed = undefined;
    } else if (start < position) continue;
    const { code, end } = codeAt(item, valueAt, spans, { line, word, notes }) ?? { code: '', end: after };
    position = after + read({ name: word.toLowerCase(), start, line, rest, code, length: end - after });
  }
}

/** Markdown pairs a stray backtick with the one that opens a command, which puts the keyword between them. */
function meaningInSpan(
  text: string,
  span: Span & { start: number },
  { start, after, valueAt }: { start: number; after: number; valueAt: number },
  spans: Map<number, Span | undefined>,
): 'keyword' | 'example' | 'mention' | 'unclear' {
  if (valueAt === span.close) {
    const endsWord = /^(?:[.,;:)]{0,3}(?:\s|$))/.test(text.slice(span.end, span.end + 4));
    const next = spans.get(span.close);
    if (valueAt > after) return !endsWord && next ? 'keyword' : 'unclear';
    if (!endsWord) return 'unclear';
    return next && text.slice(span.end, next.close).trim() === '' ? 'example' : 'mention';
  }
  const opensSpan = start === span.start + 1;
  const value = /forbid/i.test(text.slice(start, after)) ? /["“„'‘/`]/ : /`/;
  if (value.test(text[valueAt] ?? '')) return opensSpan ? 'example' : 'unclear';
  return valueAt > after ? 'example' : 'mention';
}

function codeAt(
  { text, blocks }: Item,
  start: number,
  spans: Map<number, Span | undefined>,
  { line, word, notes }: { line: number; word: string; notes: Notes },
): { code: string; end: number } | undefined {
  const block = blocks.get(start);
  if (block) {
    notes.commandBlocks.add(block.line);
    return block;
  }
  const span = spans.get(start);
  if (!span) return undefined;
  const content = text.slice(start + span.marks, span.close);
  const lines = content.split('\n').flatMap((each) => each.trim() || []);
  const endsEarly = spans.get(span.close) && /[\p{L}\d$]/u.test(text[span.end] ?? '');
  if (endsEarly || (span.marks === 1 && SWALLOWED.test(content))) {
    notes.problems.push(
      `line ${line}: it is unclear where the code after "${word}:" ends. Close it, and ${DOUBLE_THEM}`,
    );
  } else if (span.marks >= 3 && lines.length > 1) {
    notes.problems.push(`line ${line}: the fence after "${word}:" must start a line of its own`);
  }
  return { code: lines.join(' '), end: span.end };
}
