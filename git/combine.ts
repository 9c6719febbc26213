import { fallbackIdentity } from './commit.ts';
import type { Repository } from './repository.ts';
import { fromRaw, line, records } from './run.ts';
import { contains } from './standing.ts';

/** A commit that has all of these, made with no working tree. Only a real merge needs git 2.38. */
export async function combineCommits(
  repository: Repository,
  [first = '', ...others]: readonly string[],
  message: string,
): Promise<{ commit: string } | { conflicts: string[] }> {
  const { git } = repository;
  let commit = first;
  for (const other of others) {
    if (await contains(git, other, commit)) commit = other;
    if (await contains(git, commit, other)) continue;
    const merge = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', commit, other];
    const merged = await git(merge, { allow: [1] });
    const [tree = '', ...conflicts] = records(merged);
    if (merged.code !== 0) return { conflicts: conflicts.map(fromRaw) };
    const env = await fallbackIdentity(repository);
    commit = line(await git(['commit-tree', '--no-gpg-sign', '-p', commit, '-p', other, '-m', message, tree], { env }));
  }
  return { commit };
}
