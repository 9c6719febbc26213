import { createRequire } from 'node:module';
import type MarkdownIt from 'markdown-it';
import { LoopdError } from '../errors.ts';
import type { PlanTask } from '../stored/pairing-records.ts';
import { oneLine, printable } from '../text.ts';
import { finishesWithin } from '../time-limit.ts';
import { splitFrontMatter } from './front-matter.ts';
import { MAX_TASK_LENGTH, type Outline } from './outline.ts';

type Parser = InstanceType<typeof MarkdownIt>;
type Token = ReturnType<Parser['parse']>[number];

const PATIENCE_MS = 5000;
/** They head a section, and say nothing of the work. */
const GENERIC_HEADING = /^(?:(?:implementation )?plan|tasks|to-?dos?|description|summary|context|overview|goal):?$/i;
/** Kiro puts a star after the box of an optional task, and writes a dash or a tilde in one that is under way. */
const CHECKBOX = /^\[([ xX~-])\]\*?\s/;
const TASK_ID = /^\[?([A-Z]{1,8}-?\d{1,6}(?:\.\d{1,3})?[a-z]?|\d{1,3}(?:\.\d{1,3}){1,4}|\d{1,3}(?=[.)] ))[\].):]{0,2} /;

let parser: Parser | undefined;

/** Most commands never meet a plan, and must not wait for the library to load. */
function loadParser(): Parser {
  const Library: typeof MarkdownIt = createRequire(import.meta.url)('markdown-it');
  // A box whose text is a link's label, or `[x]` with a definition somewhere, is still a box.
  return new Library({ html: true }).disable('reference');
}

export function outlineMarkdown(text: string): Outline {
  parser ??= loadParser();
  const loaded = parser;
  let outline: Outline | undefined;
  finishesWithin(PATIENCE_MS, () => {
    // A copy from a web page or a terminal brings no-break spaces or colours, which would hide a box.
    const { outline: declared, body } = splitFrontMatter(printable(text).replaceAll('\u00a0', ' '));
    const tokens = loaded.parse(body, {});
    const opening = tokens.findIndex(({ type, level }) => type === 'paragraph_open' && level === 0);
    outline = {
      title: declared.title || titleOf(tokens) || undefined,
      opening: opening === -1 ? undefined : plainText(tokens[opening + 1]).split(/(?<=[.!?]) /)[0],
      tasks: declared.tasks.length ? declared.tasks : tokens.flatMap(taskOf),
    };
  });
  if (!outline) throw new LoopdError('its Markdown takes too long to read. Shorten it');
  return outline;
}

/** The first heading. A lower one must open the plan and stand above the others, as "Steps" does not. */
function titleOf(tokens: readonly Token[]): string {
  const [first, ...others] = tokens.filter(({ type, level }) => type === 'heading_open' && level === 0);
  if (!first) return '';
  const opens = first === tokens.find(({ type }) => type !== 'html_block');
  const isAboveAll = first.tag === 'h1' || (opens && others.every(({ tag }) => tag > first.tag));
  const text = plainText(tokens[tokens.indexOf(first) + 1]);
  return isAboveAll && !CHECKBOX.test(text) && !GENERIC_HEADING.test(text) ? text : '';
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
