import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { finished } from '../support/ending.ts';
import { snapshot } from '../support/repository.ts';
import { writeFiles } from '../support/scratch.ts';
import { shellPairing } from '../support/shell-pairing.ts';

const wayBack = ({ stdout }) => /To get the work back: (.*)/.exec(stdout)[1];

test('a worktree pairing goes only on a yes, frees its name, and all of its work can be had back', async () => {
  const p = await finished();
  const workdir = p.workdir();
  writeFiles(workdir, { 'uncommitted.txt': 'x\n' });
  const asked = await p.loopd('discard');
  expect(asked).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(/removes the branch loopd\/p.*`step1.txt`/),
    stderr: expect.stringContaining('--yes'),
  });
  expect(existsSync(workdir)).toBe(true);

  const done = await p.loopd('discard', '--yes');
  expect([done.code, existsSync(workdir), p.refs(), await p.overview(), p.refs('refs/loopd/p')]).toEqual([
    0,
    false,
    ['refs/heads/main'],
    [],
    [],
  ]);
  expect(wayBack(await p.loopd('discard', '--yes'))).toBe(wayBack(done));
  const [kept] = readdirSync(join(p.project, '.loopd/discarded.d')).filter((name) => name.startsWith('p.'));
  expect(p.inProject(`.loopd/discarded.d/${kept}/report.md`)).toMatch(/^# p: discarded/);

  await p.sibling('p', 'touch other.txt', 'test -f other.txt');
  expect(p.onBranch()).toEqual(['other.txt', 'shared.txt']);
  await p.cli('gc');
  expect((await p.loopd('rewind', '1', '--yes')).code).toBe(0);
  p.git('gc', '-q', '--prune=now');
  p.sh(p.project, wayBack(done));
  expect(p.onBranch('restored/p')).toEqual(['shared.txt', 'step1.txt', 'uncommitted.txt']);
});

test('one in the middle of a conflict is discarded too', async () => {
  const p = await finished({ steps: ['echo ours >shared.txt'] });
  p.commitToMain({ 'shared.txt': 'theirs\n' });
  p.sh(p.workdir(), 'git merge main || true');
  p.sh(p.project, wayBack(await p.loopd('discard', '--yes')));
  expect(p.git('show', 'restored/p:shared.txt')).toMatch(/ours\n=======\ntheirs/);
});

test("in the user's own tree it reverts the pairing's change alone, and refuses where a file has changed since", async () => {
  let found: object;
  const p = await finished({
    flags: [],
    files: { 'shared.txt': 'base\n', 'gone.txt': 'x\n' },
    steps: ['echo ours >>shared.txt; rm gone.txt; mkdir lib; touch lib/a; git add lib'],
    before(p) {
      writeFiles(p.project, { 'shared.txt': 'mine\n', 'draft.txt': 'mine\n' });
      found = snapshot(p.project);
    },
  });
  const left = snapshot(p.project);
  writeFiles(p.project, { 'step1.txt': 'edited\n', 'later.txt': 'mine\n' });
  expect(await p.loopd('discard', '--yes')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/changed since.*: `step1.txt`\./),
  });
  expect(p.inProject('shared.txt')).toBe('mine\nours\n');

  writeFiles(p.project, { 'step1.txt': '1\n' });
  const done = await p.loopd('discard', '--yes');
  expect(p.inProject('later.txt')).toBe('mine\n');
  rmSync(join(p.project, 'later.txt'));
  expect([done.code, snapshot(p.project), p.git('diff', '--cached', '--name-only')]).toEqual([0, found, '']);
  p.sh(p.project, wayBack(done));
  expect(snapshot(p.project)).toEqual(left);
});

test("an edit of the pairing's own lines is never discarded with them, also once it was checked again", async () => {
  const p = await finished({ flags: [] });
  writeFiles(p.project, { 'step1.txt': 'mine\n' });
  expect((await p.loopd('start')).code).toBe(0);
  expect((await p.loopd('diff')).stderr).toMatch(/the diff has both: `step1.txt`/);
  expect([(await p.loopd('discard', '--yes')).code, p.inProject('step1.txt')]).toEqual([2, 'mine\n']);
  await p.loopd('rewind', '1', '--yes');
  expect((await p.loopd('discard', '--yes')).code).toBe(0);
});

test('a running pairing is refused; a killed one loses the half step; without git only the name is freed', async () => {
  const p = shellPairing({ git: true, script: 'touch half; hold work' });
  const daemon = p.start();
  await p.reached('work');
  expect(await p.loopd('discard', '--yes')).toMatchObject({ code: 2, stderr: expect.stringContaining('loopd stop') });
  daemon.child.kill('SIGKILL');
  await daemon.done;
  expect([(await p.loopd('discard', '--yes')).code, snapshot(p.project)]).toEqual([0, {}]);

  const bare = shellPairing();
  await bare.run();
  expect((await bare.loopd('discard', '--yes')).stdout).toContain('takes nothing back: without git');
  expect([existsSync(bare.dir), statSync(join(bare.project, 'done.txt')).isFile()]).toEqual([false, true]);
});

test('the way back works for a filtered file, and holds no secret whose ignore rule went', async () => {
  const p = await finished({
    flags: [],
    files: { '.gitignore': '.env\n', '.env': 'secret\n' },
    steps: [': >.gitignore; echo new >data.rot'],
    before(p) {
      writeFiles(p.project, { '.gitattributes': '*.rot filter=rot\n', 'data.rot': 'old\n' });
      p.sh(
        p.project,
        'for way in clean smudge; do git config filter.rot.$way "tr a-z n-za-m"; done; git add -A; git commit -qm rot',
      );
    },
  });
  expect((await p.loopd('diff')).stdout).not.toContain('secret');
  const done = await p.loopd('discard', '--yes');
  expect([p.inProject('data.rot'), p.inProject('.env')]).toEqual(['old\n', 'secret\n']);
  p.sh(p.project, wayBack(done));
  expect(p.inProject('data.rot')).toBe('new\n');
});

test("gc leaves what only the user's dropped stash, or a rewind's undo, shares with the checkpoints", async () => {
  const p = await finished({ flags: [], before: (p) => writeFiles(p.project, { 'shared.txt': 'mine\n' }) });
  const stash = p.sh(p.project, 'git stash create').trim();
  writeFiles(p.project, { 'later.txt': 'mine too\n' });
  await p.loopd('rewind', '1', '--yes');
  const { stdout } = await p.loopd('discard', '--yes');
  await p.cli('gc');
  const [tree] = p.sh(p.project, /kept as git trees: (.*)/.exec(stdout)[1]).split(' ');
  expect([p.git('show', `${stash}:shared.txt`), p.git('show', `${tree}:later.txt`)]).toEqual(['mine', 'mine too']);
});
