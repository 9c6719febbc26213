import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listFolder } from '../../../notebooks/files.ts';
import { git, writeFiles } from '../../support/scratch.ts';
import { CLONE, COPY, MOVE, worktreePairing } from '../../support/worktree.ts';

// Real daemons on real repositories. Nobody in these stories ever removes a text file or a line of one, so a commit of
// loopd's that does has lost it. The check regenerates a tracked file and notes, with git alone, each tree that it passes.

const RUNS = Number(process.env.WORKTREE_RUNS ?? 12);
const SEED = Number(process.env.WORKTREE_SEED ?? 1);
const CHECK = 'sh "$HOME/check.sh"';
const CHECK_SCRIPT = `set -e; ls *.txt >listing; test ! -e broken
  export GIT_INDEX_FILE="$HOME/check-index"; rm -f "$GIT_INDEX_FILE"
  git -c filter.lfs.clean=cat add -A; git write-tree >"$HOME/passed"`;
/** The user's git works also while loopd's filter is broken. */
const GIT = 'git -c filter.lfs.clean=cat';

const STEPS = {
  write: ':',
  commit: `${GIT} add -A; ${GIT} commit -qm executor`,
  'commit, then edit': `${GIT} add -A; ${GIT} commit -qm executor; echo more >>step$LOOPD_SEQ.txt`,
  'side branch': `git switch -qc side$$; ${GIT} add -A; ${GIT} commit -qm executor`,
  'merge left open': `${GIT} merge --no-ff --no-commit main`,
};

const teammate = (w, name) => w.sh(w.project, `echo ${name} >${name}; ${GIT} add ${name}; ${GIT} commit -qm teammate`);
/** Git may refuse the user, as in the middle of a merge. A complete pairing's deleted worktree stays away. */
const inWorktree = (w, script) => existsSync(w.workdir()) && w.sh(w.workdir(), `{ ${script}; } || :`);

const ACTS = {
  nothing() {},
  'commit in the worktree': (w, name) => inWorktree(w, `echo ${name} >${name}; ${GIT} add -A; ${GIT} commit -qm user`),
  'edit in the worktree': (w, name) => inWorktree(w, `echo ${name} >${name}`),
  'commit to main': teammate,
  'merge main': (w, name) => [teammate(w, name), inWorktree(w, `${GIT} merge -q --no-edit main`)],
  'merge main, uncommitted': (w, name) => [teammate(w, name), inWorktree(w, `${GIT} merge --no-ff --no-commit main`)],
  'rebase on main': (w, name) => [teammate(w, name), inWorktree(w, `${GIT} rebase -q main || ${GIT} rebase --abort`)],
  'reset onto main': (w, name) => [teammate(w, name), inWorktree(w, `${GIT} reset -q --soft main`)],
  'move the branch': (w, name) => w.commitFromOutside(name),
  'break the check': (w) => inWorktree(w, `touch broken; ${GIT} add broken; ${GIT} commit -qm user`),
  'make commits fail': (w) => w.breakFilter(),
  'delete the worktree': (w) => rmSync(w.workdir(), { recursive: true, force: true }),
  mv: (w, name) => w.relocate(MOVE, name),
  'cp -a': (w, name) => w.leave(w.relocate(COPY, name)),
  clone: (w, name) => w.leave(w.relocate(CLONE, name)),
};

const textsIn = (w, ref) => w.onBranch(ref).filter((name) => name.endsWith('.txt'));

/** What a user does when loopd asks for it. */
function mend(w) {
  w.mendFilter();
  const missing = textsIn(w, 'loopd/p').filter((name) => !existsSync(join(w.workdir(), name)));
  for (const name of missing) inWorktree(w, `git checkout loopd/p -- ${name}`);
  inWorktree(w, 'rm -f broken; git add -A; git commit -qm mended; git merge -q --no-edit -X ours loopd/p');
}

const BY_OTHERS = ['--grep=^executor', '--grep=^user', '--grep=^mended'];

/** After a reset or a move of the branch, plain `git commit` deletes files too, and that is not loopd's commit. */
function droppedByOthers(w) {
  return w
    .git('log', '--format=', '--name-only', '--no-renames', '--diff-filter=D', ...BY_OTHERS, 'loopd/p')
    .split('\n');
}

/** A rebase drops merges, and so the files that others added in one. Those of loopd's own merges get no such excuse. */
function addedInMergesOfOthers(w) {
  return w
    .git('log', '--format=', '--merges', '-c', '--name-only', '--diff-filter=A', ...BY_OTHERS, 'loopd/p')
    .split('\n');
}

function expectNoLoss(w, story) {
  const theirs = droppedByOthers(w).flatMap((name) => (name ? [`:!${name}`] : []));
  const ours = w.git('log', '--format=%H', '--grep=^Step ', '--grep=^Changes outside', 'loopd/p').split('\n');
  for (const commit of ours.filter(Boolean)) {
    for (const [index, parent] of w.git('rev-parse', `${commit}^@`).split('\n').entries()) {
      // A merge carries their deletion over to its other parent.
      const removed = w.git('diff-tree', '-r', '--numstat', parent, commit, '--', '*.txt', ...(index ? theirs : []));
      expect(removed.match(/^\d+\t[1-9].*/gm), `lines that ${commit} removes, after ${story}`).toBeNull();
    }
  }
  for (const [place, refs] of w.left) expect(git(place, 'for-each-ref'), `${place}, after ${story}`).toBe(refs);
}

function expectTrulyComplete(w, story) {
  expect(w.git('rev-parse', 'loopd/p^{tree}'), story).toBe(w.inHome('passed').trim());
  const merged = textsIn(w, w.git('merge-tree', '--write-tree', 'main', 'loopd/p'));
  const onDisk = listFolder(w.workdir()).filter((name) => name.endsWith('.txt'));
  const dropped = droppedByOthers(w);
  const kept = [...textsIn(w, 'main'), ...w.everCommitted].filter((name) => !dropped.includes(name));
  expect(merged, story).toEqual(expect.arrayContaining([...kept, ...onDisk]));
}

async function play({ steps, acts }, seen) {
  const w = worktreePairing({
    steps: steps.map((name) => STEPS[name]),
    check: CHECK,
    files: { 'shared.txt': 'base\n', listing: '' },
    config: { approve: ['dispatch', 'completion'], limits: { misses: 1 } },
  });
  writeFiles(w.home, { 'check.sh': CHECK_SCRIPT });
  Object.assign(w, { left: [], everCommitted: new Set() });
  w.leave = (place) => w.left.push([place, git(place, 'for-each-ref')]);
  const story = [`steps: ${steps.join(', ')}`];
  const goOn = async () => {
    const { code, output } = await w.resume();
    const told = `${story.join('; ')}\n${output}`;
    expect([0, 3], told).toContain(code);
    expectNoLoss(w, told);
    for (const name of textsIn(w, 'loopd/p')) w.everCommitted.add(name);
    if (code === 0) expectTrulyComplete(w, told);
    seen.add(w.state().reason);
    return { code, told };
  };

  let last = await goOn();
  for (const [index, act] of acts.entries()) {
    story.push(act);
    if (act === 'rebase on main') for (const name of addedInMergesOfOthers(w)) w.everCommitted.delete(name);
    ACTS[act](w, `act${index}.txt`);
    // A reset drops commits of the user's own accord, and then only the files hold them.
    if (act === 'reset onto main') w.everCommitted.clear();
    last = await goOn();
  }
  for (let round = 0; round < 6 && last.code !== 0; round++) {
    story.push('mend');
    mend(w);
    last = await goOn();
  }
  expect(last.code, last.told).toBe(0);
  rmSync(w.root, { recursive: true });
}

test('exit 0 means that the branch is the checked tree, and no commit loses anything', async () => {
  const stories = fc.record({
    steps: fc.array(fc.constantFrom(...Object.keys(STEPS)), { minLength: 2, maxLength: 2 }),
    acts: fc.array(fc.constantFrom(...Object.keys(ACTS)), { minLength: 5, maxLength: 5 }),
  });
  const [seen, used] = [new Set(), new Set()];
  const property = fc.asyncProperty(stories, (story) => {
    for (const name of [...story.steps, ...story.acts]) used.add(name);
    return play(story, seen);
  });
  await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true, unbiased: true });
  expect([...used].sort()).toEqual([...Object.keys(STEPS), ...Object.keys(ACTS)].sort());
  expect([...seen].sort()).toEqual(['approval', 'blocked', 'changed', 'complete', 'misses']);
}, 3_600_000);
