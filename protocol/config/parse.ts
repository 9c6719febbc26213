import { closest } from 'fastest-levenshtein';
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, type Document as YamlDocument } from 'yaml';
import { z } from 'zod';
import { errorMessage, LoopdError } from '../errors.ts';
import { oneLine } from '../text.ts';
import { mayBeSecret } from './channels.ts';
import { configSchema } from './schema.ts';
import { isTree, type Tree } from './tree.ts';

export type { Tree };

type Path = readonly PropertyKey[];

export interface ConfigFile {
  /** The values as written, all of them valid. */
  values: Tree;
  /** An error about one value, which names this file and the value's line. */
  refuse(path: Path, problem: string): LoopdError;
}

/** Reads and checks one config file by itself, so that each error can name its file and line. */
export function parseConfigFile(name: string, text: string): ConfigFile {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false });
  const at = (offset: number) => `${name}, line ${lineCounter.linePos(offset).line}`;
  const [syntax] = document.errors;
  const refusal = (message: string) => new LoopdError(pasteMark(text, at) ?? message);
  if (syntax) throw refusal(`${at(syntax.pos[0])}: this is not valid YAML: ${syntax.message}. Mend that line.`);
  const describe = (path: Path, problem: string) =>
    `${at(offsetOf(document, path))}: ${path.length ? `${path.join('.')}: ` : ''}${problem}`;

  let values: unknown;
  try {
    values = tidy(document.toJS() ?? {}, []);
  } catch (error) {
    // An unquoted `* 22-23 * * *` reads as an alias.
    throw new LoopdError(`${name}: ${errorMessage(error)}. Put quotes around a value that starts with * or &.`);
  }
  const { error } = configSchema.safeParse(values, { reportInput: true });
  if (error) {
    const problems = error.issues.flatMap((issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => describe([...issue.path, key], unknownKey(issue.path, key)))
        : [describe(issue.path, badValue(issue))],
    );
    throw refusal(problems.slice(0, 10).join('\n'));
  }
  return { values: values as Tree, refuse: (path, problem) => new LoopdError(describe(path, problem)) };
}

/** What a copy from a web page or a chat leaves behind, and YAML's own messages do not name. */
function pasteMark(text: string, at: (offset: number) => string): string | undefined {
  const space = text.search(/^[ \w-]*:?\u00a0/m);
  if (space !== -1) return `${at(space)}: this has a no-break space. Type an ordinary space in its place.`;
  const fence = text.search(/^```/m);
  return fence === -1 ? undefined : `${at(fence)}: this is a Markdown fence. Delete the lines of backticks.`;
}

const ANY_CASE = /^\w+\.(fallback\.)?(agent|context|effort)$/;

/** A key with nothing after it is unset: that is what remains when its lines are commented out. */
function tidy(value: unknown, path: string[]): unknown {
  if (typeof value === 'string' && ANY_CASE.test(path.join('.'))) return value.toLowerCase();
  if (Array.isArray(value) && path.at(-1) === 'fallback') return value.map((entry) => tidy(entry, path));
  if (!isTree(value)) return value;
  const entries = Object.entries(value).filter(([, inner]) => inner !== null);
  return Object.fromEntries(entries.map(([key, inner]) => [key, tidy(inner, [...path, key])]));
}

function offsetOf(document: YamlDocument, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    const start = pair ? pair.key : isSeq(node) ? node.items[Number(step)] : undefined;
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
    node = pair ? pair.value : start;
  }
  return offset;
}

function badValue(issue: z.core.$ZodIssue): string {
  const found = issue.input === undefined ? 'nothing' : oneLine(JSON.stringify(issue.input), 60);
  if (issue.code === 'invalid_key') return `${issue.issues[0]?.message}; found ${found}.`;
  if (issue.code === 'invalid_value') {
    const options = issue.values.map(String);
    return `expected one of ${options.join(', ')}; found ${found}. Did you mean "${closest(String(issue.input), options)}"?`;
  }
  if (
    issue.code === 'invalid_type' &&
    issue.path.slice(-2).includes('fallback') &&
    /array|object/.test(issue.expected)
  ) {
    return `expected a list of role settings, as in fallback: [{agent: codex}]; found ${found}.`;
  }
  const expected = issue.message
    .replace(/^(Invalid input|Too small|Too big): |, received \w+$/g, '')
    .replace('expected boolean', 'expected true or false')
    .replace(/expected (object|record)/, 'expected indented "key: value" lines')
    .replace(/expected array$/, 'expected a list such as [a, b]');
  return mayBeSecret(issue.path) ? `${expected}.` : `${expected}; found ${found}.`;
}

interface JsonSchema {
  properties?: Record<string, JsonSchema>;
  items?: JsonSchema;
  additionalProperties?: JsonSchema | boolean;
}

function unknownKey(parent: Path, key: string): string {
  if (key === 'fallback' && parent.includes(key)) return "unknown key. Put all of a role's fallbacks in its one list.";
  const all = keyPaths(z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' }) as JsonSchema, '');
  const steps = parent[0] === 'services' ? ['services', 'NAME'] : parent;
  const prefix = steps.flatMap((step) => (typeof step === 'string' ? [`${step}.`] : [])).join('');
  const siblings = all.flatMap((path) => (path.startsWith(prefix) ? [path.slice(prefix.length)] : []));
  const elsewhere = all.find((path) => `.${path}`.endsWith(`.${key}`));
  if (elsewhere) return `unknown key here. Did you mean "${elsewhere}"? Check the indentation.`;
  const valid = siblings.filter((path) => !path.includes('.'));
  return `unknown key. Did you mean "${closest(key.toLowerCase(), valid)}"?`;
}

function keyPaths(schema: JsonSchema, prefix: string): string[] {
  if (typeof schema.additionalProperties === 'object') return keyPaths(schema.additionalProperties, `${prefix}NAME.`);
  return Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([key, inner]) => [
    `${prefix}${key}`,
    ...keyPaths(inner, `${prefix}${key}.`),
  ]);
}
