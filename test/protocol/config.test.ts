import { expect, test } from 'vitest';
import { parseConfigFile } from '../../protocol/config/parse.ts';
import { mergeSettings, resolveConfig } from '../../protocol/config/resolve.ts';
import { parseControl, parseTyped } from '../../protocol/control.ts';

const resolve = (texts, flags = {}) =>
  resolveConfig(
    mergeSettings(
      texts.map((text) => parseConfigFile('c.yaml', text).values),
      flags,
    ),
    'claude',
    [],
  );

test('the defaults bound a run', () => {
  const config = resolve(['limits:\n# all commented out\n']);
  expect(config.limits).toMatchObject({ dispatches: 100, turns: 500, run_time: 12 * 3_600_000, misses: 6 });
  expect(config.backoff).toEqual([30, 60, 120, 300, 600, 1800].map((seconds) => seconds * 1000));
  expect([config.architect.context, config.executor.context]).toEqual(['resume', 'fresh']);
});

test("flags override the notebook, which overrides the project, and one CLI's model does not reach another", () => {
  const project =
    'architect: {agent: codex, model: m}\nexecutor: {agent: claude, model: opus}\nlimits: {misses: 2, dispatches: 3}';
  const config = resolve([project, 'limits: {dispatches: 4}'], { executor: 'codex' });
  expect(config.limits).toMatchObject({ misses: 2, dispatches: 4, turns: 20 });
  expect([config.executor.agent, config.executor.model]).toEqual(['codex', undefined]);
  expect(config.researcher).toMatchObject({ agent: 'codex', model: 'm', context: 'fresh' });
});

test.each([
  ['\nlimts: {}', 'c.yaml, line 2: limts: unknown key. Did you mean "limits"?'],
  ['limits:\n  misses: 1\n  dispatchs: 3', 'line 3: limits.dispatchs: unknown key. Did you mean "dispatches"?'],
  ['limits:\ncost_usd: 3', 'line 2: cost_usd: unknown key here. Did you mean "limits.cost_usd"?'],
  ['executor:\n  agent: codx', 'line 2: executor.agent: expected one of claude, codex'],
  ['limits:\n  run_time: 12', 'line 2: limits.run_time: expected a duration with a unit'],
  ['backoff:\n  - 1s\n  - soon', 'line 3: backoff.1: expected a duration'],
  ['limits: {dispatches: 0}', 'line 1: limits.dispatches: expected a whole number of 1 or more; found 0'],
  ['notify: send it', 'line 1: notify: expected a list of the program'],
  ['final_audit: no', 'expected true or false; found "no"'],
  ['a: 1\na: 2', 'line 2: this is not valid YAML'],
  ['limits:\n\tmisses: 1', 'line 2: this is not valid YAML'],
  ['limits:\n  misses:\u00a01\n  turns: 2', 'line 2: this has a no-break space'],
  ['limits:\n\u00a0\u00a0misses: 1', 'line 2: this has a no-break space'],
  ['```yaml\nfinal_audit: true\n```', 'line 1: this is a Markdown fence'],
  ['- a', 'line 1: expected indented "key: value" lines'],
])('%j is refused', (text, message) => {
  expect(() => parseConfigFile('c.yaml', text)).toThrow(message);
});

test.each([
  ['# RUN\n\n  pause  \nSTOP', { word: 'PAUSE' }],
  ['Kill # now', { word: 'STOP' }],
  ['"unpause" ', { word: 'RUN' }],
  ['resume: use B', { word: 'RUN', note: 'use B' }],
  ['stpo', { word: 'PAUSE', unknown: 'stpo' }],
  ['constructor', { word: 'PAUSE', unknown: 'constructor' }],
  ['\n# nothing\n', undefined],
])('control.txt with %j', (text, expected) => {
  expect(parseControl(text)).toEqual(expected);
});

test.each([
  ['HALT', { kind: 'control', word: 'PAUSE' }],
  ['go with the second option', { kind: 'note', note: 'go with the second option' }],
  ['stop using lodash', { kind: 'unsure', word: 'STOP', note: 'stop using lodash' }],
  ['stopwatch is broken', { kind: 'note', note: 'stopwatch is broken' }],
])('the typed line %j', (line, expected) => {
  expect(parseTyped(line)).toEqual(expected);
});

test.each([
  ['10MB', 10 * 1024 ** 2],
  ['1.5 gb', 1.5 * 1024 ** 3],
  ['500KiB', 500 * 1024],
  ['10', 'expected a size with a unit'],
  ['0MB', 'expected a size with a unit'],
  ['10,5MB', 'expected a size with a unit'],
])('limits.file_size: %s', (written, expected) => {
  const read = () =>
    mergeSettings([parseConfigFile('f', `limits:\n  file_size: ${written}\n`).values]).limits.file_size;
  if (typeof expected === 'number') expect(read()).toBe(expected);
  else expect(read).toThrow(expected);
});
