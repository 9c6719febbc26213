import { fenceCloser } from '../fences.ts';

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
  ['decision log', 'Decisions log'],
]);

export interface BriefLine {
  /** From 0. */
  index: number;
  /** Without HTML comments. */
  text: string;
  section: Title | undefined;
  kind: 'heading' | 'code' | 'placeholder' | 'text';
  /** On the line that opens a code block or a comment: all its lines, as written. */
  opens: { what: 'code' | 'comment'; lines: string[] } | undefined;
}

/** Tells each line of a brief which section it is in. A deeper heading of the user's own stays in its section. */
export function briefLines(brief: string): BriefLine[] {
  const { texts, code, openings } = findCodeAndComments(brief.split('\n'));
  let section: Title | undefined;
  let level = 0;
  return texts.map((text, index): BriefLine => {
    const opens = openings.get(index);
    if (code[index]) return { index, text, section, opens, kind: 'code' };
    const heading = headingOf(text, texts[index + 1]);
    if (heading && (heading.title || heading.level <= level)) [section, level] = [heading.title, heading.level];
    if (heading || /^\s*(=+|-{2,})\s*$/.test(text)) return { index, text, section, opens, kind: 'heading' };
    const placeholder = /^\s*\((one paragraph|bulleted list|optional\))/i.test(text);
    return { index, text, section, opens, kind: placeholder ? 'placeholder' : 'text' };
  });
}

export function headingOf(line: string, next = ''): { title: Title | undefined; level: number } | undefined {
  if (line.length > 200) return undefined;
  const [, hashes, space, rest = line] = /^\s*(#{1,6})(\s*)(.*)/.exec(line) ?? [];
  const name = rest.replace(/^[\s*_\d.)]+|(?<![\s*_:#])[\s*_:#]+$/g, '').replace(/\s+/g, ' ');
  const title = BY_NAME.get(name.toLowerCase());
  if (hashes) return title || space ? { title, level: hashes.length } : undefined;
  const underline = /^\s*(=+|-{2,})\s*$/.exec(next)?.[1];
  if (underline && name && !/^\s*([-*+]|\d+[.)])\s|`/.test(line)) return { title, level: underline[0] === '=' ? 1 : 2 };
  return title && /^\s*(\*\*|__)/.test(line) ? { title, level: 6 } : undefined;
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
