import { z } from 'zod';
import { parseDuration } from '../duration.ts';
import { parseSize } from '../size.ts';

const DURATION = 'a duration with a unit (ms, s, m or h), such as 90s or 15m';

/** Milliseconds, written with a unit. */
export const duration = z.string({ error: `expected ${DURATION}` }).transform((text, context) => {
  const ms = parseDuration(text);
  if (ms !== undefined && ms > 0) return ms;
  context.issues.push({
    code: 'custom',
    message: ms === 0 ? 'expected a duration above zero, such as 1s' : `expected ${DURATION}`,
    input: text,
  });
  return z.NEVER;
});

const SIZE = 'a size with a unit (KB, MB or GB), such as 10MB';

/** Bytes, written with a unit. */
export const size = z.string({ error: `expected ${SIZE}` }).transform((text, context) => {
  const bytes = parseSize(text);
  if (bytes) return bytes;
  context.issues.push({ code: 'custom', message: `expected ${SIZE}`, input: text });
  return z.NEVER;
});

export const count = z.int({ error: 'expected a whole number of 1 or more' }).min(1);

/** An argument as YAML may type it: `[sleep, 5]` holds a number. */
export const word = z.union([z.string(), z.number(), z.boolean()], { error: 'expected text' }).transform(String);

export const commandLine = z
  .array(word, { error: 'expected a list of the program and its arguments, such as [prog, arg]' })
  .min(1);
