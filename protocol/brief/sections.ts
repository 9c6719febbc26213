import { fenceCloser } from '../fences.ts';
import { findPlanBlocks } from './plan-block.ts';

const TITLES = [
  'Goal',
  'Roadmap',
  'Success criteria',
  'Architect responsibilities',
  'Executor responsibilities',
  'Open questions',
  'Stop conditions',
  'Output content rules',
  'Decisions log',
] as const;
export type Title = (typeof TITLES)[number];

const BY_NAME = new Map<string, Title>([
  ...TITLES.map((title) => [title.toLowerCase(), title] as const),
  ['goals', 'Goal'],
  ['success criterion', 'Success criteria'],
  ['acceptance criteria', 'Success criteria'],
  ['acceptance criterion', 'Success criteria'],
  ['decision log', 'Decisions log'],
]);

export interface BriefLine {
  /** From 0. */
  index: number;
  /** Without HTML comments. Empty in a plan, so that nothing which reads the brief can act on one. */
  text: string;
  /** A line of a plan or of its fence, as written. */
  inPlan?: string;
  section: Title | undefined;
  kind: 'heading' | 'code' | 'placeholder' | 'text';
  /** On the line that opens a code block or a comment: all its lines, as written. */
  opens: { what: 'code' | 'comment'; lines: string[] } | undefined;
}

/** Tells each line of a brief which section it is in. A deeper heading of the user's own stays in its section. */
export function briefLines(brief: string): BriefLine[] {
  const written = brief.split('\n');
  const isInPlan = written.map(() => false);
  for (const { start, end } of findPlanBlocks(written)) isInPlan.fill(true, start, end + 1);
  const { texts, code, openings } = findCodeAndComments(written.map((line, index) => (isInPlan[index] ? '' : line)));
  let section: Title | undefined;
  let level = 0;
  return texts.map((text, index): BriefLine => {
    const opens = openings.get(index);
    if (isInPlan[index]) return { index, text, inPlan: written[index], section, opens, kind: 'text' };
    if (code[index]) return { index, text, section, opens, kind: 'code' };
    const heading = headingOf(text, texts[index + 1]);
    if (heading && (heading.title || heading.level <= level)) [section, level] = [heading.title, heading.level];
    if (heading || /^\s*(=+|-{2,})\s*$/.test(text)) return { index, text, section, opens, kind: 'heading' };
    const placeholder = /^\s*\((one paragraph|bulleted list|optional\))/i.test(text);
    return { index, text, section, opens, kind: placeholder ? 'placeholder' : 'text' };
  });
}

/** An emoji, with what joins or varies it, or its name as in `:dart:`. */
const EMOJI =
  /^[\s*_\d.)]{0,20}(?:[\p{So}\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Me}\p{Variation_Selector}\p{Join_Control} ]{1,20}|:[a-z\d_+-]{1,40}:)/u;

export function headingOf(line: string, next = ''): { title: Title | undefined; level: number } | undefined {
  if (line.length > 200) return undefined;
  const [, hashes, space, rest = line] = /^\s*(#{1,6})(\s*)(.*)/.exec(line) ?? [];
  const name = nameIn(rest);
  const title = BY_NAME.get(name.toLowerCase()) ?? BY_NAME.get(nameIn(rest.replace(EMOJI, '')).toLowerCase());
  if (hashes) return title || space ? { title, level: hashes.length } : undefined;
  const underline = /^\s*(=+|-{2,})\s*$/.exec(next)?.[1];
  if (underline && name && !/^\s*([-*+]|\d+[.)])\s|`/.test(line)) return { title, level: underline[0] === '=' ? 1 : 2 };
  const isBold = [line, line.replace(EMOJI, '')].some((text) => /^\s*(\*\*|__)/.test(text));
  return title && isBold ? { title, level: 6 } : undefined;
}

function nameIn(heading: string): string {
  return heading.replace(/^[\s*_\d.)]+|(?<![\s*_:#])[\s*_:#]+$/g, '').replace(/\s+/g, ' ');
}

/** A line as the agents are shown it. */
export function shownText({ text, inPlan }: BriefLine): string {
  return inPlan ?? text;
}

/** Whichever opens first hides the other. Only a comment that opens a line counts: elsewhere `<!--` may be a command's. */
function findCodeAndComments(lines: readonly string[]) {
  const texts = [...lines];
  const code = lines.map(() => false);
  const openings = new Map<number, BriefLine['opens']>();
  const closerOf = fenceCloser(lines);
  const lastCommentEnd = lines.findLastIndex((line) => line.includes('-->'));
  for (let start = 0; start < lines.length; start++) {
    let end = closerOf(start);
    if (end !== undefined) code.fill(true, start, end + 1);
    else if (start <= lastCommentEnd && lines[start]?.trimStart().startsWith('<!--')) {
      for (end = start; !lines[end]?.includes('-->'); ) end++;
      const last = lines[end] ?? '';
      texts.fill('', start, end);
      texts[end] = last.slice(last.indexOf('-->') + 3);
    } else continue;
    openings.set(start, { what: code[start] ? 'code' : 'comment', lines: lines.slice(start, end + 1) });
    start = end;
  }
  return { texts, code, openings };
}

export function hasContent(line: BriefLine): boolean {
  return (line.kind === 'text' || line.kind === 'code') && /[^\s*+-]/.test(line.text);
}
