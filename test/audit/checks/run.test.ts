import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { outputName, runChecks } from '../../../audit/checks/run.ts';
import { baselineTrouble } from '../../../audit/checks/trouble.ts';
import { startOwner } from '../../../dist/processes/owner.js';
import { scratch, until, writeFiles } from '../../support/scratch.ts';

function runner() {
  const cwd = scratch();
  const owner = startOwner(randomUUID().replaceAll('-', ''));
  onTestFinished(() => owner.close());
  const defaults = { cwd, env: { PATH: process.env.PATH }, timeoutMs: 60_000, outputDir: join(cwd, 'out') };
  const run = (commands, options = {}) =>
    runChecks(owner, {
      checks: commands.map((command) => ({ command, final: false, criterion: '' })),
      signal: new AbortController().signal,
      previous: [],
      treeUnchanged: false,
      ...defaults,
      ...options,
    });
  return { cwd, run };
}

test('stdin is closed, the streams stay in order, and the whole output outlives its folder', async () => {
  const { cwd, run } = runner();
  const command = 'cat; seq 5000; rm -r out; printf "\\033[31mred\\n" >&2; echo last; exit 3';
  const [result, broken] = await run([command, 'if (']);
  expect(result).toMatchObject({ passed: false, exitCode: 3, output: expect.stringMatching(/5000\nred\nlast$/) });
  expect(result.output.length).toBeLessThanOrEqual(3000);
  expect(readFileSync(join(cwd, 'out', outputName(command)), 'utf8')).toMatch(/^1\n2\n/);
  expect(broken).toMatchObject({ passed: false, output: expect.stringMatching(/syntax/i) });
});

test('a passed check is skipped on the same tree, and only a newly failing one runs twice', async () => {
  const { cwd, run } = runner();
  const commands = ['echo >> a; test ! -e broken', 'echo >> b; false', 'echo >> c; test $(wc -l < c) -ne 2'];
  const runs = () => ['a', 'b', 'c'].map((name) => readFileSync(join(cwd, name), 'utf8').length);
  const previous = await run([...commands, commands[1]]);
  const same = await run(commands, { previous, treeUnchanged: true });
  expect(same.map((result) => result.skipped)).toEqual([true, false, true]);
  expect(runs()).toEqual([1, 2, 1]);
  const [, broken, old, flaky] = await run(['touch broken', ...commands], { previous });
  expect([broken, old, flaky]).toMatchObject([{ passed: false }, { passed: false }, { passed: true, flaky: true }]);
  expect(runs()).toEqual([3, 3, 3]);
});

test('a check that is only a comment fails', async () => {
  const [result] = await runner().run(['# npm test']);
  expect(result).toMatchObject({ passed: false, output: expect.stringContaining('holds no command') });
});

test('a check that overruns fails, even if it then exits 0', async () => {
  const [result] = await runner().run(['trap "exit 0" TERM; sleep 600 & wait'], { timeoutMs: 100 });
  expect(result).toMatchObject({ passed: false, timedOut: true, exitCode: null });
});

test('an abort ends the running check and starts no other', async () => {
  const { cwd, run } = runner();
  const abort = new AbortController();
  const results = run(['touch ready; sleep 600', 'touch second'], { signal: abort.signal });
  await until(() => existsSync(join(cwd, 'ready')));
  abort.abort();
  expect(await results).toEqual([]);
  expect(existsSync(join(cwd, 'second'))).toBe(false);
});

const testFile = (body) => `require('node:test')('adds', () => { ${body} });`;

test('the real node --test has not passed without a test, even where a pipe cuts its report', async () => {
  const [plain, cut] = await runner().run(['node --test', 'node --test | tail -1']);
  const refused = { passed: false, exitCode: 0, noTests: { runners: ['node --test'], allowed: false } };
  expect([plain, cut]).toMatchObject([refused, { ...refused, output: expect.stringMatching(/^. duration_ms \S+$/) }]);
});

test('the real node --test gives its true verdict through head', async () => {
  const { cwd, run } = runner();
  const chatter = "console.log('# pass 0\\n'.repeat(3) + 'x'.repeat(200000));";
  writeFiles(cwd, { 'good.js': testFile(chatter), 'bad.js': testFile(`${chatter} throw 1;`) });
  const [good, bad] = await run(['node --test good.js | head -1', 'node --test bad.js | head -1']);
  expect([good.passed, good.noTests, bad.passed, bad.exitCode]).toEqual([true, undefined, false, 1]);
});

test('a skipped result keeps its warning, and a rerun has only its own', async () => {
  const { cwd, run } = runner();
  const commands = ['cat said; test -e ok || ! touch ok'];
  writeFiles(cwd, { said: 'No tests found, exiting with code 0\n', ok: '' });
  const warned = { passed: true, noTests: { runners: ['Jest'], allowed: true } };
  const previous = await run(commands);
  expect(await run(commands, { previous, treeUnchanged: true })).toMatchObject([{ ...warned, skipped: true }]);
  rmSync(join(cwd, 'ok'));
  expect(await run(commands, { previous })).toMatchObject([{ ...warned, flaky: true }]);
  rmSync(join(cwd, 'ok'));
  writeFiles(cwd, { said: 'Tests:       1 passed, 1 total\n' });
  const [rerun] = await run(commands, { previous });
  expect([rerun.flaky, rerun.noTests]).toEqual([true, undefined]);
});

test('a pass is reused only under the same checks.env, whose values are in no result', async () => {
  const { run } = runner();
  const commands = ['test "$TOKEN" != wrong'];
  const previous = await run(commands, { configuredEnv: { CI: 'true', TOKEN: 'hunter2' } });
  const again = async (configuredEnv) => (await run(commands, { previous, treeUnchanged: true, configuredEnv }))[0];
  expect(JSON.stringify(previous)).not.toContain('hunter2');
  expect(await again({ TOKEN: 'hunter2', CI: 'true' })).toMatchObject({ skipped: true });
  expect(await again({ CI: 'true', TOKEN: 'wrong' })).toMatchObject({ skipped: false, passed: false });
  expect(await again(undefined)).toMatchObject({ skipped: false, passed: true });
});

test('a check that is not found is told from one that only fails', async () => {
  const { cwd, run } = runner();
  writeFiles(cwd, { 'package.json': '{}', 'plain.sh': '', 'early.js': "require('./to-do')" });
  const cases = {
    'true\nno-such-program | tail\ntrue': /needs `no-such-program`, which was not found\. Install it/,
    'no-such-program | grep -q x': /needs `no-such-program`/,
    'source .venv/bin/activate && pytest': /needs `.venv\/bin\/activate`/,
    'no-such-program 2>/dev/null': /needs a program that was not found/,
    './plain.sh': /not executable/,
    'npm run e2e': /names a script that was not found.*yet to create/,
    'node scripts/check.js': /needs `check.js`/,
    'sh -c "cd /; bash scripts/ci.sh"': /needs `scripts\/ci.sh`/,
    'cd web && npm test': /needs `web`/,
    'if (': /has a syntax error in line 1 .* Correct it in the brief/,
    'node early.js': /^nothing$/,
    'cat missing': /^nothing$/,
    'no-such-program || true': /^nothing$/,
  };
  const env = { PATH: process.env.PATH, HOME: cwd, npm_config_update_notifier: 'false' };
  const results = await run(Object.keys(cases), { env });
  const said = (result, inWorktree = false) => baselineTrouble(result, { timeoutMs: 1, inWorktree }) ?? 'nothing';
  expect(results.map((result) => said(result))).toEqual(
    Object.values(cases).map((each) => expect.stringMatching(each)),
  );
  expect(said(results[2], true)).toContain('worktree.setup');
});

test.each([
  ["/usr/bin/python3: can't open file '/app/check.py': [Errno 2] No such file or directory", 'check.py'],
  ['pytest\nmake: pytest: No such file or directory\nmake: *** [Makefile:2: test] Error 127', 'pytest'],
  ['error: no such command: `nextest`', 'nextest'],
  ['npm error enoent Could not read package.json: Error: ENOENT', 'package.json'],
])('%j tells what was not found', (output, name) => {
  expect(baselineTrouble({ command: 'x', exitCode: 2, output }, { timeoutMs: 1 })).toContain(`needs \`${name}\``);
});
