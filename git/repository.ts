import { realpathSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { type Git, GitKilled, line, userGit } from './run.ts';
import { throwIfCancelled } from './scope.ts';

export interface Repository {
  /** The folder that loopd works in, with symlinks resolved. */
  workdir: string;
  top: string;
  /** From `top` to `workdir`: empty, or with a trailing slash. */
  prefix: string;
  gitDir: string;
  /** Holds the objects and refs; differs from `gitDir` in a linked worktree. */
  commonDir: string;
  objectFormat: string;
  git: Git;
}

/** The repository that holds `folder`. Null without git, outside a repository, or if the repository ignores it. */
export async function findRepository(folder: string): Promise<Repository | null> {
  // Git reports the disk's letter case, and only the native call does too.
  const workdir = realpathSync.native(folder);
  const args = ['rev-parse', '--show-toplevel', '--absolute-git-dir', '--git-common-dir', '--show-object-format'];
  const found = await userGit(workdir)(args).catch((error) => {
    if (error instanceof GitKilled) throw error;
  });
  throwIfCancelled();
  const [top, gitDir, common, format] = found ? line(found).split('\n') : [];
  if (!top || !gitDir || !common) return null;
  const inside = relative(top, workdir);
  if (inside === '..' || inside.startsWith('../')) return null;
  const git = userGit(workdir, { GIT_DIR: gitDir, GIT_WORK_TREE: top });
  if (inside && (await isIgnored(git, top, inside))) return null;
  const objectFormat = format === 'sha256' ? format : 'sha1';
  return {
    workdir,
    top,
    prefix: inside && `${inside}/`,
    gitDir,
    commonDir: resolve(workdir, common),
    objectFormat,
    git,
  };
}

async function isIgnored(git: Git, top: string, inside: string): Promise<boolean> {
  const { code } = await git(['check-ignore', '-q', '--', `./${inside}`], { cwd: top, allow: [1, 128] });
  return code === 0;
}
