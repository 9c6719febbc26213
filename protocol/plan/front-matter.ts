import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { isTree, type Tree } from '../config/tree.ts';
import { oneLine } from '../text.ts';
import { MAX_TASK_LENGTH, type Outline, wordsOf } from './outline.ts';

const OPENING = /^---[ \t]{0,80}\n{1,3}[\w-]{1,40}:/;

/** Takes the YAML off the top of a Markdown plan, where it would read as a rule and a heading. */
export function splitFrontMatter(text: string): { outline: Outline; body: string } {
  const lines = OPENING.test(text.trimStart()) ? text.trimStart().split('\n') : [];
  const end = lines.findIndex((line, index) => index > 0 && line.trimEnd() === '---');
  if (end === -1) return { outline: { title: undefined, tasks: [] }, body: text };
  return { outline: outlineOf(readYaml(lines.slice(1, end).join('\n'))), body: lines.slice(end + 1).join('\n') };
}

/** Much front matter is not quite YAML, so what can be read counts and the rest is passed over. */
function readYaml(text: string): Tree {
  const { parseDocument }: typeof Yaml = createRequire(import.meta.url)('yaml');
  try {
    const values: unknown = parseDocument(text, { uniqueKeys: false, logLevel: 'silent' }).toJS();
    return isTree(values) ? values : {};
  } catch {
    return {};
  }
}

/** Cursor's plan mode keeps its checklist under `todos`. Without one, `name` is that of an issue template. */
function outlineOf({ title, name, todos }: Tree): Outline {
  const tasks = (Array.isArray(todos) ? todos : []).filter(isTree).flatMap(({ content, status }) => {
    const text = oneLine(wordsOf(content), MAX_TASK_LENGTH);
    return text && status !== 'cancelled' ? [{ text, done: status === 'completed' }] : [];
  });
  return { title: wordsOf(title) || (todos ? wordsOf(name) : undefined), tasks };
}
