import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { heldOnlyBy, type Ref, removeLooseObjects, sizeOfObjects, updateRefs } from '../../git/prune.ts';
import type { Repository } from '../../git/repository.ts';
import { removeFolder } from '../../notebooks/copies.ts';
import { diskUse } from '../../notebooks/disk-use.ts';
import { readJsonObject, writeAtomic } from '../../notebooks/files.ts';
import { journalPath } from '../../notebooks/journal.ts';

/** In bytes. */
export interface Freed {
  output: number;
  checkpoints: number;
  /** Checkpoints that nothing holds any more, and that only git's own `gc` can remove. */
  leftToGit: number;
}

/** When the pairing last did anything. */
export const lastActive = (dir: string) => statSync(journalPath(dir), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Drops a notebook's raw output, and `refs` with what only they hold. `since` is its `lastActive`. Safe to repeat. */
export async function collect(
  dir: string,
  repository: Repository | null,
  refs: readonly Ref[],
  since: number,
): Promise<Freed> {
  const turns = join(dir, 'turns');
  const before = diskUse(turns);
  await removeFolder(turns);
  const freed = { output: before - diskUse(turns), checkpoints: 0, leftToGit: 0 };
  // Once the refs are gone, only this file says which objects were theirs.
  const path = join(dir, '.collecting.json');
  const begun = readJsonObject(path) as { refs?: Ref[]; since?: number } | undefined;
  const all = [...(begun?.refs ?? []), ...refs];
  if (!repository || all.length === 0) return freed;
  writeAtomic(path, JSON.stringify({ format: 1, refs: all, since }));
  await updateRefs(
    repository,
    refs.map(({ name }) => `delete ${name}`),
  );
  const objects = await heldOnlyBy(repository, all);
  // A tree goes after what it holds, so that a second run finds the rest.
  freed.checkpoints = removeLooseObjects(repository, objects.toReversed(), since);
  freed.leftToGit = await sizeOfObjects(repository, objects);
  rmSync(path, { force: true });
  return freed;
}
