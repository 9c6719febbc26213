import { type Document, parseDocument, stringify } from 'yaml';
import { z } from 'zod';
import { LoopdError } from '../../protocol/errors.ts';
import { oneLine } from '../../protocol/text.ts';
import { finishesWithin } from '../../protocol/time-limit.ts';

export const FORMAT = 1;

/** Parses YAML from outside. Every scalar stays a string, so that `no` or `1.10` in an answer is what was typed. */
export function parseYaml<T>(text: string, schema: z.ZodType<T>, name: string, wayOut: string): T {
  const refuse = (cause: string) => new LoopdError(`${name} cannot be read: ${cause}. ${wayOut}`);
  let document: Document | undefined;
  // The parser compares each key with every other.
  finishesWithin(3000, () => {
    document = parseDocument(text, { schema: 'failsafe', logLevel: 'silent' });
  });
  if (!document) throw refuse('it is too large');
  const [error] = document.errors;
  if (error) throw refuse(oneLine(error.message.split('\n')[0] ?? '').replace(/:$/, ''));
  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    throw refuse(oneLine(String(error)));
  }
  if (!value || typeof value !== 'object' || Array.isArray(value)) throw refuse('it holds no "key: value" lines');
  refuseNewer((value as { format?: unknown }).format, name);
  const result = schema.safeParse(value);
  if (!result.success) throw refuse(describeIssue(result.error));
  return result.data;
}

export function refuseNewer(format: unknown, name: string): void {
  if (Number(format) > FORMAT) {
    throw new LoopdError(`${name} has format ${format}, which a newer loopd wrote. Update loopd to go on.`);
  }
}

export function describeIssue({ issues: [issue] }: z.ZodError): string {
  const message = issue?.message.replace(/^Invalid input: expected .*, received undefined$/, 'missing');
  return oneLine(`${issue?.path.join('.') || 'the top level'}: ${message}`);
}

export function toYaml(value: object): string {
  return stringify({ format: FORMAT, ...value }, { lineWidth: 0, aliasDuplicateObjects: false });
}

const isBlank = (value: unknown) => value == null || value === '' || value === 'null' || value === '~';

/** A key that may be absent, empty or null. */
export const optional = <T>(schema: z.ZodType<T>) =>
  z.preprocess((value) => (isBlank(value) ? undefined : value), schema.optional());

export const listOf = <T>(item: z.ZodType<T>) => optional(z.array(item)).transform((list) => list ?? []);

export const slug = z.string().regex(/^[a-z0-9][a-z0-9-]{0,59}$/, 'expected a name made of a-z, 0-9 and -');
