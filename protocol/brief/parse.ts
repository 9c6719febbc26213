import type { Check } from '../checks.ts';
import { errorMessage, LoopdError } from '../errors.ts';
import { fenceOf } from '../fences.ts';
import { outlinePlan } from '../plan/read.ts';
import type { PlanTask } from '../stored/pairing-records.ts';
import { oneLine } from '../text.ts';
import type { Forbid } from './forbid.ts';
import { hiddenKeywords } from './hidden.ts';
import { type Item, items } from './items.ts';
import { CHECK, eachKeyword, FORBID, isCheckKeyword, type Notes } from './keywords.ts';
import { findPlanBlocks } from './plan-block.ts';
import { briefLines, hasContent, type Title } from './sections.ts';

export const MAX_BRIEF_BYTES = 512 * 1024;

export interface Brief {
  goal: string;
  /** Every success criterion, with the commands that prove it; one without any is for the architect to judge. */
  criteria: { text: string; commands: string[] }[];
  checks: Check[];
  forbids: Forbid[];
  /** The checkboxes or stories of its plan, if there are any. */
  tasks?: PlanTask[];
  /** Its checks are these, from `checks.default`, as its text has none. */
  defaultChecks?: string[];
}

/** The brief is finished when there are no problems. */
export function parseBrief(text: string): { brief: Brief; problems: string[] } {
  const { brief, problems } = readBrief(text);
  const tasks = readTasks(text, problems);
  return { brief: tasks.length ? { ...brief, tasks } : brief, problems };
}

function readTasks(text: string, problems: string[]): PlanTask[] {
  const [plan, another] = findPlanBlocks(text.split('\n'));
  if (!plan) return [];
  if (another) problems.push(`line ${another.start + 1}: this is a second plan. Put the two in one fence`);
  try {
    if (!plan.isClosed) throw new LoopdError('its fence is not closed. End it with a line of as many backticks');
    return outlinePlan(plan).tasks;
  } catch (error) {
    if (!(error instanceof LoopdError)) throw error;
    problems.push(`line ${plan.start + 1}: the plan cannot be read: ${error.message}`);
    return [];
  }
}

/** Also tells which keywords it took for examples. */
export function readBrief(text: string): { brief: Brief } & Notes {
  const lines = briefLines(text);
  const problems = lines
    .filter((line) => line.kind === 'placeholder')
    .map((line) => `line ${line.index + 1} is still a placeholder (replace or delete it): ${oneLine(line.text, 60)}`);
  const section = (title: Title) => lines.filter((line) => line.section === title);
  for (const title of ['Goal', 'Success criteria'] as const) {
    if (section(title).length === 0) problems.push(`it has no "${title}" section: add "## ${title}" and fill it in`);
    else if (!section(title).some((line) => hasContent(line) || line.kind === 'placeholder')) {
      problems.push(`its "${title}" section is empty`);
    }
  }
  const goalLines = section('Goal').filter(hasContent);
  const goal = goalLines.flatMap((line) => (fenceOf(line.text) ? [] : [line.text.trim()])).join('\n');
  const brief: Brief = { goal, criteria: [], checks: [], forbids: [] };
  const notes: Notes = { problems, ignored: [], commandBlocks: new Set() };
  const checks = new Map<string, Check>();
  for (const item of items(section('Success criteria'))) brief.criteria.push(readCriterion(item, checks, notes));
  brief.checks = [...checks.values()];
  for (const item of items(section('Output content rules'))) readRule(item, brief, notes);
  hiddenKeywords(lines, notes);
  return { brief, ...notes };
}

function readCriterion(item: Item, checks: Map<string, Check>, notes: Notes): Brief['criteria'][number] {
  const { problems } = notes;
  const found: Omit<Check, 'criterion'>[] = [];
  let end = item.text.length;
  eachKeyword(item, CHECK, notes, ({ name, start, rest, line, code, length }) => {
    const known = isCheckKeyword(name);
    if (known && code) {
      found.push({ command: code, ...kindOf(name) });
      end = Math.min(end, start);
      const second = /^\s*(?:(?:,|and|&&?|;)\s*)?`/.exec(rest.slice(length))?.[0];
      if (second && !item.blocks.has(item.text.length - rest.length + length + second.length - 1)) {
        problems.push(`line ${line}: "${name}:" takes one command. Give the second one a "${name}:" of its own`);
      }
    } else if (known) {
      problems.push(`line ${line}: "${name}:" needs its command in backticks, as in ${name}: \`npm test\``);
    } else if (code) {
      problems.push(
        `line ${line}: "${name}:" is no keyword. Write "check:" or "final-check:" before each command, or "hidden-check:" or "no-new-failures:"`,
      );
    } else if (/^(?:hidden.)?checks$/.test(name) && !rest.trim()) {
      notes.ignored.push({ line, word: name, why: 'each command needs a "check:" of its own' });
    }
    return length;
  });
  const criterion = oneLine(item.text.slice(0, end).replace(/[\s(,;:–—-]{1,10}$/, ''), 300);
  for (const check of found) {
    const twin = checks.get(check.command);
    checks.set(check.command, twin ? asOne(twin, check) : { ...check, criterion });
  }
  return { text: criterion, commands: found.map(({ command }) => command) };
}

function kindOf(keyword: string): Omit<Check, 'command' | 'criterion'> {
  if (keyword.startsWith('hidden')) return { final: true, hidden: true };
  if (keyword.startsWith('no')) return { final: false, allowsKnownFailures: true };
  return { final: keyword !== 'check' };
}

/** A command that is named twice runs once, as often and as strictly as either asks. What one shows is not hidden. */
function asOne(first: Check, second: Omit<Check, 'criterion'>): Check {
  return {
    command: first.command,
    criterion: first.criterion,
    final: first.final && second.final,
    ...(first.hidden && second.hidden && { hidden: true }),
    ...(first.allowsKnownFailures && second.allowsKnownFailures && { allowsKnownFailures: true }),
  };
}

const PATTERN = /^\s*\/((?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+)\/([a-z]*)(?=$|[\s.,;)])/;
const QUOTED = /^\s*(?:"((?:\\"|[^"\n])+)"|[“„]([^“”\n]+)[”“]|'([^'\n]+)'|‘([^’\n]+)’)/;
const SWALLOWS_NEXT = /\sforbid[*_]{0,2}[:：][*_]{0,2}\s{0,9}["“„'‘/]/i;

function readRule(item: Item, brief: Brief, notes: Notes): void {
  const { problems } = notes;
  eachKeyword(item, FORBID, notes, ({ rest, line, code, length }) => {
    const pattern = PATTERN.exec(code || rest);
    const quoted = QUOTED.exec(code || rest);
    const literal = quoted?.slice(1).find(Boolean)?.replaceAll('\\"', '"') ?? code;
    if (pattern) {
      const [, source = '', flags = ''] = pattern;
      try {
        brief.forbids.push({ pattern: source, flags: new RegExp(source, flags).flags.replace(/[gy]/g, '') });
      } catch (error) {
        problems.push(`line ${line}: this "forbid:" cannot be read: ${errorMessage(error)}`);
      }
    } else if (literal) brief.forbids.push({ literal });
    else {
      problems.push(`line ${line}: "forbid:" needs a /pattern/ or a "quoted text"`);
      // Where it ends is unknown, so what follows cannot be read either.
      return rest.length;
    }
    const used = length || (pattern ?? quoted)?.[0].length || 0;
    if (/^[ \t]*(?:(?:,|and|or)[ \t]*)?["“/`]/.test(rest.slice(used))) {
      problems.push(`line ${line}: "forbid:" takes one pattern or text. Give the second one a "forbid:" of its own`);
    } else if (!length && SWALLOWS_NEXT.test(rest.slice(0, used))) {
      problems.push(`line ${line}: this "forbid:" runs on into the next one. Close it, or put it in backticks`);
    }
    return used;
  });
}
