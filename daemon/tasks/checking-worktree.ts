import { existsSync } from 'node:fs';
import { hasUncommittedWork } from '../../git/branch.ts';
import { mendLink } from '../../git/link.ts';
import { lookUp } from '../../git/standing.ts';
import { repositoryForWorktree } from '../../git/worktree.ts';
import { errorMessage } from '../../protocol/errors.ts';
import type { Site } from '../context.ts';
import { throwIfFatal } from '../workspace.ts';
import { ensureWorktree } from './place-worktree.ts';

/**
 * A worktree that the user has merged and removed comes back when the result must be checked. It goes again
 * afterwards: the work lives in the project now, and is mended and next checked there.
 */

export async function bringBackForChecking(site: Site): Promise<void> {
  const { pairing } = site;
  const { git } = await repositoryForWorktree(pairing.place.project);
  const hadBranch = Boolean(await lookUp(git, `refs/heads/${pairing.state.worktree?.branch}`));
  await ensureWorktree(site, false);
  const { worktree, lastCommit } = pairing.state;
  if (!worktree || !lastCommit) return;
  pairing.dispatch({ type: 'worktree', worktree: { ...worktree, forChecking: { commit: lastCommit, hadBranch } } });
}

/** It stays for good if work has been done in it. With `justChecked`, any uncommitted change is the checks' own. */
export async function removeAfterChecking({ pairing }: Site, { justChecked }: { justChecked: boolean }): Promise<void> {
  const { worktree, wasComplete } = pairing.state;
  if (!worktree?.forChecking) return;
  const { forChecking, ...lasting } = worktree;
  try {
    const repository = await repositoryForWorktree(pairing.place.project);
    const { git } = repository;
    const link = existsSync(worktree.path) ? mendLink(repository, worktree.path) : undefined;
    const isUnused =
      wasComplete &&
      link?.kind === 'ours' &&
      forChecking.commit === (await lookUp(git, `refs/heads/${worktree.branch}`)) &&
      (justChecked || !(await hasUncommittedWork(repository, worktree.path, link.adminDir)));
    if (isUnused) await git(['worktree', 'remove', '--force', '--force', worktree.path]);
    if (isUnused && !forChecking.hadBranch) await git(['branch', '--delete', '--force', worktree.branch]);
  } catch (error) {
    throwIfFatal(error, worktree.path);
    pairing.dispatch({ type: 'remark', tag: 'warning', text: `not cleaned up: ${errorMessage(error)}` });
  }
  pairing.dispatch({ type: 'worktree', worktree: lasting });
}
