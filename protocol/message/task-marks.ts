import { oneLine } from '../text.ts';
import * as label from './labels.ts';

/** A TASKS DONE or TASKS UNDONE line. */
export interface TaskLine {
  done: boolean;
  /** Its list, split at the commas. Each entry is split into words, and a range is one word with a dash. */
  entries: string[][];
}

const MOST_LINES = 1000;
const NOTHING = /^(?:none|nothing|n\/a)\b/i;
/** What follows is a remark, and may well name tasks that are not done. */
const END_OF_LIST = /[.;:](?: |$)| [-–—] /;
const RANGE = / (?:to|through) |\.{2,3}|[–—]|(?<=\d) [-–—] (?=(?:[A-Z]{1,8}-?)?\d[\d.]{0,12}(?:$|[,;]))/g;

/** `own` are a block's lines without their code. */
export function readTaskLines(own: readonly string[]): TaskLine[] {
  const found: TaskLine[] = [];
  for (let index = 0; index < own.length && found.length < MOST_LINES; index++) {
    const [, verb, first] = label.TASKS.exec(own[index] ?? '') ?? [];
    if (first === undefined) continue;
    const parts = [first];
    while (own[index]?.trimEnd().endsWith(',') && isOnlyNames(own[index + 1] ?? '')) parts.push(own[++index] ?? '');
    found.push({ done: verb === 'DONE', entries: entriesOf(parts.join(' ')) });
  }
  return found;
}

const isOnlyNames = (line: string) => /^\s{0,40}(?:and )?#?(?:[A-Z]{1,8}-?)?\d/.test(line);

function entriesOf(text: string): string[][] {
  const bare = oneLine(oneLine(text, 12_000).replace(/\([^()]{0,400}\)|[*`#[\]]/g, ''), 12_000);
  const [list = ''] = bare.replace(RANGE, '-').split(END_OF_LIST);
  if (NOTHING.test(list)) return [];
  return list
    .split(/,|&|\band\b/)
    .map((entry) => entry.split(' ').filter((word) => word && !/^(?:tasks?|story|stories)$/i.test(word)))
    .filter((words) => words.length > 0);
}
