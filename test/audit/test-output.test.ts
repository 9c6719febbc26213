import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { findNoTests } from '../../audit/test-output/no-tests.ts';
import { ReportStream, someTestRan } from '../../audit/test-output/stream.ts';

const FIXTURES = fileURLToPath(new URL('../fixtures/runner-output', import.meta.url));

function captured(name) {
  const [command, , ...output] = readFileSync(join(FIXTURES, `${name}.txt`), 'utf8').split('\n');
  return { command: command.slice(2), output: output.join('\n') };
}

async function judge({ command, output, files = {} }, chunkBytes = 65_536) {
  const reports = new Map();
  const stream = new ReportStream(reports);
  const bytes = Buffer.from(output);
  for (let at = 0; at < bytes.length; at += chunkBytes) stream.write(bytes.subarray(at, at + chunkBytes));
  stream.end();
  const noTests = await findNoTests(command, reports, async (path) => files[path]);
  if (noTests) return noTests.allowed ? 'allowed' : 'none';
  return someTestRan(reports) ? 'ran' : 'no objection';
}

/** The first pattern that matches a capture's name says what it must come to. */
const EXPECTED = [
  // Node counts a file without tests as a test, and plain `go test` does not tell of skips.
  [/^node.*blank-file/, 'no objection'],
  [/^go\/skipped(-cover)?$/, 'ran'],
  [/list|build-only|prints-dot|cargo\/benchmark/, 'no objection'],
  [/allowed|vitest\/unchanged/, 'allowed'],
  [/passes|prints|one-empty|doc-tests-only|expected-failure|benchmark|beside/, 'ran'],
  [/no-file|no-test|skipped|filtered|empty|blank-file|unchanged/, 'none'],
];
const FILES = {
  'vitest/allowed-blank-file': { 'vitest.config.js': 'export default { test: { passWithNoTests: true } }' },
};
const names = readdirSync(FIXTURES, { recursive: true }).flatMap((path) => /^(.+\/.+)\.txt$/.exec(path)?.[1] ?? []);

test.each(names)('the real output %s is read rightly, in any chunks and with CRLF', async (name) => {
  const [, expected] = EXPECTED.find(([pattern]) => pattern.test(name));
  const run = { ...captured(name), files: FILES[name] };
  expect(await judge(run)).toBe(expected);
  expect(await judge({ ...run, output: run.output.replaceAll('\n', '\r\n').trimEnd() }, 7)).toBe(expected);
});

const scripts = (all) => ({ 'package.json': JSON.stringify({ scripts: all }) });

test.each([
  ['jest/skipped', 'npm test', scripts({ test: 'jest --passWithNoTests' }), 'allowed'],
  ['jest/skipped', 'npm test', scripts({ test: 'jest', other: 'jest --passWithNoTests' }), 'none'],
  ['jest/skipped', 'jest --passWithNoTests=false', {}, 'none'],
  ['jest/skipped', 'jest', { 'package.json': '{"jest": {"passWithNoTests": true}}' }, 'allowed'],
  ['jest/skipped', 'jest', { 'jest.config.js': '// passWithNoTests: true' }, 'none'],
  ['jest/no-file', 'npm test || true', {}, 'allowed'],
  ['mocha/blank-file', 'mocha --no-fail-zero', {}, 'allowed'],
  ['node-20/no-file', 'rm -r test-output || true; node --test', {}, 'none'],
  ['node-20/no-file', 'node --test --passWithNoTests', {}, 'none'],
  ['pytest/no-file', 'pytest; echo done', {}, 'none'],
  ['pytest/no-file', 'pytest --maxfail=5; echo done', {}, 'none'],
  ['pytest/no-file', 'pytest; code=$?; [ "$code" -eq 0 ] || [ "$code" -eq 5 ]', {}, 'allowed'],
  ['pytest/no-file', 'pytest; case $? in 0|5) ;; *) false;; esac', {}, 'allowed'],
  ['pytest/no-file', 'make test', { Makefile: 'test:\n\tpytest || test $$? -eq 5\n' }, 'allowed'],
  ['pytest/no-file', 'pytest', { 'conftest.py': 'if exitstatus == 5:\n  session.exitstatus = 0' }, 'allowed'],
  ['go/build-only', 'make build', { Makefile: "build:\n\tgo test -run='^$$' ./...\n" }, 'no objection'],
  ['go/build-only', "go test -run '^$' ./... && go test -run Nothing ./...", {}, 'none'],
  ['go/filtered', 'go test -count=1 -cover ./...', {}, 'none'],
  ['cargo/no-test', 'cargo test --no-run && cargo test', {}, 'none'],
  ['cargo/no-test', 'cargo test | tail -3', {}, 'none'],
  ['cargo/no-test', 'cargo test | tail -3 | grep ok', {}, 'no objection'],
  ['cargo/no-test', 'cargo test >log 2>&1 && tail -3 log', {}, 'no objection'],
  ['cargo/no-test', "bash -c 'cargo test | tail -3'", {}, 'no objection'],
  ['pytest/no-file', 'pytest --setup-plan', {}, 'no objection'],
  ['cargo/no-test', 'make test', { Makefile: 'test:\n\tcargo test 2>&1 | tail -3\n' }, 'no objection'],
])('%s from `%s` with %j: %s', async (name, command, files, expected) => {
  expect(await judge({ output: captured(name).output, command, files })).toBe(expected);
});

test.each([
  ['lint: 0 errors, 2 warnings in 1.20s', 'no objection'],
  ['12 converted, 1 skipped in 0.31s', 'no objection'],
  ['3 warnings in 0.5s', 'no objection'],
  ['0 failing', 'no objection'],
  ['ss     [100%]', 'none'],
  ['ss     [ 50%]\ns.     [100%]', 'ran'],
])('the output %j: %s', async (output, expected) => {
  expect(await judge({ command: 'make', output })).toBe(expected);
});

test('one runner that may be empty does not excuse another', async () => {
  const output = captured('jest/allowed').output + captured('node-20/no-file').output;
  expect(await judge({ command: 'jest --passWithNoTests && node --test', output })).toBe('none');
});

test('a report counts wherever it stands among long and many lines', async () => {
  const noise = `${'ok test '.repeat(200_000)}\n${'a test line\n'.repeat(5000)}`;
  const [empty, full] = [captured('go/no-file').output, captured('go/passes-here').output];
  expect(await judge({ command: 'make', output: noise + empty + noise })).toBe('none');
  expect(await judge({ command: 'make', output: noise + full + noise + empty })).toBe('ran');
});
