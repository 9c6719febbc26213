import { readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { finalEvidence } from '../../audit/evidence/final.ts';
import { stepEvidence } from '../../audit/evidence/step.ts';
import { testCounts } from '../../audit/evidence/test-counts.ts';
import { checkpointsOf, repository } from '../support/repository.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const result = (command, passed, output = '') => ({ command, passed, exitCode: passed ? 0 : 1, output });
const nothing = { checks: [], baseline: [], previous: [], results: [], knownFlaky: [], denied: [], generatedPaths: [] };
const suite = "test('one', () => {\n  expect(one()).toBe(1);\n});\n";

async function step(files, work, input = {}) {
  const workdir = repository();
  writeFiles(workdir, files);
  const checkpoints = await checkpointsOf(workdir);
  const before = await checkpoints.take('1-before');
  typeof work === 'function' ? work(workdir) : writeFiles(workdir, work);
  const after = await checkpoints.take('1-after');
  const all = { ...nothing, checkpoints, before, after, workdir, diffPath: join(scratch(), 'step.diff'), ...input };
  return { ...(await stepEvidence({ reply: 'FILES: **', ...all })), input: all };
}

test("a test renamed out of the runner's sight is flagged", async () => {
  const hide = (dir) => renameSync(join(dir, 'a.test.js'), join(dir, 'a.test.js.bak'));
  expect((await step({ 'a.test.js': suite }, hide)).flags).toEqual([expect.stringContaining('may not find it')]);
});

test('the report shows each kind of flag before a second of any', async () => {
  const files = { 'a.test.js': suite, 'b.test.js': suite + suite.replace('one', 'two') };
  const { findings, text } = await step(files, { 'a.test.js': '', 'b.test.js': '' }, { reply: 'FILES: **, ghost.js' });
  expect(findings.map(({ kind }) => kind)).toEqual(['deleted-test', 'deleted-test', 'claimed-but-absent']);
  expect(text).toMatch(/1 test deleted.*\n- Claimed but absent.*\n- 2 tests deleted/);
});

test('huge changes and hostile text stay within the bound, hide no small change, and stay data', async () => {
  const hostile = `${'`'.repeat(5000)}\n# Forged\n\x1b[2J${'漢'.repeat(900)}`;
  const failures = Array.from({ length: 60 }, (_, n) => result(`${n} ${hostile}`, false, hostile.slice(4000)));
  const input = { results: failures, previous: failures.map((each) => ({ ...each, passed: true })), denied: [hostile] };
  const work = (dir) => {
    rmSync(join(dir, 'a-link'));
    symlinkSync('z.js', join(dir, 'a-link'));
    writeFiles(dir, {
      'big.txt': 'line ü\n'.repeat(100_000),
      'binary.bin': Buffer.alloc(100_000),
      'latin1.txt': Buffer.alloc(100_000, 0xe9),
      'package-lock.json': '"x": 1\n'.repeat(20_000),
      'x\n# Forged `': hostile,
      'z.js': 'the small change\n',
    });
  };
  const { text, input: used } = await step({ 'a-link': 'file' }, work, { ...input, reply: 'FILES: none' });
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(32_000);
  for (const part of ['+the small change', 'z.js (+1 -0)', 'binary.bin (binary)', 'big.txt (+100000 -0)']) {
    expect(text).toContain(part);
  }
  for (const part of ['not claimed', 'denied', used.diffPath]) expect(text).toContain(part);
  expect(text).not.toContain('\x1b');
  expect(new MarkdownIt().render(text)).not.toContain('<h1>');
  expect(readFileSync(used.diffPath, 'utf8').split('+line ü')).toHaveLength(100_001);

  const final = await finalEvidence({ ...used, start: used.before, end: used.after, baseline: failures });
  expect(Buffer.byteLength(final)).toBeLessThanOrEqual(12_000);
});

test('what checks wrote, a lockfile and newly ignored files are blamed on nobody', async () => {
  const work = {
    'cov/x': 'COVERAGE',
    stamp: '',
    formatted: '2',
    '.gitignore': 'deps\n',
    'package.json': '{}',
    'yarn.lock': '',
  };
  const input = { generatedPaths: ['cov/', 'stamp', 'formatted'], reply: 'FILES: formatted, .gitignore, package.json' };
  const { text, flags, changed } = await step({ 'deps/y': 'y', formatted: '1' }, work, input);
  expect({ flags, changed }).toEqual({ flags: [], changed: 5 });
  expect(text).toContain("nobody's change: `cov/x`, `stamp`");
  expect(text).toContain('now ignored by git: `deps/y`');
  expect(text).not.toContain('COVERAGE');
});

test('an edit to source that a formatting check once rewrote stays in the diff', async () => {
  const input = { generatedPaths: ['app.js'], reply: 'FILES: none' };
  expect((await step({ 'app.js': '' }, { 'app.js': 'quiet edit' }, input)).text).toContain('+quiet edit');
});

test('an unchanged tree needs no git, and an ignored file is not called unchanged', async () => {
  const { input } = await step({ a: '', '.gitignore': '.env' }, { '.env': 'x' });
  input.checkpoints.shadow.git = () => expect.unreachable();
  const { text, flags, changed } = await stepEvidence({ ...input, reply: 'FILES: a, .env, b.js' });
  expect({ flags, changed }).toEqual({
    flags: ['Claimed but absent: `b.js`.', 'Claimed but unchanged: `a`.'],
    changed: 0,
  });
  expect(text).toContain('so not compared: `.env`');
});

test('an ignored folder is not taken for a tracked one whose path ends like it', async () => {
  const files = { '.gitignore': '/build/\n', 'scripts/build/x.sh': '', 'src/a': '' };
  const { flags, text } = await step(files, { 'build/out': '' }, { reply: 'FILES: build/, scripts/build, src/' });
  expect(flags).toEqual([expect.stringMatching(/^Claimed but unchanged: `scripts\/build`, `src\/?`\.$/)]);
  expect(text).toMatch(/so not compared: `build\/?`/);
});

test("a fenced check's lines are told apart", async () => {
  expect((await step({}, {}, { results: [result('false\ntrue', false)] })).text).toContain('`false ↵ true` FAILS');
});

test('without git, or with lost checkpoints, it says what it lacks and reports the rest', async () => {
  const { input } = await step({ a: '' }, { a: '1' }, { reply: 'FILES: a, ghost.js' });
  const plain = await stepEvidence({ ...input, checkpoints: null, before: null, after: null });
  expect(plain).toMatchObject({ flags: ['Claimed but absent: `ghost.js`.'], changed: null });
  expect(plain.text).toContain('not in a git repository');
  rmSync(join(input.workdir, '.git'), { recursive: true });
  expect((await stepEvidence(input)).flags).toEqual([expect.stringContaining('cannot be compared'), ...plain.flags]);
});

test('a failing check is blamed on a step only if it is known to have passed just before, and steadily', async () => {
  const history = { baseline: [result('t', true)], previous: [result('t', true)], results: [result('t', false)] };
  const { flags, input } = await step({}, { a: '' }, history);
  expect(flags).toEqual([expect.stringContaining('passed before this step')]);
  for (const doubt of [{ previous: [] }, { previous: history.results }, { knownFlaky: ['t'] }]) {
    expect((await stepEvidence({ ...input, ...doubt, reply: 'FILES: a' })).flags).toEqual([]);
  }
});

test('the final evidence shows a suite that went green by shrinking', async () => {
  const { input } = await step({ 'a.test.js': suite }, (dir) => rmSync(join(dir, 'a.test.js')));
  const [baseline, results] = [[result('t', false, '9 tests, 1 failed')], [result('t', true, '8 tests')]];
  const text = await finalEvidence({ ...input, start: input.before, end: input.after, baseline, results });
  expect(text).toMatch(/Test file deleted: `a.test.js`.*1 file changed, \+0 -3.*9 tests, 1 failed.*8 tests/s);
});

test('the final evidence says which files checks and jobs wrote', async () => {
  const { input } = await step({}, { 'cov/x': '', 'a.js': '' }, { generatedPaths: ['cov/', 'gone'] });
  const text = await finalEvidence({ ...input, start: input.before, end: input.after });
  expect(text).toContain('Checks or research jobs wrote: `cov/`\n');
});

const source = (name, lines) => Array.from({ length: lines }, (_, n) => `export const ${name}${n} = ${n};\n`).join('');

test('a diff is shown whole or only listed, and edits come before new files', async () => {
  const added = Object.fromEntries(Array.from({ length: 35 }, (_, n) => [`new${n}.js`, source('fresh', 80)]));
  const edits = { 'small.js': source('small', 200), 'vast.js': source('vast', 900) };
  const { text, input } = await step({ 'small.js': 'old\n', 'vast.js': 'old\n' }, { ...added, ...edits });
  expect(text).toContain(`-old\n${edits['small.js'].replace(/^(?=.)/gm, '+')}`);
  expect(text).not.toMatch(/fresh0|vast0|left out/);
  expect(text).toContain('Only listed here: 36.');
  const line = Number(/vast.js \(\+900 -1\), diff from line (\d+)/.exec(text)?.[1]);
  expect(readFileSync(input.diffPath, 'utf8').split('\n')[line - 1]).toBe('diff --git a/vast.js b/vast.js');
});

test('a few new files are shown whole', async () => {
  const { text } = await step({}, { 'a.js': source('a', 80), 'b.js': source('b', 80) });
  expect(text).toMatch(/\+export const a79 .*\+export const b79 /s);
  expect(text).not.toContain('Only listed');
});

test("the final evidence lists only the files that the step's did not", async () => {
  const { input } = await step({}, { 'earlier.js': '1', 'now.js': '1' });
  const text = await finalEvidence({ ...input, start: input.before, end: input.after, listed: ['now.js'] });
  expect(text).toMatch(/2 files changed.*earlier.js/s);
  expect(text).not.toMatch(/now.js|git diff/);
});

test.each([
  ['ok 1 tests a thing\n# tests 9\n# suites 0\n# pass 8\n# fail 1\n# skipped 0\n', 'tests 9, pass 8, fail 1'],
  ['Tests:       1 skipped, 7 passed, 8 total\nTime: 1 s', '1 skipped, 7 passed'],
  ['===== 2 failed, 40 passed in 0.12s =====', '2 failed, 40 passed'],
  ['test result: ok. 3 passed; 0 failed; 1 ignored; 0 measured', '3 passed, 1 ignored'],
  ['Ran 12 tests in 0.001s\n\nOK', '12 tests'],
  ['ok  \texample.com/a\t0.01s', ''],
])('the tests that %j counts are %j', (output, counts) => {
  expect(testCounts(output)).toBe(counts);
});
