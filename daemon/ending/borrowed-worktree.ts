import { existsSync } from 'node:fs';
import type { Checkpoints } from '../../git/checkpoints.ts';
import { detachAt, returnToBranch, uncommittedPaths, unstagedPaths, untrackedInTheWay } from '../../git/trial.ts';
import type { Bench, Desk } from './bench.ts';
import { setAsideAndTell } from './set-aside.ts';

/** A trial takes the worktree off its branch and brings it back. Whatever anyone writes there meanwhile is set aside. */

export async function beginTrial(bench: Bench, target: string): Promise<void> {
  const { repository } = bench.checkpoints.shadow;
  const why = 'of the worktree would be overwritten by the target, which tracks a file of that name';
  setAsideAndTell(bench, repository.top, await untrackedInTheWay(repository, target), why);
  bench.pairing.dispatch({ type: 'trial', tree: await bench.checkpoints.take('landing') });
}

/** Afterwards the worktree's files are those of `commit`. */
export async function moveTo(bench: Bench, commit: string): Promise<void> {
  await setAsideEdits(bench, bench.checkpoints, await unstagedPaths(bench.checkpoints.shadow.repository));
  await detachAt(bench.checkpoints.shadow.repository, commit);
}

/** With `wasCut`, the user may have worked in the worktree since, and may have staged that. */
export async function endTrial(desk: Desk, { wasCut = false } = {}): Promise<void> {
  const { pairing, workspace } = desk;
  const { trial, worktree } = pairing.state;
  if (!trial) return;
  const checkpoints = await workspace.checkpoints();
  if (worktree && checkpoints) {
    const { repository } = checkpoints.shadow;
    await setAsideEdits(desk, checkpoints, await (wasCut ? uncommittedPaths : unstagedPaths)(repository));
    await returnToBranch(repository, worktree.branch);
  } else if (existsSync(workspace.workdir)) return;
  pairing.dispatch({ type: 'trial', tree: null });
}

/** Of `paths`, those that are not as they were when the trial began. */
async function setAsideEdits(desk: Desk, checkpoints: Checkpoints, paths: readonly string[]): Promise<void> {
  const { trial } = desk.pairing.state;
  if (!trial || paths.length === 0) return;
  const { top, prefix } = checkpoints.shadow.repository;
  const changed = new Set(await checkpoints.changedPaths(trial, await checkpoints.take('landing')));
  const edited = paths.filter((path) => !path.startsWith(prefix) || changed.has(path.slice(prefix.length)));
  setAsideAndTell(desk, top, edited, 'changed in the worktree while it was being landed');
}
