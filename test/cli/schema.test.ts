import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { editorSchema } from '../../cli/editor-schema.ts';
import { parseConfigFile } from '../../protocol/config/parse.ts';
import { launch } from '../support/pairing.ts';

const schema = editorSchema();
const editorAccepts = new Ajv({ strict: false, validateFormats: false }).compile(schema);

function loopdAccepts(text) {
  try {
    return Boolean(parseConfigFile('loopd.yaml', text));
  } catch {
    return false;
  }
}

test('the command prints the schema', async () => {
  const { stdout } = await launch(['schema'], { env: {} }).done;
  expect(JSON.parse(stdout)).toEqual(schema);
});

const template = readFileSync(new URL('../../bootstrap/templates/config.yaml', import.meta.url), 'utf8');

test.each([
  [template, true],
  [template.replace(/^# (?=[a-z ])/gm, ''), true],
  ['limits:\n  # dispatches: 5', true],
  ['architect: {agent: Claude, command: [sleep, 5], env: {DEBUG: true, GONE: }}', true],
  ['limits: {run_time: 1h 30m}', true],
  ['limits: {run_time: 90}', false],
  ['limits: {run_time: soon}', false],
  ['backoff: [0s]', false],
  ['limit: {}', false],
  ['executor: {agent: cluade}', false],
  ['research: {schedule: [{cron: "* * * * *", kind: ask}]}', false],
])('case %#: an editor and loopd give the same verdict', (text, valid) => {
  expect([editorAccepts(parse(text)), loopdAccepts(text)]).toEqual([valid, valid]);
});

test('they agree on every key, whatever its value', () => {
  const pathsOf = (node, path) => [
    path,
    ...Object.entries(node.properties ?? {}).flatMap(([key, inner]) => pathsOf(inner, [...path, key])),
  ];
  const scalars = [
    null,
    true,
    0,
    1,
    -1,
    0.5,
    7.5,
    '',
    'x',
    '5m',
    '1.5H',
    '0ms',
    '5 days',
    'CODEX',
    'fresh',
    'dispatch',
  ];
  // The one difference: loopd passes over an unknown key with nothing after it, and an editor points it out.
  const filled = scalars.filter((scalar) => scalar !== null);
  const value = fc.oneof(
    fc.constantFrom(...scalars),
    fc.array(fc.constantFrom(...scalars), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom('url', 'model', 'A'), fc.constantFrom(...filled, 'http://localhost/v1', ['a'])),
  );
  const agree = (path, leaf) => {
    const config = path.reduceRight((inner, key) => ({ [key]: inner }), leaf);
    expect(editorAccepts(config)).toBe(loopdAccepts(JSON.stringify(config)));
  };
  fc.assert(fc.property(fc.constantFrom(...pathsOf(schema, [])), value, agree), { seed: 8, numRuns: 600 });
});
