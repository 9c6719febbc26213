import { accessSync, constants, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { realPath } from '../notebooks/paths.ts';
import { addHistory, checkOutCopy } from './clone.ts';
import { trialCommit } from './commit.ts';
import { confined, copyOnce } from './copy.ts';
import { findRepository } from './repository.ts';
import { fromRaw, records } from './run.ts';
import { throwIfCancelled } from './scope.ts';
import { inspect } from './stage.ts';
import { readStanding } from './standing.ts';

/** Copies of the work in which anything may be run. Each function returns the project's folder inside `target`. */

export interface CleanCopy {
  /** The pairing's worktree, and a checkpoint of it. */
  workdir: string;
  tree: string;
  /** `worktree.copy`, and where it takes its files from. */
  copy: readonly string[];
  project: string;
}

/** What someone would get who checked out the branch, once that holds `tree`. */
export async function makeCleanCopy({ workdir, tree, copy, project }: CleanCopy, target: string): Promise<string> {
  const standing = await readStanding(workdir);
  const { repository, record } = standing;
  await checkOutCopy(repository, target, await trialCommit(standing, tree), record.branch);
  const folder = resolve(target, repository.prefix);
  mkdirSync(folder, { recursive: true });
  for (const entry of copy.map((each) => confined(project, each))) {
    const source = join(project, entry);
    if (existsSync(source)) await copyOnce(realPath(source), join(folder, confined(folder, entry)));
  }
  return folder;
}

/** The files as they are, with what git ignores, such as installed packages. `leftOut` are absolute paths. */
export async function makeFullCopy(workdir: string, target: string, leftOut: readonly string[]): Promise<string> {
  const repository = await findRepository(workdir);
  const { top = workdir, prefix = '' } = repository ?? {};
  const filter = (path: string) => {
    throwIfCancelled();
    return !['.git', '.loopd'].includes(basename(path)) && !leftOut.includes(path) && canBeCopied(path);
  };
  const copy = async (path: string): Promise<void> => {
    const [from, to] = [resolve(top, path), resolve(target, path)];
    const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, force: false, filter };
    if (!filter(from)) return;
    // Node refuses to copy a folder into itself, as it would a project that holds loopd's own state.
    if (!to.startsWith(`${from}/`)) return cp(from, to, { ...options, mode: constants.COPYFILE_FICLONE });
    for (const name of readdirSync(from)) await copy(join(path, name));
  };
  mkdirSync(resolve(target, prefix), { recursive: true });
  await copy(prefix);
  if (!repository) return target;
  // Around the project's folder, a repository may be a whole home, so files that git knows nothing of stay behind.
  for (const which of prefix ? [['--cached'], ['--others', '--ignored', '--directory', '--exclude-standard']] : []) {
    const paths = records(await repository.git(['ls-files', '-z', ...which], { cwd: top })).map(fromRaw);
    for (const path of paths) if (!path.startsWith(prefix)) await copy(path);
  }
  await addHistory(repository, target);
  return resolve(target, prefix);
}

/** Not so a socket, a pipe, or a database's files that belong to another user. */
function canBeCopied(path: string): boolean {
  const stat = inspect(path);
  if (!stat?.isFile() && !stat?.isDirectory()) return stat?.isSymbolicLink() ?? false;
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
