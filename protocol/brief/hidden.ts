import { closes, type Fence, fenceOf } from '../fences.ts';
import { BULLET } from './items.ts';
import { CHECK, FORBID, isCheckKeyword, type Notes } from './keywords.ts';
import { type BriefLine, headingOf, type Title } from './sections.ts';

const AT_HOME = new Map<Title | undefined, RegExp>([
  ['Success criteria', CHECK],
  ['Output content rules', FORBID],
]);

/** The first keyword of a line that has a command or a rule after it, or may have one on the next line. */
function keywordIn(text: string, pattern: RegExp): string | undefined {
  const value = pattern === CHECK ? /^\s*(?:$|`)/ : /^\s*(?:$|["“„'‘/`])/;
  for (const { 0: whole, 1: word = '', index } of text.matchAll(pattern)) {
    if ((isCheckKeyword(word) || /forbid$/i.test(word)) && value.test(text.slice(index + whole.length))) return word;
  }
  return undefined;
}

/** The same for a line of the brief, where a keyword that ends it is one only if code follows. */
export function keywordAt(
  lines: readonly BriefLine[],
  { index, text }: BriefLine,
  pattern: RegExp,
): string | undefined {
  const next = lines.slice(index + 1, index + 3).find((line) => line.text.trim())?.text ?? '';
  return keywordIn(`${text} ${/^\s*(?:`|~~~)/.test(next) ? '`' : '.'}`, pattern);
}

/** Names the keywords that a heading, a code block or a comment hides. One that is left open takes the lines after it. */
export function hiddenKeywords(lines: readonly BriefLine[], notes: Notes): void {
  /** A line that may not be meant as a heading, and the keyword of the section that it ended. */
  let cut: { line: number; pattern: RegExp } | undefined;
  let isFenceOpen = false;
  for (const line of lines) {
    const pattern = AT_HOME.get(line.section);
    const ended = line.section === undefined && AT_HOME.get(lines[line.index - 1]?.section);
    if (line.section !== undefined || (line.text.startsWith('#') && !isFenceOpen)) cut = undefined;
    if (ended && (isFenceOpen || !line.text.trimStart().startsWith('#')))
      cut = { line: line.index + 1, pattern: ended };
    isFenceOpen ||= line.kind === 'text' && fenceOf(line.text) !== undefined;
    const inHeading = line.kind === 'heading' && pattern && keywordAt(lines, line, pattern);
    const cutOff = line.kind !== 'code' && cut && keywordAt(lines, line, cut.pattern);
    if (inHeading)
      notes.problems.push(`line ${line.index + 1}: this "${inHeading}:" is in a heading. Move it to a bullet`);
    if (cutOff) {
      notes.problems.push(
        `line ${line.index + 1}: this "${cutOff}:" is outside its section, as line ${cut?.line} reads as a heading. Remove the rule under that line, or close the fence before it`,
      );
    }
    if (line.opens?.what === 'code') inCodeBlock(line, line.opens.lines, notes);
    if (line.opens?.what === 'comment') inComment(line, line.opens.lines, notes);
  }
}

/** The keywords that would count if these lines were ordinary text. */
function wouldCount(opening: BriefLine, lines: readonly string[]) {
  let { section } = opening;
  return lines.flatMap((text, offset) => {
    section = headingOf(text, lines[offset + 1])?.title ?? section;
    const pattern = AT_HOME.get(section);
    const word = pattern && keywordIn(text, pattern);
    const looksMeant = BULLET.test(text) || section !== opening.section;
    return word ? [{ line: opening.index + offset + 1, word, looksMeant }] : [];
  });
}

function inCodeBlock(opening: BriefLine, lines: readonly string[], notes: Notes): void {
  const fence = fenceOf(opening.text) as Fence;
  const found = wouldCount(opening, lines);
  const reopens = lines
    .slice(1, -1)
    .some((line) => closes({ indent: 0, marks: '', ...fenceOf(line), info: '' }, fence));
  const lost = found.find(({ looksMeant }) => reopens || (looksMeant && fence.marks.length === 3));
  if (lost) {
    notes.problems.push(
      `line ${lost.line}: this "${lost.word}:" is inside the code block that opens on line ${opening.index + 1}. Close that block before it or, if it is an example, fence it with four backticks`,
    );
  } else if (!notes.commandBlocks.has(opening.index + 1)) {
    for (const { line, word } of found) notes.ignored.push({ line, word, why: 'it is inside a code block' });
  }
}

function inComment(opening: BriefLine, lines: readonly string[], notes: Notes): void {
  const last = lines.at(-1) ?? '';
  const end = last.indexOf('-->');
  const inside = [...lines.slice(0, -1), last.slice(0, end)];
  const reopens = inside.slice(1).some((line) => line.includes('<!--'));
  const endsInText = lines.length > 1 && last.slice(end + 3).trim() !== '';
  const [lost] = reopens || endsInText ? wouldCount(opening, inside) : [];
  if (!lost) return;
  notes.problems.push(
    `line ${lost.line}: this "${lost.word}:" is inside the comment that opens on line ${opening.index + 1}, which seems to be left open. End that comment with --> at the end of a line`,
  );
}
