import { join, relative } from 'node:path';
import { inspect } from './inspect.ts';
import { findRepository } from './repository.ts';
import { differingPaths, fromRaw, onDisk, type RawPath, records, toRaw } from './run.ts';
import { lookUp } from './standing.ts';

/** Enough of the user's own checkout to tell later what changed in it. It stores no file's content. */
export interface CheckoutSnapshot {
  head: string;
  /** The size and times of each file that differs from HEAD, by its path from the repository's top. */
  prints: Record<RawPath, string>;
}

/** `ignoredFiles` are watched too; they are relative to the project. */
export async function snapshotCheckout(project: string, ignoredFiles: readonly string[]) {
  const repository = await findRepository(project);
  if (!repository) return undefined;
  const { git, top, prefix } = repository;
  const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=all'];
  const [head, dirty] = await Promise.all([lookUp(git, 'HEAD'), git(args, { cwd: top }).then(records)]);
  const paths = [...dirty.map((entry) => entry.slice(3)), ...ignoredFiles.map((file) => toRaw(join(prefix, file)))];
  const print = (path: RawPath) => {
    const stat = inspect(onDisk(top, path));
    return stat ? `${stat.size}:${stat.mtimeMs}:${stat.ctimeMs}` : 'absent';
  };
  const snapshot: CheckoutSnapshot = { head, prints: Object.fromEntries(paths.map((path) => [path, print(path)])) };
  return { snapshot, repository };
}

/** The files that were edited or committed since `before`, relative to the project. */
export async function changedInCheckout(project: string, ignoredFiles: readonly string[], before: CheckoutSnapshot) {
  const found = await snapshotCheckout(project, ignoredFiles);
  if (!found) return [];
  const { snapshot: now, repository } = found;
  const { git, top, workdir } = repository;
  const edited = Object.keys({ ...before.prints, ...now.prints }).filter(
    (path) => before.prints[path] !== now.prints[path],
  );
  const committed =
    before.head === now.head ? [] : await differingPaths(git, before.head, now.head, { cwd: top, allow: [128] });
  return [...new Set([...edited, ...committed])].map((path) => relative(workdir, join(top, fromRaw(path)))).sort();
}
