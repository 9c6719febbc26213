import { randomUUID } from 'node:crypto';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runChecks } from '../../../audit/checks/run.ts';
import { startOwner } from '../../../dist/processes/owner.js';
import { describeTests } from '../../../protocol/checks.ts';
import { captured } from '../../support/captured-tests.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';

const suite = (...lines) => `const { test } = require('node:test');\n${lines.join('\n')}\n`;
const passes = (name) => `test('${name}', () => {});`;
const fails = (name) => `test('${name}', () => { throw new Error('wrong'); });`;
const START = { 'a.test.js': suite(passes('adds'), fails('old'), passes('divides')) };

/** Runs a `no-new-failures:` before any work, and gives a function that runs it again after some files are written. */
async function afterBaseline(command, files = START, options = {}) {
  const [cwd, notebook] = [scratch(), scratch()];
  const owner = startOwner(randomUUID().replaceAll('-', ''));
  onTestFinished(() => owner.close());
  const folder = join(notebook, 'test-names');
  let previous = [];
  const run = async (baseline, { allowsKnownFailures = true, ...more } = {}) => {
    previous = await runChecks(owner, {
      checks: [{ command, final: false, criterion: '', allowsKnownFailures }],
      cwd,
      env: { PATH: process.env.PATH },
      timeoutMs: 60_000,
      outputDir: join(notebook, 'turns'),
      signal: new AbortController().signal,
      previous,
      treeUnchanged: false,
      testHistory: { folder, baseline },
      ...more,
    });
    return previous[0];
  };
  writeFiles(cwd, files);
  const first = await run(null, options);
  const again = (written = {}, more = {}) => {
    writeFiles(cwd, written);
    return run([first], { ...options, ...more });
  };
  return { first, again, cwd, folder };
}

test.each(['node --test', 'node --test --test-reporter=spec | tail -3', 'node --test --test-reporter=junit'])(
  '`%s` lets an old failure through, also in a copy, and no new one',
  async (command) => {
    const { first, again, cwd } = await afterBaseline(command);
    expect(first).toMatchObject({ passed: true, exitCode: 1, tests: { known: 1, ran: 3, newFailures: [] } });
    const copy = scratch();
    cpSync(cwd, copy, { recursive: true });
    const moved = await again({}, { cwd: copy });
    expect([moved.passed, moved.tests.missingCount]).toEqual([true, undefined]);
    const swapped = await again({ 'a.test.js': suite('', fails('adds'), passes('old'), passes('divides')) });
    expect(swapped).toMatchObject({ passed: false, tests: { newFailures: [expect.stringMatching(/> adds$/)] } });
    expect(swapped.tests.sinceLastRun.passing).toEqual([expect.stringMatching(/> old$/)]);
  },
);

test('a test does not hide behind another of its name', async () => {
  const { again } = await afterBaseline('node --test', { ...START, 'b.test.js': suite(passes('old')) });
  const twice = await again({ 'a.test.js': suite(passes('adds'), fails('old'), fails('old'), passes('divides')) });
  expect(twice).toMatchObject({ passed: false, tests: { newFailures: ['a.test.js > old'] } });
  const moved = await again({ 'a.test.js': suite(passes('old')), 'b.test.js': suite(fails('old')) });
  expect(moved).toMatchObject({ passed: false, tests: { newFailures: ['b.test.js > old'] } });
});

test('missing and skipped tests are named, and losing all fails with exit 0', async () => {
  const { again, folder } = await afterBaseline('node --test');
  const fewer = await again({ 'a.test.js': suite(fails('old'), "test.skip('divides', () => {});") });
  expect(fewer).toMatchObject({ passed: true, tests: { missing: ['adds', 'divides'], missingCount: 2 } });
  for (const text of ['', suite(passes('another'))]) {
    const none = await again({ 'a.test.js': text });
    expect(none).toMatchObject({ passed: false, exitCode: 0, tests: { objection: expect.stringMatching(/^none of/) } });
  }
  expect(readdirSync(folder)).toHaveLength(3);
});

const LEAVES = "test('leaves', () => new Promise(() => setTimeout(() => process.exit(1), 300)));";

test.each([
  ['a load error', 'node --test', { 'a.test.js': suite("require('./absent');") }, 'a.test.js failed outside a test'],
  ['a load error with exit 0', 'node --test; true', { 'b.test.js': '(' }, 'b.test.js failed outside a test'],
  [
    'a file that dies after its old failure',
    'node --test',
    { 'a.test.js': suite(passes('adds'), fails('old'), LEAVES, passes('divides')) },
    '"divides" is still in its file',
  ],
  ['a later command', 'node --test; test ! -f broken', { broken: '' }, 'follows the tests'],
  ['an earlier command', 'test ! -f broken && node --test', { broken: '' }, 'without a report'],
  ['a kill', 'node --test; test ! -f broken || kill -9 $$', { broken: '' }, 'killed'],
  ['silence', 'test -f broken || node --test', { broken: '' }, 'none of the tests'],
])('%s fails the check, with the reason', async (_, command, files, reason) => {
  const { first, again } = await afterBaseline(command);
  expect(first.passed).toBe(true);
  expect(await again(files)).toMatchObject({ passed: false, tests: { objection: expect.stringContaining(reason) } });
});

test('a file that did not load before any work is a known failure, with a warning, and hides no other', async () => {
  const files = { 'a.test.js': suite(passes('adds')), 'b.test.js': suite(passes('more')), 'old.test.js': '(' };
  const { first, again } = await afterBaseline('node --test', files);
  expect(first).toMatchObject({ passed: true, tests: { blindSpots: [expect.stringContaining('old.test.js failed')] } });
  expect(describeTests(first.tests)).toContain('warning: as before any work, old.test.js');
  expect((await again()).passed).toBe(true);
  expect((await again({ 'c.test.js': '(' })).passed).toBe(false);
  expect((await again({ 'c.test.js': suite(fails('fresh')) })).passed).toBe(false);
  expect((await afterBaseline('node --test', { 'old.test.js': '(' })).first.passed).toBe(false);
});

test.each([
  ['cargo/bail', true],
  ['go/load-error', true],
  ['jest/load-error', true],
  ['vitest/load-error', true],
  ['pytest/load-error-continued', true],
  ['pytest/load-error', false],
  ['pytest/bail', false],
  ['cargo/load-error', false],
  ['cargo/crash', false],
])('the output %s, the same as before any work, passes with a warning: %s', async (name, passed) => {
  const { output, exitCode } = captured(name);
  const { again } = await afterBaseline(`cat output; exit ${exitCode}`, { output });
  const result = await again();
  expect([result.passed, result.passed && result.tests.blindSpotCount > 0]).toEqual([passed, passed]);
});

test('a renamed test is only a flag where cargo stops, and pytest is told how to go on', async () => {
  const { output } = captured('cargo/bail');
  const { again } = await afterBaseline('cat output; exit 101', { output });
  const renamed = await again({ output: output.replace('sums::adds', 'sums::sums') });
  expect(renamed).toMatchObject({ passed: true, tests: { missing: [expect.stringContaining('sums::adds')] } });
  const { first } = await afterBaseline('cat output; exit 2', { output: captured('pytest/load-error').output });
  expect(first.tests.objection).toContain('--continue-on-collection-errors');
});

test('a new failure runs once more, and a skipped pass does not outlast its keyword', async () => {
  const { again } = await afterBaseline('node --test');
  const once =
    "test('shaky', () => { const fs = require('fs'); if (!fs.existsSync('seen')) throw fs.writeFileSync('seen', '') ?? 1; });";
  expect(await again({ 'b.test.js': suite(once) })).toMatchObject({ passed: true, flaky: true });
  expect(await again({}, { treeUnchanged: true })).toMatchObject({ passed: true, skipped: true, tests: { known: 1 } });
  const strict = await again({}, { treeUnchanged: true, allowsKnownFailures: false });
  expect(strict).toMatchObject({ passed: false, skipped: false });
});

const report = (...failing) =>
  `<testsuite name="Sums">${['adds', 'old'].map((name) => `<testcase name="${name}">${failing.includes(name) ? '<failure/>' : ''}</testcase>`).join('')}</testsuite>`;

test.each([
  ['node write.js out/mine.xml', 'out/mine.xml'],
  ['cd api && node ../write.js --out=mine.xml', 'mine.xml'],
  ['node write.js', 'services/api/target/surefire-reports/TEST-Sums.xml'],
  ['node write.js', 'app/build/test-results/test/TEST-Sums.xml'],
  ['node write.js', '$LOOPD_ARTIFACTS/deep/any.xml'],
])('`%s` is judged by the report %s, and never by a stale one', async (command, path) => {
  const artifacts = scratch();
  const writes = (xml) =>
    `const fs = require('fs'), path = ${JSON.stringify(path.replace('$LOOPD_ARTIFACTS', artifacts))};
    fs.mkdirSync(require('path').dirname(path), { recursive: true });
    fs.writeFileSync(path, ${JSON.stringify(xml)});
    process.exit(1);`;
  const files = { 'write.js': writes(report('old')), 'api/keep': '', 'junit.xml': report('adds') };
  const { first, again } = await afterBaseline(command, files, { configuredEnv: { LOOPD_ARTIFACTS: artifacts } });
  expect(first).toMatchObject({ passed: true, tests: { known: 1 } });
  expect((await again()).passed).toBe(true);
  const stale = await again({ 'write.js': 'process.exit(1)' });
  expect(stale).toMatchObject({ passed: false, tests: { objection: expect.stringContaining('without a report') } });
  expect((await again({ 'write.js': writes(report('adds')) })).tests.newFailures).toEqual(['Sums > adds']);
});

test('a report of other tests does not hide a failure that the runner prints', async () => {
  const files = { ...START, 'saved.txt': report('adds', 'old') };
  const { first, again } = await afterBaseline('cp saved.txt junit.xml; node --test', files);
  expect(first.passed).toBe(true);
  const result = await again({ 'b.test.js': suite(fails('fresh')) });
  expect(result).toMatchObject({ passed: false, tests: { newFailures: ['b.test.js > fresh'] } });
});

test('20,000 tests leave a small result, though their output is larger than what is kept of it', async () => {
  const printed = (isFailing) => {
    const verdicts = Array.from({ length: 20_000 }, (_, n) => (isFailing(n) ? 'not ok' : 'ok'));
    const lines = verdicts.map(
      (verdict, n) => `# Subtest: case ${n}\n${verdict} ${n + 1} - case ${n}\n# ${'x'.repeat(500)}\n`,
    );
    return { tap: `TAP version 13\n${lines.join('')}# duration_ms 1\n` };
  };
  const { first, again } = await afterBaseline(
    'cat tap; exit 1',
    printed((n) => n % 6 === 0),
  );
  expect(first).toMatchObject({ passed: true, tests: { ran: 20_000, known: 3334 } });
  const worse = await again(printed((n) => n % 6 === 0 || n % 600 === 1));
  expect(worse).toMatchObject({ passed: false, tests: { newFailureCount: 34 } });
  expect(JSON.stringify(worse.tests).length).toBeLessThan(1000);
});
