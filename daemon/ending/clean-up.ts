import { cpSync, existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Checkpoints } from '../../git/checkpoints.ts';
import { inspect } from '../../git/inspect.ts';
import { mendLink } from '../../git/link.ts';
import type { Repository } from '../../git/repository.ts';
import { uncommittedPaths } from '../../git/trial.ts';
import { removeBranch, removeWorktree } from '../../git/worktree.ts';
import { makeOwnerOnlyFolders } from '../../notebooks/folders.ts';
import { privateFolder } from '../../notebooks/paths.ts';
import { errorCode } from '../../protocol/errors.ts';
import { configOf, type PairingState } from '../../protocol/pairing/state.ts';
import type { Site } from '../context.ts';
import { type Desk, warn } from './bench.ts';

/** What is in a worktree, is in no commit, and would be missed: paths from its top. Call it after a checkpoint. */
export function filesToKeep(state: PairingState, { largeFiles, shadow }: Checkpoints, project: string): string[] {
  const { workdir, prefix } = shadow.repository;
  const copied = [...configOf(state).worktree.copy, ...(state.worktree?.copiedFiles ?? [])];
  const isAsInProject = (path: string) => {
    const [here, there] = [join(workdir, path), join(project, path)];
    const [one, other] = [inspect(here), inspect(there)];
    return (
      !one?.isFile() || (other?.isFile() && one.size === other.size && readFileSync(here).equals(readFileSync(there)))
    );
  };
  const paths = [
    ...largeFiles.map(({ path }) => path).filter((path) => !copied.includes(path)),
    ...state.ignoredFiles.filter((path) => !path.split('/').includes('node_modules')),
    ...copied.filter((path) => !isAsInProject(path)),
  ];
  return [...new Set(paths)].filter((path) => inspect(join(workdir, path))).map((path) => prefix + path);
}

/** The edits in a worktree that its branch lacks, from its top. Call it after a checkpoint. */
export async function uncommittedWork({ worktree }: PairingState, checkpoints: Checkpoints): Promise<string[]> {
  const { repository } = checkpoints.shadow;
  const never = [...(worktree?.copiedFiles ?? []), ...checkpoints.largeFiles.map(({ path }) => path)];
  const excused = new Set(never.map((path) => repository.prefix + path));
  return (await uncommittedPaths(repository)).filter((path) => !excused.has(path));
}

/** Moves files below `root` to a folder of the pairing's own, which is on record first. */
export function setAside({ pairing }: Site, root: string, paths: readonly string[]): void {
  const present = paths.filter((path) => inspect(join(root, path)));
  if (present.length === 0) return;
  const stamp = new Date().toISOString().replace(/[-:.]/g, '');
  const folder = pairing.state.setAsideIn ?? join(privateFolder(pairing.place.dir, 'set-aside'), stamp);
  if (!pairing.state.setAsideIn) pairing.dispatch({ type: 'set-aside', folder });
  for (const path of present) {
    const [from, to] = [join(root, path), join(folder, path)];
    makeOwnerOnlyFolders(dirname(to));
    try {
      if (inspect(from)) renameSync(from, to);
    } catch (error) {
      if (!['EXDEV', 'ENOTEMPTY'].includes(errorCode(error) ?? '')) throw error;
      cpSync(from, to, { recursive: true, verbatimSymlinks: true });
      rmSync(from, { recursive: true, force: true });
    }
  }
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
    setAside(desk, top, [...filesToKeep(state, checkpoints, place.project), ...uncommitted]);
  }
  await removeWorktree(project, state.worktree.path);
  const obstacle = await removeBranch(project, state.worktree.branch, tip);
  if (obstacle) warn(desk, `the branch ${state.worktree.branch} stays, as ${obstacle}`);
  rmSync(join(privateFolder(place.dir), 'git'), { recursive: true, force: true });
}
