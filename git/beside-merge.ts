import { join } from 'node:path';
import type { Repository } from './repository.ts';
import { differingPaths, indexInfo, line, removal, treeChanges } from './run.ts';
import { withScratch } from './shadow.ts';
import { forkPoint } from './standing.ts';

/**
 * The first parent's tree with those changes of `content` that lie in files which the merge does not bring. Undefined
 * if there are none. They get a commit before the merge, since `git rebase` drops a merge with all that it holds.
 */
export async function workBesideMerge(repository: Repository, [first = '', ...others]: string[], content: string) {
  if (others.length === 0) return undefined;
  const { git, top } = repository;
  const brought = new Set<string>();
  for (const other of others) {
    const start = await forkPoint(git, first, other);
    for (const path of await differingPaths(git, start, other, { cwd: top })) brought.add(path);
  }
  const own = (await treeChanges(git, first, content, { cwd: top }))
    .filter(({ path }) => !brought.has(path))
    .map(({ path, after }) => after ?? removal(path, content));
  if (own.length === 0) return undefined;
  return withScratch(async (scratch) => {
    const plain = ['-c', 'core.sparseCheckout=false', '-c', 'core.splitIndex=false'];
    const call = { cwd: top, env: { GIT_INDEX_FILE: join(scratch, 'index') } };
    await git([...plain, 'read-tree', first], call);
    await git([...plain, 'update-index', '-z', '--index-info'], { ...call, input: indexInfo(own) });
    return line(await git([...plain, 'write-tree'], call));
  });
}
