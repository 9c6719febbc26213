import { hasWork, mergedByHand } from '../git/fork.ts';
import { type Git, userGit } from '../git/run.ts';
import type { Place } from '../notebooks/paths.ts';
import type { StateFile } from '../protocol/pairing/state-file.ts';

/** The dashboard asks every second, and the answer for two commits never changes. */
const known = new Map<string, boolean>();

async function remembered(git: Git, target: string, tip: string): Promise<boolean> {
  const has = known.get(target + tip) ?? (await hasWork(git, target, tip));
  known.set(target + tip, has);
  return has;
}

/** Where the user has merged a finished pairing's branch themselves. Whatever git cannot tell counts as nowhere. */
export async function landedByHand(
  { project }: Place,
  { worktree, commit = null, base = null, targets = [] }: StateFile,
): Promise<StateFile['landed']> {
  if (!worktree) return null;
  const found = await mergedByHand(
    userGit(project),
    { branch: worktree.branch, commit, base, targets },
    remembered,
  ).catch(() => undefined);
  return found ? { into: found.into, how: 'by-hand', commit: found.commit } : null;
}
