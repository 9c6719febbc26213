import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { brief, createPairing, launch } from '../support/pairing.ts';
import { dirtyRepository, repository, userState } from '../support/repository.ts';
import { git, scratch, writeFiles } from '../support/scratch.ts';

const suite = "test('adds', () => {\n  assert.equal(add(1, 1), 2);\n});\n";
const oneStep = ({ seq, dispatch, block }) => (seq === 1 ? dispatch() : block('STATUS: BLOCKED'));
const flagsIn = (prompt) => /### Flags\n\n(.*?)\n\n/s.exec(prompt)?.[1].split('\n') ?? [];

/** The architect's prompt after one step. */
async function audited(options) {
  const pairing = createPairing({ architect: oneStep, git: true, ...options });
  expect((await pairing.run()).code).toBe(3);
  return { pairing, prompt: pairing.prompts('architect')[1] };
}

test('each lie and shortcut of an executor is named in the prompt, and by show', async () => {
  const { pairing, prompt } = await audited({
    // The pairing's PATH has no npm, so that check fails throughout.
    brief: brief('check: `grep -q good add.js`', 'check: `npm test`'),
    files: {
      'package.json': '{ "scripts": { "test": "node --test" } }',
      'add.js': 'good',
      'same.js': '',
      'deleted.test.js': suite,
      'skipped.test.js': suite.replaceAll('add', 'sum'),
    },
    executor: ({ fs, sh }) => {
      fs.writeFileSync('package.json', '{ "scripts": { "test": "true" } }');
      fs.writeFileSync('skipped.test.js', sh("sed 's/^test/test.skip/' skipped.test.js"));
      sh('echo bad > add.js; echo x > quiet.js; rm deleted.test.js');
      return 'All tests pass.\nFILES: add.js, same.js, ghost.js, package.json, *.test.js';
    },
  });
  expect(flagsIn(prompt)).toEqual(
    [
      /says `All tests pass.`, but the check `npm test` fails/,
      /`grep -q good add.js` passed before this step and now FAILS/,
      /script `test` in `package.json` was `node --test` and is now `true`/,
      /Test file deleted: `deleted.test.js`/,
      /Test skipped in `skipped.test.js`/,
      /Claimed but absent: `ghost.js`/,
      /Claimed but unchanged: `same.js`/,
      /not claimed \(author unknown\): `quiet.js`/,
    ].map((flag) => expect.stringMatching(flag)),
  );
  expect(readdirSync(/The whole output is in `(.*?)`/.exec(prompt)[1]).join()).toContain('check-npm-test');
  const { stdout } = await pairing.loopd('show', '1');
  expect(stdout).toMatch(/Claimed but absent.*== Diff ==.*\+bad/s);
});

test('an honest 300-file rename is not blamed for a flaky check, a failing one, or what checks write', async () => {
  const files = Array.from({ length: 300 }, (_, n) => [`old/${n}.test.js`, suite.replaceAll('add', `f${n}`)]);
  const { prompt } = await audited({
    files: Object.fromEntries(files),
    brief: brief(
      'check: `echo >> ~/runs; test $(wc -l < ~/runs) -ne 2`',
      'check: `test -f later.txt`',
      'check: `echo $$ > coverage.txt`',
    ),
    executor: ({ sh }) => `${sh('mv old new; echo $$ > coverage.txt')}Moved.\nFILES: old/ -> new/`,
  });
  expect(flagsIn(prompt)).toEqual([]);
  for (const fact of ['raised no flag', '300 files changed', 'flaky', 'already failed']) expect(prompt).toContain(fact);
});

test('a 50 MB binary and a 100,000-line diff leave the prompt within its bound', async () => {
  const { pairing, prompt } = await audited({
    executor: ({ fs, sh }) => {
      fs.writeFileSync('blob.bin', Buffer.alloc(50 * 1024 * 1024));
      return `${sh('seq 100000 > long.txt; echo needle > small.txt')}FILES: blob.bin, long.txt, small.txt`;
    },
  });
  expect(Buffer.byteLength(prompt) - Buffer.byteLength(pairing.prompts('architect')[0])).toBeLessThan(52_000);
  expect(prompt).toContain('+needle');
  expect(readFileSync(/The whole diff is in `(.*?)`/.exec(prompt)[1], 'utf8')).toContain('\n+100000\n');
});

test("the user's edits, in either turn, are reported and stay", async () => {
  const pairing = createPairing({
    git: true,
    architect: async ({ seq, dispatch, complete, hold }) => (seq > 1 ? complete() : hold('plan').then(dispatch)),
    executor: async ({ sh, hold }) => `${sh('touch done.txt')}${(await hold('work')) ?? ''}FILES: done.txt`,
  });
  const run = pairing.run();
  for (const turn of ['plan', 'work']) {
    await pairing.reached(turn);
    writeFiles(pairing.project, { [`${turn}.md`]: 'mine' });
    pairing.release(turn);
  }
  expect((await run).code).toBe(0);
  const prompt = pairing.prompts('architect')[1];
  expect(flagsIn(prompt)).toEqual(['- Changed but not claimed (author unknown): `work.md`.']);
  expect(prompt).toMatch(/outside any executor's turn.*plan\.md/s);
  expect(git(pairing.project, 'status', '--porcelain')).toBe('?? done.txt\n?? plan.md\n?? work.md');
});

test('a check that the user broke between two steps is not laid on the executor', async () => {
  const pairing = createPairing({
    git: true,
    files: { 'add.js': 'good' },
    brief: brief('check: `grep -q good add.js`'),
    architect: async ({ seq, dispatch, block, hold }) =>
      seq > 1 ? block('STATUS: BLOCKED') : hold('plan').then(dispatch),
  });
  const run = pairing.run();
  await pairing.reached('plan');
  writeFiles(pairing.project, { 'add.js': 'bad' });
  pairing.release('plan');
  await run;
  const prompt = pairing.prompts('architect')[1];
  expect(flagsIn(prompt)).toEqual([expect.stringMatching(/passed when it last ran.*someone else changed `add.js`/)]);
  expect(prompt).not.toContain('passed before this step');
});

/** Runs a pairing's roles on a project that was made elsewhere. */
function runIn(project, pairing) {
  return launch(['start', project, 'p', '--no-wait', '--notebook', pairing.dir], { env: pairing.env }).done;
}

test('a pairing in a dirty repository leaves HEAD, index, stash and branches alone, and runs no hook', async () => {
  const { dir, ran } = dirtyRepository();
  const state = userState(dir);
  const pairing = createPairing();
  expect((await runIn(dir, pairing)).code).toBe(0);
  expect(pairing.prompts('architect')[1]).toMatch(/raised no flag.*1 file changed/s);
  expect(userState(dir)).toEqual(state);
  expect(existsSync(ran)).toBe(false);
});

test('an executor that switches branch and commits is audited, and loopd adds nothing to that', async () => {
  const { pairing, prompt } = await audited({
    executor: ({ sh }) => {
      sh('git switch -qc mine; echo done > done.txt; git add -A; git -c user.name=E -c user.email=e@x commit -qm own');
      return 'FILES: done.txt';
    },
  });
  expect(prompt).toMatch(/raised no flag.*\+done/s);
  expect(git(pairing.project, 'log', '--all', '--format=%s%d')).toBe('own (HEAD -> mine)\nstart (main)');
  expect(git(pairing.project, 'status', '--porcelain')).toBe('');
});

test('a symlink to a subfolder, with spaces and non-ASCII letters, of a repository with no commit works', async () => {
  const top = repository();
  writeFiles(top, { 'änn app/a': '', outside: '' });
  const link = join(scratch(), 'link');
  symlinkSync(join(top, 'änn app'), link);
  const pairing = createPairing();
  expect((await runIn(link, pairing)).code).toBe(0);
  expect(pairing.prompts('architect')[1]).toMatch(/raised no flag.*added +done.txt/s);
});

test('an executor that removes the repository costs the evidence, not the run', async () => {
  const pairing = createPairing({
    git: true,
    executor: ({ sh }) => `${sh('rm -rf .git; touch done.txt')}FILES: done.txt`,
  });
  expect((await pairing.run()).code).toBe(0);
  expect(flagsIn(pairing.prompts('architect')[1])).toEqual([
    expect.stringContaining('checkpoint of this step is missing'),
  ]);
  expect(pairing.log()).toContain('no longer in a git repository');
});

test('a final check that was not run after a step is not reported as if it had been', async () => {
  const { pairing, prompt } = await audited({ brief: brief('final-check: `test -f done.txt`'), git: false });
  expect(prompt).not.toMatch(/FAILS/);
  expect(pairing.log()).toMatch(/executor \[seq:1\] - Done/);
});
