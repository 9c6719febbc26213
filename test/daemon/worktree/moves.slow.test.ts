import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { launch } from '../../support/pairing.ts';
import { snapshot } from '../../support/repository.ts';
import { git, writeFiles } from '../../support/scratch.ts';
import { CLONE, COPY, MOVE, worktreePairing } from '../../support/worktree.ts';

const ALL = ['shared.txt', 'step1.txt', 'step2.txt'];

/** Step 1 is committed, and step 2 waits for approval. */
async function halfway() {
  const w = worktreePairing({ steps: [':', ':'], config: { approve: ['dispatch'] } });
  await w.run();
  await w.resume();
  expect(w.onBranch()).toEqual(ALL.slice(0, 2));
  return w;
}

test.each([
  ['moved', MOVE],
  ['cloned anew in its own place', `${CLONE}; rm -rf "$OLD"; mv "$NEW" "$OLD"`],
])('a project that is %s goes on, and lands', async (_, command) => {
  const w = await halfway();
  const old = w.relocate(command);
  if (existsSync(old)) w.project = old;
  const { code } = await w.resume();
  expect(code).toBe(0);
  expect((await w.loopd('land')).code).toBe(0);
  expect(w.onBranch('main')).toEqual(ALL);
});

test.each([
  ['copy', COPY],
  ['clone', CLONE],
])('a %s goes on from its own branch, and the original can too', async (_, command) => {
  const w = await halfway();
  const workdir = w.workdir();
  const original = w.relocate(command);
  const untouched = () => [git(original, 'for-each-ref'), snapshot(workdir), git(workdir, 'status', '--porcelain')];
  const before = untouched();
  expect([(await w.resume()).code, w.onBranch()]).toEqual([0, ALL]);
  expect(untouched()).toEqual(before);
  w.project = original;
  expect([(await w.resume()).code, w.onBranch(), w.workdir()]).toEqual([0, ALL, workdir]);
});

test("a rewind in a copy leaves the original's worktree alone", async () => {
  const w = await halfway();
  const workdir = w.workdir();
  w.relocate(COPY);
  expect((await w.loopd('rewind', '1', '--yes')).code).toBe(0);
  expect([w.onBranch(), existsSync(join(workdir, 'step1.txt'))]).toEqual([['shared.txt'], true]);
});

test.each([
  ['in a copy', (w) => w.relocate(COPY)],
  ['after the worktree is deleted', (w) => rmSync(w.workdir(), { recursive: true })],
])('a step that was not committed yet is there %s', async (_, disturb) => {
  const w = worktreePairing({ steps: ['echo PAUSE >"$LOOPD_NOTEBOOK/control.txt"'] });
  expect([(await w.run()).code, w.onBranch()]).toEqual([3, ['shared.txt']]);
  disturb(w);
  expect([(await w.resume()).code, w.onBranch()]).toEqual([0, ALL.slice(0, 2)]);
});

test.each([
  ['lacks the branch', 'git update-ref -d refs/remotes/origin/loopd/p'],
  ['has it from before the last step', 'git update-ref refs/remotes/origin/loopd/p origin/main'],
])('a clone that %s is refused, with a way out that works', async (_, cutBack) => {
  const w = await halfway();
  const clone = 'git clone -q --no-local --single-branch "$OLD" "$NEW"; cp -a "$OLD/.loopd" "$NEW/"';
  const original = w.relocate(`${clone}; cd "$NEW"; ${cutBack}`);
  const { code, stderr } = await w.resume();
  expect([code, w.git('branch', '--list', 'loopd/*')]).toEqual([2, '']);
  w.sh(w.project, /git fetch .*/.exec(stderr)[0].replace('REPOSITORY', `'${original}'`));
  expect([(await w.resume()).code, w.onBranch()]).toEqual([0, ALL]);
});

test('a second notebook cannot share the worktree', async () => {
  const w = await halfway();
  cpSync(w.dir, join(w.dir, '../q'), { recursive: true });
  const { code, stderr } = await launch(['start', w.project, 'q', '--no-wait'], { env: w.env }).done;
  expect([code, stderr]).toEqual([2, expect.stringContaining('two cannot share the branch loopd/p')]);
});

describe("a new pairing with a deleted notebook's name", () => {
  async function deleted() {
    const w = worktreePairing();
    await w.run();
    const workdir = w.workdir();
    const files = { 'config.yaml': w.read('config.yaml'), 'brief.md': w.read('brief.md').replace('the work', 'more') };
    rmSync(w.dir, { recursive: true });
    writeFiles(w.dir, files);
    writeFiles(w.home, { 'step-1.sh': 'echo >second', woken: '' });
    return { w, workdir };
  }

  test.each([false, true])(
    'is refused while the branch holds work, with a way out that works (moved: %s)',
    async (moved) => {
      const { w } = await deleted();
      if (moved) w.relocate(MOVE);
      const { code, stderr } = await w.run();
      expect([code, w.inHome('woken')]).toEqual([2, '']);
      expect(stderr).toContain('1 unmerged commit on the branch loopd/p');
      w.sh(w.root, stderr.match(/git -C .*/g).join('\n'));
      expect([(await w.run()).code, w.git('rev-list', '--count', 'main..loopd/p')]).toEqual([0, '1']);
    },
  );

  test('is refused while the worktree does, and starts from HEAD once all is merged', async () => {
    const { w, workdir } = await deleted();
    w.git('merge', '-q', 'loopd/p');
    w.commitToMain({ later: '' });
    writeFiles(workdir, { unsaved: '' });
    expect((await w.run()).stderr).toContain('has left work in its worktree');
    rmSync(join(workdir, 'unsaved'));
    expect((await w.run()).stdout).toContain('starts anew from HEAD');
    expect(w.git('diff', '--name-only', 'main', 'loopd/p')).toBe('second');
  });
});
