import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Checkpoints } from '../../git/checkpoints.ts';
import { inspect } from '../../git/inspect.ts';
import { mendLink } from '../../git/link.ts';
import { updateRefs } from '../../git/prune.ts';
import type { Repository } from '../../git/repository.ts';
import { line } from '../../git/run.ts';
import { bundleUnsavedSubmodules } from '../../git/submodules.ts';
import { uncommittedPaths } from '../../git/trial.ts';
import { removeBranch, removeWorktree } from '../../git/worktree.ts';
import { checkpointsFolder } from '../../notebooks/paths.ts';
import type { PairingState } from '../../protocol/pairing/state.ts';
import type { Site } from '../context.ts';
import { type Desk, warn } from './bench.ts';
import { keptWork } from './refs.ts';
import { filesToKeep, setAside } from './set-aside.ts';

/** The edits in a worktree that its branch lacks, from its top. Call it after a checkpoint. */
export async function uncommittedWork({ worktree }: PairingState, checkpoints: Checkpoints): Promise<string[]> {
  const { repository } = checkpoints.shadow;
  const never = [...(worktree?.copiedFiles ?? []), ...checkpoints.largeFiles.map(({ path }) => path)];
  const excused = new Set(never.map((path) => repository.prefix + path));
  return (await uncommittedPaths(repository)).filter((path) => !excused.has(path));
}

/** The checkpoints of the pairing's worktree, if that is there and is this repository's. */
export async function openWorktree({ pairing, workspace }: Site, project: Repository): Promise<Checkpoints | null> {
  const { worktree } = pairing.state;
  return worktree && existsSync(worktree.path) && mendLink(project, worktree.path).kind === 'ours'
    ? workspace.checkpoints()
    : null;
}

/**
 * Removes the worktree, and the branch if it is still at `tip`. With `isSaved`, a commit holds the uncommitted work in
 * the project's folder. Safe to repeat.
 */
export async function removeWorktreeAndBranch(
  desk: Desk,
  project: Repository,
  tip: string,
  { isSaved = false } = {},
): Promise<void> {
  const { state, place } = desk.pairing;
  if (!state.worktree) return;
  const checkpoints = await openWorktree(desk, project);
  if (checkpoints) {
    const { top, prefix } = checkpoints.shadow.repository;
    await checkpoints.take('last');
    const isInCommit = (path: string) => isSaved && path.startsWith(prefix) && !inspect(join(top, path))?.isDirectory();
    const uncommitted = (await uncommittedWork(state, checkpoints)).filter((path) => !isInCommit(path));
    const submodules = await bundleUnsavedSubmodules(checkpoints.shadow.repository);
    setAside(desk, top, [...submodules, ...(await filesToKeep(state, checkpoints, place.project)), ...uncommitted]);
    if (!isSaved) await keepDetachedCommits(desk, checkpoints.shadow.repository);
  }
  await removeWorktree(project, state.worktree.path);
  const obstacle = await removeBranch(project, state.worktree.branch, tip);
  if (obstacle) warn(desk, `the branch ${state.worktree.branch} stays, as ${obstacle}`);
  rmSync(checkpointsFolder(place.dir), { recursive: true, force: true });
}

/** Commits that were made on a detached HEAD would go with the worktree's reflog. */
async function keepDetachedCommits(desk: Desk, worktree: Repository): Promise<void> {
  const commit = line(
    await worktree.git(['rev-list', '-1', 'HEAD', '--not', '--branches', '--remotes', '--tags'], { allow: [128] }),
  );
  if (!commit) return;
  const ref = keptWork(`${desk.pairing.place.pairing}.${commit.slice(0, 12)}`);
  await updateRefs(worktree, [`update ${ref} ${commit}`]);
  warn(desk, `the worktree had commits that are on no branch. They are kept as ${ref}`);
}
