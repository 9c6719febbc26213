import { createHash } from 'node:crypto';
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
} from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isInside } from '../notebooks/folders.ts';
import { realPath } from '../notebooks/paths.ts';
import { addHistory, checkOutCopy } from './clone.ts';
import { trialCommit } from './commit.ts';
import { confined, copyOnce, filesUnder } from './copy.ts';
import { inspect } from './inspect.ts';
import type { WorktreeRecord } from './record.ts';
import { findRepository, type Repository } from './repository.ts';
import { fromRaw, records, userGit } from './run.ts';
import { throwIfCancelled } from './scope.ts';
import { lookUp, readStanding } from './standing.ts';

/** Copies of the work in which anything may be run. Each function returns the project's folder inside `target`. */

export interface CleanCopy {
  /** The pairing's worktree, and a checkpoint of it. */
  workdir: string;
  tree: string;
  /** What is checked out in place of a commit of `tree`. */
  commit?: string;
  /** `worktree.copy`, and where it takes its files from. */
  copy: readonly string[];
  project: string;
}

/** What someone would get who checked out the branch, once that holds `tree`. */
export async function makeCleanCopy(
  { workdir, tree, commit, copy, project }: CleanCopy,
  target: string,
): Promise<string> {
  const standing = await readStanding(workdir);
  const source = { commit: commit ?? (await trialCommit(standing, tree)), copy, project, record: standing.record };
  return copyOfCommit(standing.repository, source, target);
}

/** The same for any commit. `record` is that of the worktree whose work the commit is. */
export async function copyOfCommit(
  repository: Repository,
  { commit, copy, project, record }: Pick<CleanCopy, 'copy' | 'project'> & { commit: string; record?: WorktreeRecord },
  target: string,
): Promise<string> {
  await checkOutCopy(repository, target, commit, record?.branch);
  const folder = resolve(target, repository.prefix);
  mkdirSync(folder, { recursive: true });
  const entries = copy.map((entry) => confined(project, entry));
  if (entries.length === 0) return folder;
  // A folder that is copied may hold tracked files too, and one that the work has deleted must not come back.
  const tracked = records(await userGit(project)(['--literal-pathspecs', 'ls-files', '-z', '--', ...entries])).map(
    fromRaw,
  );
  const deleted = tracked.filter((path) => !inspect(join(folder, path)) && !record?.copiedFiles?.includes(path));
  for (const entry of entries) {
    const source = join(project, entry);
    if (existsSync(source)) await copyOnce(realPath(source), join(folder, confined(folder, entry)));
  }
  for (const path of deleted) await rm(join(folder, path), { force: true, recursive: true });
  const isTracked = new Set(tracked);
  await redirectLinks(
    project,
    (await filesUnder(project, entries)).filter((path) => !isTracked.has(path)),
    folder,
  );
  return folder;
}

/** The result lists the tracked files of a copy that have changed since this call, relative to `folder`. */
export async function watchTrackedFiles(folder: string): Promise<() => Promise<string[]>> {
  const git = userGit(folder);
  const head = await lookUp(git, 'HEAD');
  const args = [
    'diff',
    '-z',
    '--name-only',
    '--relative',
    '--no-renames',
    '--diff-filter=MDT',
    '--ignore-submodules',
    head,
  ];
  const digest = (path: string) =>
    inspect(path)?.isFile() ? createHash('sha256').update(readFileSync(path)).digest('hex') : '';
  const differing = async () =>
    new Map(records(await git(args)).map((raw) => [fromRaw(raw), digest(join(folder, fromRaw(raw)))]));
  const earlier = await differing();
  return async () => [...(await differing())].filter(([path, now]) => earlier.get(path) !== now).map(([path]) => path);
}

/** The files as they are, with what git ignores, such as installed packages. `leftOut` are absolute paths. */
export async function makeFullCopy(workdir: string, target: string, leftOut: readonly string[]): Promise<string> {
  const repository = await findRepository(workdir);
  const { top = workdir, prefix = '' } = repository ?? {};
  const filter = (from: string, to: string) => {
    throwIfCancelled();
    if (['.git', '.loopd'].includes(basename(from)) || leftOut.includes(from)) return false;
    const stat = inspect(from);
    if (stat?.isSymbolicLink() && !inspect(to)) {
      mkdirSync(dirname(to), { recursive: true });
      symlinkSync(linkInCopy(from, top, target), to);
    }
    // Not a socket or a pipe, nor a database's files that belong to another user.
    return Boolean(stat?.isFile() || stat?.isDirectory()) && isReadable(from);
  };
  const copy = async (path: string): Promise<void> => {
    const [from, to] = [resolve(top, path), resolve(target, path)];
    const options = { recursive: true, preserveTimestamps: true, force: false, filter };
    if (!filter(from, to)) return;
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

/** A link to something in the project leads to its copy, however it gets there, and any other to where it led. */
function linkInCopy(link: string, top: string, target: string): string {
  const written = readlinkSync(link);
  const meant = resolve(dirname(link), written);
  const inCopy = (path: string) => join(target, relative(top, path));
  if (!isAbsolute(written) && resolve(inCopy(dirname(link)), written) === inCopy(meant) && isInside(meant, top))
    return written;
  const real = realPath(meant);
  return isInside(real, top) ? inCopy(real) : meant;
}

/** Among the copied files, a link into the project would test the project's code in place of the branch's. */
async function redirectLinks(project: string, paths: readonly string[], folder: string): Promise<void> {
  for (const path of paths) {
    const [from, to] = [join(project, path), join(folder, path)];
    if (!inspect(from)?.isSymbolicLink() || !inspect(to)?.isSymbolicLink()) continue;
    const wanted = linkInCopy(from, project, folder);
    // What only the project has stays in reach, as it is from the worktree.
    if (!isAbsolute(wanted) || !isInside(wanted, folder) || !existsSync(wanted)) continue;
    await rm(to);
    symlinkSync(wanted, to);
  }
}

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
