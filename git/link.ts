import { existsSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { listFolder, readIfPresent, writeAtomic } from '../notebooks/files.ts';
import { realPath } from '../notebooks/paths.ts';
import { RECORD } from './record.ts';
import type { Repository } from './repository.ts';

// A worktree and its repository each hold the other's absolute path. Moving the repository breaks one half of that
// link; copying it leaves two repositories that claim one worktree.

/** Git's own folders for the worktree at `path`. */
export function adminFolders({ commonDir }: Repository, path: string): string[] {
  return listFolder(join(commonDir, 'worktrees'))
    .map((name) => join(commonDir, 'worktrees', name))
    .filter((dir) => resolve(dir, readIfPresent(join(dir, 'gitdir'))?.trimEnd() ?? '') === join(path, '.git'));
}

export type Link =
  | { kind: 'ours'; adminDir: string }
  /** Nothing is there, or a checkout that was cut short. */
  | { kind: 'missing' }
  /** The folder belongs to another repository, or to none any more. */
  | { kind: 'foreign' };

/**
 * Says whose the folder at `path` is, and mends the link on this repository's side. `git worktree repair` would not do:
 * run in a copy, it takes every worktree away from the original.
 */
export function mendLink(repository: Repository, path: string): Link {
  if (listFolder(path).length === 0) return { kind: 'missing' };
  const claims = adminFolders(repository, path);
  const pointer = readIfPresent(join(path, '.git'))?.slice('gitdir: '.length).trimEnd();
  // With no pointer, `.git` is missing or is a repository in its own right.
  const target = realPath(resolve(path, pointer ?? '.git'));
  const isTaken = existsSync(target) && !claims.map(realPath).includes(target);
  if (isTaken) for (const dir of claims) rmSync(dir, { recursive: true, force: true });
  if (isTaken || claims.length === 0) return { kind: 'foreign' };
  // The index is the last thing that a checkout writes, and the record follows it.
  const adminDir = claims.find((dir) => ['index', RECORD].some((name) => existsSync(join(dir, name))));
  if (!adminDir) return { kind: 'missing' };
  if (target !== realPath(adminDir)) writeAtomic(join(path, '.git'), `gitdir: ${adminDir}\n`);
  return { kind: 'ours', adminDir };
}

/** `wanted`, or the first path beside it that is not someone else's. */
export function freePath(repository: Repository, wanted: string): string {
  for (let number = 1; ; number++) {
    const path = number === 1 ? wanted : `${wanted}-${number}`;
    if (mendLink(repository, path).kind !== 'foreign') return path;
  }
}
