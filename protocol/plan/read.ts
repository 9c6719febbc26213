import type { Plan } from '../brief/plan-block.ts';
import { LoopdError } from '../errors.ts';
import { outlineMarkdown } from './markdown.ts';
import type { Outline } from './outline.ts';
import { outlineStories } from './stories.ts';

const MAX_TASKS = 1000;

/** By the text too, since a pipe has no name. Markdown may open with a link or a `{{placeholder}}`. */
export function formatOf(text: string, fileName: string): Plan['format'] {
  const looksLikeJson = /^(?:\{\s*(?:["'}]|\/[/*])|\[\s*\{)/.test(text.trimStart());
  return looksLikeJson || /\.json$/i.test(fileName) ? 'json' : 'markdown';
}

/** Throws a LoopdError whose message goes on from "The plan cannot be read: ". */
export function outlinePlan({ format, text }: Plan): Outline {
  const outline = format === 'json' ? outlineStories(text) : outlineMarkdown(text);
  if (outline.tasks.length <= MAX_TASKS) return outline;
  throw new LoopdError(`it has ${outline.tasks.length} tasks, over the limit of ${MAX_TASKS}. Split it`);
}
