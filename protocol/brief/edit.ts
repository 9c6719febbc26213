import { fenceOf } from '../fences.ts';
import { fenced, printable } from '../text.ts';
import { holdsKeyword } from './keywords.ts';
import { findPlanBlocks, type Plan, planBlock } from './plan-block.ts';
import { briefLines, hasContent, headingOf, type Title } from './sections.ts';

/** Nothing stands yet under Goal or Success criteria, nor outside the known sections. */
export function isUnwritten(brief: string): boolean {
  const required = [undefined, 'Goal', 'Success criteria'];
  return !briefLines(brief).some((line) => required.includes(line.section) && hasContent(line));
}

interface Extras {
  finalChecks?: readonly string[];
  plan?: Plan & { source: string };
}

const ABOUT_THE_PLAN =
  'The user gave this plan as it stands. Do not tick boxes or mark stories in its file: loopd keeps track of the tasks.';

/** Fills in an unwritten brief so that the goal and the commands read back as they are, whatever they hold. */
export function fillBrief(
  brief: string,
  goal: string,
  commands: readonly string[],
  { finalChecks = [], plan }: Extras = {},
): string {
  const text = printable(goal).trim();
  const plain = !text.includes('\n') && /^[\p{L}\d]/u.test(text) && !holdsKeyword(text);
  const criteria = [
    ...(plan ? ['- The plan is carried out, and what it asks for holds.'] : []),
    ...commands.map((command) => `- This command passes. check:${asCode(command.trim())}`),
    ...finalChecks.map((command) => `- This command passes at the end. final-check:${asCode(command.trim())}`),
  ];
  const placeholders = new Set(briefLines(brief).flatMap((line) => (line.kind === 'placeholder' ? [line.index] : [])));
  const blank = brief.split('\n').filter((_, index) => !placeholders.has(index));
  const withGoal = addTo(blank.join('\n'), 'Goal', [plain ? text : verbatim(text, 'text')]);
  const filled = addTo(withGoal, 'Success criteria', criteria.length ? criteria : ['- The goal is met.']);
  return plan && findPlanBlocks(blank).length === 0 ? withPlan(filled, planBlock(plan, plan.source)) : filled;
}

/** Before the Decisions log, which grows at the end. */
function withPlan(brief: string, block: string): string {
  const lines = brief.split('\n');
  const read = briefLines(brief);
  const log = read.find(({ section }) => section === 'Decisions log');
  // A deeper heading would stay inside the section before it.
  const isTopLevel = read.some(({ section, text, index }) => section && headingOf(text, lines[index + 1])?.level === 1);
  const heading = isTopLevel ? '# Plan' : '## Plan';
  return lines.toSpliced(log?.index ?? lines.length, 0, heading, '', ABOUT_THE_PLAN, '', block, '').join('\n');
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
  const lines = brief.split('\n');
  const present = new Set(briefLines(brief).flatMap(({ index, inPlan }) => (inPlan === undefined ? lines[index] : [])));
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
    if (line.section !== 'Decisions log' || line.kind === 'heading' || line.inPlan !== undefined) continue;
    length += line.text.length + 1;
    if (length > maxLogLength) cut.add(line.index);
  }
  const [latestCut] = cut;
  const shown: string[] = [];
  let own = '';
  const tidy = () => own.replace(/\n{4,}/g, '\n\n');
  for (const { index, text, inPlan } of lines) {
    if (inPlan !== undefined) {
      shown.push(tidy(), `\n${inPlan}`);
      own = '';
    } else if (index === latestCut) own += `\n[Earlier decisions are left out here; they are all in ${path}]`;
    else if (!cut.has(index)) own += `\n${text}`;
  }
  return [...shown, tidy()].join('').trim();
}
