import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { z } from 'zod';
import { clip, fenced, printable } from '../../../protocol/text.ts';
import { lastJson } from '../../jobs/find-json.ts';
import type { Job } from '../../jobs/job.ts';
import { type Context, splitNote } from '../documents.ts';
import type { Source } from '../facts.ts';
import type { Gate } from '../gate.ts';
import type { Ladder } from '../ladder.ts';
import { bullet } from '../rounds.ts';
import { describeIssue } from '../yaml.ts';

/** One heavy phase: a prompt for a fresh agent, made from files alone. */
export interface Phase {
  job: Job;
  ladder: Ladder;
  context: Context & { topic: string };
  /** The gate that was rejected, when this phase revises its page. */
  earlier?: Gate;
}

interface Wake<T> {
  step: string;
  /** A file in prompts/, and the values for its `{{names}}`. */
  template: string;
  values: Record<string, string>;
  /** The JSON block that may follow the Markdown. Without a schema the whole answer is a document. */
  block?: z.ZodType<T>;
  /** What the page's last version held besides its Markdown. */
  earlierBlock?: object;
}

const SOURCE_CHARS = 40_000;
const BLOCK_KEYS = ['assumptions', 'questions', 'recommended', 'mode', 'ticked'];
// The group takes the rest after a brace that never closes, so that no later brace starts the same search again.
const JSON_TEXT = /^ *```(?:jsonc?|json5)?\s*\{[\s\S]*?^ *```|^\{(?:[\s\S]*\}[ \t]*$|([\s\S]*))/gim;
const PHASES_DONE = 'phases-done';

export async function wake<T>(phase: Phase, { step, template, values, block, earlierBlock }: Wake<T>) {
  const { job, ladder, context, earlier } = phase;
  const { title, goal } = ladder.orchestrator;
  const stage = context.mode ? STAGE[context.mode] : 'Whether the product is live yet is not known.';
  const prompt = [
    fill('preamble', { title, goal, topic: context.topic, stage }),
    fill(template, values),
    ...(earlier ? [revision(earlier, earlierBlock)] : []),
  ].join('\n');
  // An answer is reused only until its files are written. The same prompt after that is a wish for new work.
  const hash = createHash('sha256').update(prompt).digest('hex').slice(0, 12);
  const key = `${job.get<number>(PHASES_DONE) ?? 0}-${step}-${hash}`;
  const { text } = await job.ask({
    key,
    step,
    prompt,
    handoff: step !== 'selection',
    check: (text) => read(text, block).problem,
  });
  const { body, note, data } = read(text, block);
  const fallback = earlier && !note ? "Revised at the reviewer's request." : '';
  const before = earlier?.note && earlier.note !== (note || fallback) ? earlier.note : '';
  return { body, note: [before, note || fallback].filter(Boolean).join('\n\n'), data };
}

export function phaseWritten(job: Job): void {
  job.set(PHASES_DONE, (job.get<number>(PHASES_DONE) ?? 0) + 1);
}

/** Files for a prompt, each fenced off as data. */
export function quote(sources: Source[]): string {
  const quoted = sources.map(({ path, text }) => `${path}:\n\n${fenced(clip(text, SOURCE_CHARS, path), 'markdown')}`);
  return quoted.join('\n\n') || 'None.';
}

export function frameworkList({ orchestrator }: Ladder): string {
  return orchestrator.frameworks.map(({ slug, title, answers }) => `- \`${slug}\`, ${title}: ${answers}`).join('\n');
}

const STAGE = {
  'pre-product': 'Nobody uses the product yet, so there is no usage data: expect hypotheses, and say how to test them.',
  live: 'The product is live: prefer what its users do and say to anything that can only be supposed.',
};

function revision({ body, rejection }: Gate, block: object | undefined): string {
  const current = block ? `${body}\n\n${fenced(JSON.stringify(block, null, 1), 'json')}` : body;
  const asked = [...(rejection?.asked ?? []).map(bullet), ...(rejection?.given ?? [])];
  return fill('revision', {
    current: fenced(current, 'markdown'),
    asked: asked.length ? fenced(asked.join('\n')) : 'No reason was given. Look again at the weakest claims.',
  });
}

function fill(template: string, values: Record<string, string>): string {
  const text = readFileSync(new URL(`../prompts/${template}.md`, import.meta.url), 'utf8');
  return text.replace(/\{\{(\w+)\}\}/g, (_, name: string) => values[name] ?? '');
}

function read<T>(
  answer: string,
  block: z.ZodType<T> | undefined,
): { body: string; note: string; data?: T; problem?: string } {
  const text = printable(answer).trim();
  if (!block) {
    const document = splitNote(/^(`{3,})(?:markdown|md)\n([\s\S]*)\n\1$/.exec(text)?.[2] ?? text);
    return {
      ...document,
      problem: document.body ? undefined : 'The answer holds no document. Give all of it, as Markdown.',
    };
  }
  const isBlock = (value: unknown) =>
    typeof value === 'object' && Object.keys(value ?? {}).some((key) => BLOCK_KEYS.includes(key));
  const value = lastJson(text, isBlock);
  const prose = splitNote(
    value ? text.replace(JSON_TEXT, (all, unclosed) => (unclosed === undefined ? '' : all)) : text,
  );
  if (value) {
    const { data, error } = block.safeParse(value);
    return { ...prose, data, problem: error && `In the JSON block, ${describeIssue(error)}` };
  }
  // Prose alone will do: the orchestrator's own questions and defaults then fill the page.
  const isBroken = !prose.body || /^```json/im.test(text);
  return { ...prose, problem: isBroken ? 'The answer has no JSON block of the form that was asked for.' : undefined };
}
