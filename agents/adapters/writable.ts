import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readIfPresent } from '../../notebooks/files.ts';
import { foldersUp } from '../../notebooks/paths.ts';
import type { TurnRequest } from '../adapter.ts';

/**
 * The folders beside its own that a sandboxed turn may write. A sandbox keeps a git folder read-only unless it
 * is named, even inside one that is, and then nothing can be committed.
 */
export function writableFolders({ cwd, writeDirs = [] }: TurnRequest): string[] {
  const root = foldersUp(cwd).at(-1) ?? cwd;
  const dotGit = join(root, '.git');
  if (existsSync(join(dotGit, 'HEAD'))) return [...writeDirs, dotGit];
  // A linked worktree has a file instead. The agent can edit it, so it counts only within the given folders.
  const linked = resolve(root, /^gitdir: (.+)/.exec(readIfPresent(dotGit) ?? '')?.[1] ?? '');
  return writeDirs.some((dir) => linked.startsWith(`${dir}/`)) ? [...writeDirs, linked] : writeDirs;
}
