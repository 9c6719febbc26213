import { createRequire } from 'node:module';
import type MarkdownIt from 'markdown-it';
import { LoopdError } from '../errors.ts';
import type { PlanTask } from '../stored/pairing-records.ts';
import { oneLine } from '../text.ts';
import { finishesWithin } from '../time-limit.ts';
import { MAX_TASK_LENGTH, type Outline } from './outline.ts';

type Parser = InstanceType<typeof MarkdownIt>;
type Token = ReturnType<Parser['parse']>[number];

const PATIENCE_MS = 5000;
const FRONT_MATTER = /^---[ \t]{0,80}\n[\w-]{1,40}:/;
/** Kiro puts a star after the box of an optional task, and writes a dash or a tilde in one that is under way. */
const CHECKBOX = /^\[([ \u00a0xX~-])\]\*?\s/;
const TASK_ID = /^\[?([A-Z]{1,8}-?\d{1,6}(?:\.\d{1,3})?[a-z]?|\d{1,3}(?:\.\d{1,3}){1,4}|\d{1,3}(?=[.)] ))[\].):]{0,2} /;

let parser: Parser | undefined;

/** Most commands never meet a plan, and must not wait for the library to load. */
function loadParser(): Parser {
  const Library: typeof MarkdownIt = createRequire(import.meta.url)('markdown-it');
  // A box whose text is a link's label, or `[x]` with a definition somewhere, is still a box.
  return new Library({ html: true }).disable('reference');
}

export function outlineMarkdown(text: string): Outline {
  const { frontMatter, body } = splitFrontMatter(text);
  parser ??= loadParser();
  let tokens: Token[] = [];
  const parse = () => {
    tokens = parser?.parse(body, {}) ?? [];
  };
  if (!finishesWithin(PATIENCE_MS, parse)) throw new LoopdError('its Markdown takes too long to read. Shorten it');
  const opening = tokens.findIndex(({ type, level }) => type === 'paragraph_open' && level === 0);
  return {
    title: titleOfFrontMatter(frontMatter) || titleOf(tokens) || undefined,
    opening: opening === -1 ? undefined : plainText(tokens[opening + 1]).split(/(?<=[.!?]) /)[0],
    tasks: tokens.flatMap(taskOf),
  };
}

/** As Markdown, it would be a rule and a heading. */
function splitFrontMatter(text: string): { frontMatter: string[]; body: string } {
  const lines = FRONT_MATTER.test(text) ? text.split('\n') : [];
  const end = lines.findIndex((line, index) => index > 0 && line.trimEnd() === '---');
  if (end === -1) return { frontMatter: [], body: text };
  return { frontMatter: lines.slice(1, end), body: lines.slice(end + 1).join('\n') };
}

function titleOfFrontMatter(lines: readonly string[]): string {
  const value = oneLine(lines.find((line) => line.startsWith('title:'))?.slice('title:'.length) ?? '');
  return /^[|>]/.test(value) ? '' : value.replace(/^(["'])(.*)\1$/, '$2').trim();
}

/** The first heading, unless it is one of several like it, as "Description" and "Steps" are. */
function titleOf(tokens: readonly Token[]): string {
  const [first, ...others] = tokens.filter(({ type, level }) => type === 'heading_open' && level === 0);
  if (!first || CHECKBOX.test(tokens[tokens.indexOf(first) + 1]?.content ?? '')) return '';
  if (first.tag !== 'h1' && others.some(({ tag }) => tag <= first.tag)) return '';
  return plainText(tokens[tokens.indexOf(first) + 1]);
}

/** A box opens a list item or, in some plans, a step's heading. */
function taskOf(inline: Token, index: number, tokens: readonly Token[]): PlanTask[] {
  const [outer, block] = [tokens[index - 2]?.type, tokens[index - 1]?.type];
  const mayHaveBox = block === 'heading_open' || (block === 'paragraph_open' && outer === 'list_item_open');
  const mark = mayHaveBox && CHECKBOX.exec(inline.content)?.[1];
  if (!mark) return [];
  const text = plainText(inline).replace(/^\[.\]\*? ?/, '');
  const id = TASK_ID.exec(text)?.[1];
  return text ? [{ text: oneLine(text, MAX_TASK_LENGTH), done: /x/i.test(mark), ...(id && { id }) }] : [];
}

/** Without emphasis, comments and the addresses of links. What looks like a tag is mostly a type or a placeholder. */
function plainText(inline: Token | undefined): string {
  const words = (inline?.children ?? []).map(({ type, content, markup }) => {
    if (type === 'code_inline') return `${markup}${content}${markup}`;
    if (type === 'html_inline' && content.startsWith('<!--')) return '';
    return type.endsWith('break') ? ' ' : content;
  });
  return oneLine(words.join(''), 2 * MAX_TASK_LENGTH);
}
