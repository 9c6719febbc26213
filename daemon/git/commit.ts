import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { printable } from '../../protocol/text.ts';
import { treeId } from './checkpoints.ts';
import { contentOf } from './content.ts';
import { conflictMarkers, unfinishedOperation } from './obstacles.ts';
import type { Repository } from './repository.ts';
import { line } from './run.ts';
import { inspect } from './stage.ts';
import { checkedOutAt, contains, lookUp, readStanding, refresh, type Standing, sameStanding } from './standing.ts';
import { blindMoves, unseenChanges } from './unseen.ts';

export type Committed =
  /** The branch holds the checkpoint, in this commit. */
  | { kind: 'held'; commit: string }
  | { kind: 'obstacle'; problem: string }
  /** Someone used git meanwhile, so the checkpoint may be out of date. */
  | { kind: 'moved' };

export interface CommitOptions {
  /** Read before the checkpoint was taken. */
  standing?: Standing;
  /** An earlier checkpoint of this step. */
  seen?: string | null;
}

const STALE_LOCK_MS = 2000;

/**
 * Commits a worktree on the pairing's branch, unless that holds it already. `tree` must be a checkpoint of the files
 * as they are now: an older one would undo whatever has been merged or committed since.
 */
export async function commitStep(
  workdir: string,
  tree: string,
  message: string,
  options: CommitOptions = {},
): Promise<Committed> {
  const standing = options.standing ?? (await readStanding(workdir));
  const { repository, merging, picking } = standing;
  const { git } = repository;
  const unfinished = unfinishedOperation(standing);
  if (unfinished) return { kind: 'obstacle', problem: unfinished };

  const { parents, base } = await ancestry(standing);
  const [first = ''] = parents;
  const [content, moves] = await Promise.all([contentOf(standing, treeId(tree), base, parents), blindMoves(standing)]);
  const problem =
    (await unseenChanges(standing, moves, content, options.seen)) ??
    (merging.length || picking ? await conflictMarkers(standing, content, parents) : undefined);
  if (problem) return { kind: 'obstacle', problem };

  let commit = first;
  if (parents.length > 1 || content !== (await lookUp(git, `${first}^{tree}`))) {
    const call = { input: `${printable(message).trim() || 'Step'}\n`, env: await fallbackIdentity(repository) };
    commit = line(await git(['commit-tree', '--no-gpg-sign', ...parents.flatMap((id) => ['-p', id]), content], call));
  }
  if (!sameStanding(standing, await refresh(standing))) return { kind: 'moved' };
  await advance(standing, commit, moves.length > 0);
  return { kind: 'held', commit };
}

/** The parents of the next commit, and the tree that supplies whatever lies outside the checkpoint. */
async function ancestry(standing: Standing): Promise<{ parents: string[]; base: string }> {
  const { repository, record, tip, head, merging, picking, onBranch } = standing;
  const { git, gitDir } = repository;
  if (!tip && !head) throw new Error(`the branch ${record.branch} is gone`);
  const elsewhere = !onBranch && tip && (await checkedOutAt(git, record.branch));
  if (elsewhere) throw new Error(`${record.branch} is checked out in ${elsewhere}; switch to another branch there`);

  // An executor may have committed on a branch of its own, and those commits are kept.
  const continues = !tip || (await contains(git, head, tip));
  const parents = [continues ? head : tip];
  for (const other of [head, ...merging]) {
    if (other && !(await contains(git, parents[0] ?? '', other))) parents.push(other);
  }
  if (!merging.length && !picking) return { parents, base: parents.at(-1) ?? '' };
  await clearStaleLock(join(gitDir, 'index.lock'));
  return { parents, base: line(await git(['write-tree'])) };
}

/** Moves the branch, then brings the worktree's HEAD and index in line. After a crash it can be done again. */
async function advance(standing: Standing, commit: string, wasInDoubt: boolean): Promise<void> {
  const { repository, record, tip, onBranch, merging, picking } = standing;
  const { git, gitDir, commonDir } = repository;
  const ref = `refs/heads/${record.branch}`;
  for (const lock of [join(commonDir, ref), join(gitDir, 'HEAD'), join(gitDir, 'index')]) {
    await clearStaleLock(`${lock}.lock`);
  }
  // The reflog entry tells the next commit that the files were in step with this one.
  const why = ['-m', commit === tip ? 'loopd found the files in step' : 'loopd: accepted step'];
  if (commit !== tip || wasInDoubt) {
    await git(['update-ref', '--create-reflog', ...why, onBranch ? 'HEAD' : ref, commit, tip]);
  }
  if (!onBranch) await git(['symbolic-ref', ...why, 'HEAD', ref]);
  await git(['reset', '--quiet', 'HEAD', '--', '.']);
  if (merging.length) await git(['merge', '--quit']);
  if (picking) await git(['cherry-pick', '--quit']);
}

async function fallbackIdentity({ git }: Repository): Promise<NodeJS.ProcessEnv> {
  const env: NodeJS.ProcessEnv = {};
  for (const role of ['AUTHOR', 'COMMITTER']) {
    const { code } = await git(['-c', 'user.useConfigOnly=true', 'var', `GIT_${role}_IDENT`], { allow: [128] });
    if (code !== 0) Object.assign(env, { [`GIT_${role}_NAME`]: 'loopd', [`GIT_${role}_EMAIL`]: 'loopd@localhost' });
  }
  return env;
}

/** The worktree and its branch are loopd's, so a lock there that outlasts a moment is a killed process's. */
async function clearStaleLock(path: string): Promise<void> {
  const lock = inspect(path);
  if (!lock) return;
  const wait = Math.min(STALE_LOCK_MS, lock.mtimeMs + STALE_LOCK_MS - Date.now());
  if (wait > 0) await sleep(wait);
  if (inspect(path)?.mtimeMs === lock.mtimeMs) rmSync(path, { force: true });
}
