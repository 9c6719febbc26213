import { z } from 'zod';
import { configSchema } from '../protocol/config/schema.ts';
import { duration, size } from '../protocol/config/values.ts';

type Schema = z.core.JSONSchema.BaseSchema;

const DURATION = '^(?=.*[1-9])\\s*(\\d+(\\.\\d+)?\\s*([mM][sS]|[sSmMhH])\\s*)+$';
const SIZE = '^(?=.*[1-9])\\s*\\d+(\\.\\d+)?\\s*([kKmMgGtT]([iI]?[bB])?|[bB])\\s*$';

/** The config's JSON Schema, with the rules that loopd applies in code, so that an editor agrees with it. */
export function editorSchema(): Schema {
  const schema = z.toJSONSchema(configSchema, {
    io: 'input',
    target: 'draft-7',
    override({ zodSchema, jsonSchema }) {
      if (zodSchema === duration.in) jsonSchema.pattern = DURATION;
      if (zodSchema === size.in) jsonSchema.pattern = SIZE;
      if (jsonSchema.format === 'uri') jsonSchema.pattern = '^[hH][tT][tT][pP][sS]?://';
    },
  });
  return { title: 'loopd config', ...lenient(schema) };
}

/** A key with nothing after it is unset, and an agent, a context or an effort may be in any letter case. */
function lenient(schema: Schema, key = ''): Schema {
  const { properties, additionalProperties, required = [] } = schema;
  const result = { ...schema };
  if (properties) {
    const each = Object.entries(properties).map(([name, inner]) => [
      name,
      required.includes(name) ? inner : lenient(inner as Schema, name),
    ]);
    result.properties = Object.fromEntries(each);
  }
  if (typeof additionalProperties === 'object') result.additionalProperties = lenient(additionalProperties);
  if (schema.enum && ['agent', 'context', 'effort'].includes(key)) {
    const { type, enum: names, ...rest } = result;
    const anyCase = names?.join('|').replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
    return { ...rest, anyOf: [{ enum: names }, { type, pattern: `^(${anyCase})$` }, { type: 'null' }] };
  }
  if (schema.anyOf) return { ...result, anyOf: [...schema.anyOf, { type: 'null' }] };
  return { ...result, type: [schema.type, 'null'].flat() as unknown as Schema['type'] };
}
