import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commandDoubt } from '../../audit/checks/tests/command-doubts.ts';
import { CAPTURES, captured, readTests } from '../support/captured-tests.ts';

const names = readdirSync(CAPTURES, { recursive: true }).flatMap((path) => /^(.+\/.+)\.txt$/.exec(path)?.[1] ?? []);
const IN_FILE = ['a.test.js > sums > old', 'a.test.js > sums > deep > twin'];

test.each(names.filter((name) => /\/(fails|subtests)/.test(name)))('%s names each failure', async (name) => {
  const { command, output, exitCode } = captured(name);
  const run = await readTests(output);
  expect(run.doubts).toEqual([]);
  expect(run.failed).toHaveLength(run.failedCount);
  expect(run.failed).toEqual(expect.arrayContaining([expect.stringMatching(/old$/i), expect.stringMatching(/twin/)]));
  expect([...run.failed, ...run.ranNames].join('\n')).not.toMatch(/later|project|\d ?ms|\(line|:\d|[\da-f]{16}/i);
  expect(await commandDoubt(command, async () => undefined, exitCode)).toBeUndefined();
  const elsewhere = output.replaceAll('/project', '/a copy').replaceAll('\n', '\r\n');
  expect(await readTests(elsewhere, { chunkBytes: 7, root: '/a copy' })).toEqual(run);
});

test.each([
  ['node-20/fails', IN_FILE, 5, 5],
  ['node-20/fails-spec', IN_FILE, 5, 5],
  ['node-new/fails', IN_FILE, 5, 5],
  ['jest/fails', IN_FILE, 5, 0],
  ['jest/fails-colour', IN_FILE, 5, 5],
  ['jest/fails-many-files', IN_FILE, 26, 0],
  ['vitest/fails', IN_FILE, 5, 0],
  ['vitest/fails-verbose', IN_FILE, 5, 5],
  ['vitest/fails-junit', IN_FILE, 5, 5],
  ['mocha/fails', ['sums > old', 'sums > deep > twin'], 6, 6],
  ['pytest/fails-verbose', ['test_a.py::test_old', 'test_a.py::TestDeep::test_twin[a - b]'], 5, 5],
  ['go/fails-verbose', ['TestOld', 'TestDeep', 'TestDeep/twin#01'].map((name) => `example.com/m/a > ${name}`), 6, 6],
  ['cargo/fails', ['m src/lib.rs > sums::old', 'm src/lib.rs > sums::twin', 'Doc-tests m > src/lib.rs - f'], 5, 5],
])('%s has these failures, so many tests and so many names', async (name, failed, ran, listed) => {
  const run = await readTests(captured(name).output);
  expect([run.failed, run.ran, run.ranNames.length]).toEqual([failed, ran, listed]);
});

const hiding = /load-error|crash|stray|bail|threshold|unnamed|(mocha|vitest)\/hook/;

test.each(names.filter((name) => hiding.test(name)))('%s is never taken for a whole list of failures', async (name) => {
  const { command, output, exitCode } = captured(name);
  const run = await readTests(output);
  const doubt = run ? (run.doubts[0] ?? (await commandDoubt(command, async () => undefined, exitCode))) : 'no totals';
  expect(doubt).toMatch(
    /no totals|outside (a|any) test|does not load|crashed|stops at a failure|coverage|does not name/,
  );
});

test.each(['jest/fails', 'vitest/fails', 'mocha/fails', 'pytest/fails', 'go/fails', 'cargo/fails', 'node-new/fails'])(
  '%s is read behind the prefix of a workspace',
  async (name) => {
    const { output } = captured(name);
    const plain = await readTests(output);
    const prefixed = await readTests(output.replace(/^/gm, '@app/a:test: '));
    expect(prefixed.failed).toEqual(plain.failed.map((each) => `@app/a:test: ${each}`));
    expect(prefixed.doubts).toEqual([]);
  },
);

test('a flood neither hides the tests after it nor passes for having been read', async () => {
  const { output } = captured('jest/fails');
  const chatter = await readTests('a line that some test logs\n'.repeat(400_000) + output);
  expect([chatter.failed, chatter.doubts]).toEqual([IN_FILE, []]);
  const endless = await readTests(output + 'FAIL\n'.repeat(700_000));
  expect(endless.doubts).toEqual(['the output is too long to be read to its end']);
});

test('a package that fails without a failing test is not covered by the failures of another', async () => {
  const run = await readTests(`${captured('workspaces/fails-pnpm').output}d test: error TS2322\nd test: Failed\n`);
  expect(run.doubts).toEqual([expect.stringContaining('a package of the workspace failed')]);
});

test.each([
  ['<testsuite><testcase name="a"><failure/></testcase>', 'cut short'],
  ['<testsuite failures="2"><testcase name="a"><failure/></testcase></testsuite>', 'counts more failures'],
  ['<testsuite name="s"><error message="no db"/></testsuite>', 's failed outside a test'],
])('the report %s is doubted', async (xml, doubt) => {
  expect((await readTests(xml)).doubts).toEqual([expect.stringContaining(doubt)]);
});

const scripts = (all) => ({ 'package.json': JSON.stringify({ scripts: all }) });

test.each([
  ['jest && eslint .', {}, '`eslint .` follows'],
  ['pytest; false', {}, '`false` follows'],
  ['pytest\nruff check', {}, '`ruff check` follows'],
  ['npm test && npm run lint', scripts({ test: 'jest', lint: 'eslint' }), '`npm run lint` follows'],
  ['npm test', scripts({ test: 'npm run unit && tsc', unit: 'vitest run' }), '`tsc` follows'],
  ['npm test', scripts({ test: 'jest', posttest: 'eslint .' }), '`posttest` follows'],
  ['npm test', scripts({ test: 'run-s unit lint', unit: 'jest', lint: 'eslint' }), '`lint` follows'],
  ['npm test', scripts({ test: 'node run.js && eslint' }), '`eslint` follows'],
  ['make check', { Makefile: 'check: test lint\ntest:\n\t@go test ./...\nlint:\n\tgo vet\n' }, '`lint` follows'],
  ['./ci.sh', { 'ci.sh': 'pytest\nmypy .\n' }, '`mypy .` follows'],
  [`bash -c 'pytest && mypy'`, {}, '`mypy` follows'],
  ['for d in a b; do pytest $d; done', {}, 'the loop'],
  ['npm test', scripts({ test: 'go test ./... | tail -3' }), 'only a part'],
  ['go test ./... | grep FAIL', {}, 'only a part'],
  ['mocha', { '.mocharc.yml': 'bail: true' }, 'drop bail'],
  ['cargo test | tail', {}, 'add --no-fail-fast'],
  ['turbo run test', {}, 'add --continue'],
  ['./gradlew test', {}, 'add --continue'],
  ['pip install pytest && cd api && python -m pytest -q | tail -5 || exit 1', {}, undefined],
  [
    'npm run build && npm test && echo done',
    scripts({ build: 'tsc && cp a b', test: 'rm -rf test/tmp; jest' }),
    undefined,
  ],
  ['test -f a && make test', { Makefile: 'test:\n\tgo vet\n\tgo test ./...\n' }, undefined],
  ['mvn -q test', {}, undefined],
])('what `%s` may hide: %j', async (command, files, doubt) => {
  expect(await commandDoubt(command, async (path) => files[path], 1)).toEqual(doubt && expect.stringContaining(doubt));
});
