import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { errorMessage } from '../protocol/errors.ts';
import { printable } from '../protocol/text.ts';
import { workBesideMerge } from './beside-merge.ts';
import { treeId } from './checkpoints.ts';
import { contentOf } from './content.ts';
import { inspect } from './inspect.ts';
import { clearStaleLock } from './locks.ts';
import { conflictMarkers, STEP_AND_MERGE, unfinishedOperation } from './obstacles.ts';
import type { Repository } from './repository.ts';
import { asRecords, line, onDisk, records } from './run.ts';
import { checkedOutAt, contains, lookUp, readStanding, refresh, type Standing, sameStanding } from './standing.ts';
import { blindMoves, unseenChanges, type Witness } from './unseen.ts';

export type Committed =
  /** The branch holds the checkpoint, in this commit. */
  | { kind: 'held'; commit: string }
  | { kind: 'obstacle'; problem: string }
  /** Someone used git meanwhile, so the checkpoint may be out of date. */
  | { kind: 'moved' };

/** The branch holds the commit, but the worktree's HEAD or index could not be brought in line with it. */
export class FailedAfterCommit extends Error {}

export interface CommitOptions {
  /** Read before the checkpoint was taken. */
  standing?: Standing;
  witness?: Witness | null;
}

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
  const { repository } = standing;
  const { git } = repository;
  const unfinished = unfinishedOperation(standing);
  if (unfinished) return { kind: 'obstacle', problem: unfinished };

  const { parents, base } = await ancestry(standing);
  const [first = ''] = parents;
  const [content, moves] = await Promise.all([contentOf(standing, treeId(tree), base, parents), blindMoves(standing)]);
  const problem =
    (await unseenChanges(standing, moves, content, options.witness)) ??
    (await conflictMarkers(standing, content, parents));
  if (problem) return { kind: 'obstacle', problem };

  let commit = first;
  const beside = await workBesideMerge(repository, parents, content);
  if (parents.length > 1 || content !== (await lookUp(git, `${first}^{tree}`))) {
    const env = await fallbackIdentity(repository);
    const make = async (tree: string, from: string[], text: string) =>
      line(
        await git(['commit-tree', '--no-gpg-sign', ...from.flatMap((id) => ['-p', id]), tree], {
          input: `${text}\n`,
          env,
        }),
      );
    const subject = printable(message).trim() || 'Step';
    if (beside) commit = await make(beside, [first], subject);
    commit = await make(
      content,
      [commit, ...parents.slice(1)],
      beside ? subject.replace(/$/m, ' (the merge)') : subject,
    );
  }
  if (!sameStanding(standing, await refresh(standing))) return { kind: 'moved' };
  await advance(standing, commit, { wasInDoubt: moves.length > 0, isSplit: !!beside });
  return { kind: 'held', commit };
}

export const TRIAL_SUBJECT = 'The work as it stands';

/** A commit with the files that `commitStep` would give the branch. No ref is moved. */
export async function trialCommit(standing: Standing, tree: string): Promise<string> {
  const { git } = standing.repository;
  const { parents, base } = await ancestry(standing);
  const content = await contentOf(standing, treeId(tree), base, parents);
  const [first = ''] = parents;
  if (content === (await lookUp(git, `${first}^{tree}`))) return first;
  const args = ['commit-tree', '--no-gpg-sign', '-m', TRIAL_SUBJECT, ...parents.flatMap((id) => ['-p', id])];
  return line(await git([...args, content], { env: await fallbackIdentity(standing.repository) }));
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
  await clearStaleLock(join(gitDir, 'index.lock'), repository.top);
  return { parents, base: line(await git(['write-tree'])) };
}

/** Moves the branch, then brings the worktree's HEAD and index in line. After a crash it can be done again. */
async function advance(standing: Standing, commit: string, how: { wasInDoubt: boolean; isSplit: boolean }) {
  const { repository, record, tip, onBranch } = standing;
  const { git, gitDir, commonDir } = repository;
  const ref = `refs/heads/${record.branch}`;
  for (const lock of [join(commonDir, ref), join(gitDir, 'HEAD'), join(gitDir, 'index')]) {
    await clearStaleLock(`${lock}.lock`, repository.top);
  }
  // The reflog entry tells the next commit that the files were in step with this one.
  const made = how.isSplit ? STEP_AND_MERGE : 'loopd: accepted step';
  const why = ['-m', commit === tip ? 'loopd found the files in step' : made];
  if (commit !== tip || how.wasInDoubt) {
    await git(['update-ref', '--create-reflog', ...why, onBranch ? 'HEAD' : ref, commit, tip]);
  }
  await followBranch(standing, why).catch((cause) => {
    throw new FailedAfterCommit(errorMessage(cause), { cause });
  });
}

async function followBranch({ repository, record, onBranch, merging, picking }: Standing, why: string[]) {
  const { git } = repository;
  if (!onBranch) await git(['symbolic-ref', ...why, 'HEAD', `refs/heads/${record.branch}`]);
  await git(['reset', '--quiet', 'HEAD', '--', '.']);
  await keepPresentFilesInView(repository);
  if (merging.length) await git(['merge', '--quit']);
  if (picking) await git(['cherry-pick', '--quit']);
}

/** Variables that name loopd as the author, if git knows nobody. */
export async function fallbackIdentity({ git }: Repository): Promise<NodeJS.ProcessEnv> {
  const env: NodeJS.ProcessEnv = {};
  for (const role of ['AUTHOR', 'COMMITTER']) {
    const { code } = await git(['-c', 'user.useConfigOnly=true', 'var', `GIT_${role}_IDENT`], { allow: [128] });
    if (code !== 0) Object.assign(env, { [`GIT_${role}_NAME`]: 'loopd', [`GIT_${role}_EMAIL`]: 'loopd@localhost' });
  }
  return env;
}

/** The reset marks a file outside a sparse checkout as left out even if it is there, which would hide its deletion. */
async function keepPresentFilesInView({ git, gitDir, workdir }: Repository): Promise<void> {
  if (!existsSync(join(gitDir, 'info', 'sparse-checkout'))) return;
  const asStored = ['-c', 'sparse.expectFilesOutsideOfPatterns=true'];
  const present = records(await git([...asStored, 'ls-files', '-z', '-t']))
    .flatMap((entry) => (entry.startsWith('S ') ? [entry.slice(2)] : []))
    .filter((path) => inspect(onDisk(workdir, path)));
  if (present.length === 0) return;
  await git([...asStored, 'update-index', '-z', '--no-skip-worktree', '--stdin'], { input: asRecords(present) });
}
