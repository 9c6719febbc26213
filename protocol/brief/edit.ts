import { fenceOf } from '../fences.ts';
import { fenced, printable } from '../text.ts';
import { holdsKeyword } from './keywords.ts';
import { briefLines, hasContent, type Title } from './sections.ts';

/** Nothing stands yet under Goal or Success criteria, nor outside the known sections. */
export function isUnwritten(brief: string): boolean {
  const required = [undefined, 'Goal', 'Success criteria'];
  return !briefLines(brief).some((line) => required.includes(line.section) && hasContent(line));
}

/** Fills in an unwritten brief so that the goal and the commands read back as they are, whatever they hold. */
export function fillBrief(brief: string, goal: string, commands: readonly string[]): string {
  const text = printable(goal).trim();
  const plain = !text.includes('\n') && /^[\p{L}\d]/u.test(text) && !holdsKeyword(text);
  const criteria = commands.map((command) => `- This command passes. check:${asCode(command.trim())}`);
  const placeholders = new Set(briefLines(brief).flatMap((line) => (line.kind === 'placeholder' ? [line.index] : [])));
  const blank = brief.split('\n').filter((_, index) => !placeholders.has(index));
  const withGoal = addTo(blank.join('\n'), 'Goal', [plain ? text : verbatim(text, 'text')]);
  return addTo(withGoal, 'Success criteria', criteria.length ? criteria : ['- The goal is met.']);
}

/** A longer fence says that a keyword inside is meant as text. */
function verbatim(text: string, label: string): string {
  const block = fenced(text, label);
  return holdsKeyword(text) ? `\`${block}\`` : block;
}

function asCode(command: string): string {
  if (command.includes('\n')) return `\n${verbatim(command, 'sh')}`;
  const runs = command.match(/`+/g) ?? [];
  const longest = runs.reduce((most, run) => Math.max(most, run.length), holdsKeyword(command) ? 1 : 0);
  const [marks, pad] = ['`'.repeat(longest + 1), longest ? ' ' : ''];
  return ` ${marks}${pad}${command}${pad}${marks}`;
}

/** Whether a goal from the command line is the one in the brief, spacing aside. */
export function sameGoal(written: string, given: string): boolean {
  const words = (text: string) =>
    printable(text)
      .split('\n')
      .filter((line) => /[^\s*+-]/.test(line) && !fenceOf(line))
      .join(' ')
      .replace(/\s+/g, ' ')
      .trim();
  return words(written) === words(given);
}

/** Adds the lines that the Decisions log does not have yet. */
export function withDecisions(brief: string, decisions: readonly string[]): string {
  const present = new Set(brief.split('\n'));
  const missing = decisions.filter((line) => !present.has(line));
  return missing.length ? addTo(brief, 'Decisions log', missing) : brief;
}

function addTo(brief: string, title: Title, added: readonly string[]): string {
  const lines = brief.split('\n');
  const last = briefLines(brief).findLast((line) => line.section === title && lines[line.index]?.trim());
  if (!last) return `${brief.trimEnd()}\n\n## ${title}\n\n${added.join('\n')}\n`.trimStart();
  lines.splice(last.index + 1, 0, `${hasContent(last) ? '' : '\n'}${added.join('\n')}`);
  return lines.join('\n').replace(/\n?$/, '\n');
}

/** The brief for a prompt: without comments, and with only the latest part of a long Decisions log. */
export function briefForPrompt(brief: string, path: string, maxLogLength = 4000): string {
  const lines = briefLines(brief);
  const cut = new Set<number>();
  let length = 0;
  for (const line of lines.toReversed()) {
    if (line.section !== 'Decisions log' || line.kind === 'heading') continue;
    length += line.text.length + 1;
    if (length > maxLogLength) cut.add(line.index);
  }
  const [latestCut] = cut;
  const shown = lines.flatMap(({ index, text }) => {
    if (index === latestCut) return [`[Earlier decisions are left out here; they are all in ${path}]`];
    return cut.has(index) ? [] : [text];
  });
  return shown
    .join('\n')
    .replace(/\n{4,}/g, '\n\n')
    .trim();
}
