import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { brief, createPairing } from '../support/pairing.ts';
import { writeFiles } from '../support/scratch.ts';

const VITEST = fileURLToPath(new URL('../../node_modules/vitest/vitest.mjs', import.meta.url));
const NODE = `${process.execPath} --test`;
const HEAD = "const test = globalThis.test ?? (await import('node:test')).test;\n";
const files = {
  'a.test.mjs': `${HEAD}test('adds', () => {});\ntest('divides', () => {});\ntest('old', () => { throw new Error('wrong'); });\n`,
};
const count = (text, part) => text.split(part).length - 1;
const holdsOnce = async ({ fs, hold }) => {
  await hold('step');
  fs.writeFileSync('done.txt', 'done\n');
  return 'Done.\nFILES: done.txt';
};

test.each([
  ['node --test', NODE, 'since before the first step: `divides`'],
  ['Vitest', `${process.execPath} ${VITEST} run --globals --no-cache`, 'by the counts of its runner'],
])(
  'with %s a pairing completes beside an old failure, and is told of a new one',
  async (_, command, missing) => {
    const pairing = createPairing({
      git: true,
      files: { ...files, '.gitignore': 'node_modules\n' },
      brief: brief(`Nothing breaks. no-new-failures: \`${command}\``),
      architect: ({ seq, dispatch, complete }) => (seq < 3 ? dispatch() : complete()),
      executor: ({ fs, seq }) => {
        const text = fs.readFileSync('a.test.mjs', 'utf8');
        const broken = text.replace("'adds', () => {}", "'adds', () => { throw 1; }");
        fs.writeFileSync('a.test.mjs', seq === 1 ? broken : text.replace(' throw 1; ', '').replace(/.*divides.*/, ''));
        return 'Done.\nFILES: a.test.mjs';
      },
    });
    const { code, output } = await pairing.run();
    expect(code).toBe(0);
    const [first, second, third] = pairing.prompts('architect');
    expect(first).toMatch(/passes: .*\(with 1 known failure\)/);
    expect(second).toContain('FAILS: 1 new failure: `a.test.mjs > adds`; with 1 known failure');
    expect(second).toMatch(/Newly failing in .*: `a.test.mjs > adds`/);
    expect(third).toMatch(/Newly passing.*: `a.test.mjs > adds`/);
    expect(third).toContain(missing);
    const closing = 'all checks pass (1/1), with 1 known failure and 1 test missing or newly skipped';
    expect(output).toMatch(/check passes: .*\(with 1 known failure\)/);
    expect(pairing.log()).toContain('before any work: checks 1/1, with 1 known failure');
    expect(pairing.log()).toContain(closing);
    const status = (await pairing.loopd('status')).stdout;
    expect(status).toContain(closing);
    expect(status).toMatch(/passes: .*\(with 1 known failure; 1 test missing/);
  },
  120_000,
);

test.each([
  ['turns', 0, 'with 1 known failure'],
  ['test-names', 3, "its baseline in the notebook's test-names/ is lost"],
])(
  'after a crash and the loss of %s/ it exits with %i',
  async (folder, exitCode, said) => {
    const pairing = createPairing({ files, brief: brief(`no-new-failures: \`${NODE}\``), executor: holdsOnce });
    const daemon = pairing.start();
    await pairing.reached('step');
    daemon.child.kill('SIGKILL');
    await daemon.done;
    rmSync(join(pairing.dir, folder), { recursive: true });
    pairing.release('step');
    expect((await pairing.run()).code).toBe(exitCode);
    expect(pairing.log()).toContain(said);
  },
  120_000,
);

test('the keyword is mentioned once, and can be taken up after work began; a new command has no baseline', async () => {
  const pairing = createPairing({
    files,
    brief: brief(`check: \`${NODE}\``, 'check: `test -f done.txt`'),
  });
  expect((await pairing.run()).code).toBe(3);
  const added = `${NODE} --test-name-pattern=adds`;
  pairing.write('brief.md', brief(`no-new-failures: \`${NODE}\``, `no-new-failures: \`${added}\``));
  await pairing.loopd('resume');
  expect((await pairing.run()).code).toBe(0);
  expect(pairing.log()).toContain('all checks pass (2/2), with 1 known failure');
  expect(count(pairing.log(), 'write `no-new-failures:`')).toBe(1);
  expect(count(pairing.log(), 'added after work began')).toBe(1);
});

test('known failures hold in a clean copy and after a reopening, which adds none', async () => {
  const pairing = createPairing({
    git: true,
    files,
    brief: brief(`no-new-failures: \`${NODE}\``),
    config: { worktree: { setup: 'true' } },
  });
  expect((await pairing.run('--worktree')).code).toBe(0);
  await pairing.loopd('say', 'look again');
  expect((await pairing.run()).code).toBe(0);
  expect(pairing.state().detail).toMatch(/all checks pass .*in a clean copy/);
  expect(pairing.state().detail).toContain('1 known failure');
  writeFiles(pairing.state().worktree.workdir, { 'b.test.mjs': `${HEAD}test('fresh', () => { throw 1; });` });
  await pairing.loopd('say', 'and again');
  expect((await pairing.run()).code).toBe(3);
  expect(pairing.state().detail).toContain('1 new failure: `b.test.mjs > fresh`');
});

test('a crash during the first checks does not repeat what was said of them', async () => {
  const crashes = 'test -f crashed || { touch crashed; kill -9 $(cat daemon.pid); }';
  const pairing = createPairing({
    brief: brief(
      'check: `test -f done.txt`',
      'no-new-failures: `echo fine`',
      `check: \`until test -s daemon.pid; do sleep 0.1; done; ${crashes}\``,
    ),
  });
  const daemon = pairing.start();
  pairing.write('../../daemon.pid', String(daemon.child.pid));
  expect((await daemon.done).signal).toBe('SIGKILL');
  expect((await pairing.run()).code).toBe(0);
  expect(count(pairing.log(), 'write `no-new-failures:`')).toBe(1);
  expect(count(pairing.log(), 'no test names can be read')).toBe(1);
  expect(pairing.prompts('architect')[1]).toContain('judged as an ordinary check, as no test names can be read');
});

test('a check that was not found does not bring up the keyword', async () => {
  const pairing = createPairing({ brief: brief('check: `no-such-runner`'), config: { approve: ['dispatch'] } });
  await pairing.run();
  expect(pairing.log()).toContain('was not found');
  expect(pairing.log()).not.toContain('no-new-failures');
});
