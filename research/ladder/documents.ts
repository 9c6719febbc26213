import { z } from 'zod';
import { MODES } from './catalog.ts';
import { FORMAT, refuseNewer, slug } from './yaml.ts';

/** What a run remembers from one file to the next. Each Markdown file carries it in a closing comment. */
const contextSchema = z.object({
  topic: z.string().optional(),
  mode: z.enum(MODES).optional(),
  /** The ticks that `--select` preset. */
  select: z.array(slug).optional(),
  /** In the scope of a framework that runs outside the loop: which one. */
  framework: slug.optional(),
});
export type Context = z.output<typeof contextSchema>;

const FOOTER = /^<!-- loopd (\{.*\}) -->$/gm;
const NOTE_HEADING = /^(#{1,6})[ \t]+\**revision notes?\b/i;

export function withContext(markdown: string, context: Context): string {
  const json = JSON.stringify({ format: FORMAT, ...context }).replaceAll('>', '\\u003e');
  return `${withoutContext(markdown)}\n\n<!-- loopd ${json} -->\n`;
}

function withoutContext(markdown: string): string {
  return markdown.replace(FOOTER, '').trim();
}

/** A file made by hand has no comment; a line such as `Mode: live` still counts. */
export function contextIn(markdown: string, path: string): Context {
  let value: { format?: unknown } | undefined;
  try {
    value = JSON.parse([...markdown.matchAll(FOOTER)].at(-1)?.[1] ?? '');
  } catch {
    value = undefined;
  }
  refuseNewer(value?.format, path);
  const stated = /^[-*# \t]*mode[*: \t]+(live|pre-product)\b/im.exec(markdown)?.[1]?.toLowerCase();
  const context = contextSchema.safeParse(value).data;
  return { ...context, mode: MODES.find((mode) => mode === stated) ?? context?.mode };
}

/** Separates the findings from their revision note, which holds the rejected claims and enters no later prompt. */
export function splitNote(markdown: string): { body: string; note: string } {
  const body: string[] = [];
  const notes: string[][] = [];
  /** Inside a note: the deepest level of heading that ends it. */
  let endsAt = 0;
  for (const line of withoutContext(markdown).split('\n')) {
    if ((/^(#{1,6})[ \t]/.exec(line)?.[1]?.length ?? 7) <= endsAt) endsAt = 0;
    const level = endsAt ? undefined : NOTE_HEADING.exec(line)?.[1]?.length;
    if (level) {
      endsAt = Math.max(2, level);
      notes.push([]);
    } else (endsAt ? notes.at(-1) : body)?.push(line);
  }
  const note = notes.flatMap((lines) => lines.join('\n').trim() || []).join('\n\n');
  return { body: body.join('\n').trim(), note };
}

export function withNote(body: string, note: string): string {
  return note ? `${body}\n\n## Revision note\n\n${note}\n` : `${body}\n`;
}
