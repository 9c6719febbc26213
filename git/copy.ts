import { mkdirSync, renameSync } from 'node:fs';
import { cp, readdir, rm } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { listFolder, temporaryName } from '../notebooks/files.ts';
import { realPath } from '../notebooks/paths.ts';
import { LoopdError } from '../protocol/errors.ts';
import { inspect } from './inspect.ts';
import { fromRaw, records } from './run.ts';
import { throwIfCancelled } from './scope.ts';
import { findWorktree } from './standing.ts';

/** What `worktree.copy` does. */

/** The entry as a plain path below `root`. */
export function confined(root: string, entry: string): string {
  const path = resolve(root, entry);
  const inside = relative(root, path);
  if (![path, realPath(path)].every((each) => each.startsWith(`${root}/`)) || /^\.(git|loopd)(\/|$)/.test(inside)) {
    throw new LoopdError(
      `worktree.copy names "${entry}", which leads outside the project's files. ` +
        'Name a file or folder inside it, or fetch this one in worktree.setup.',
    );
  }
  return inside;
}

/** The files and links that these entries name in `project`, relative to it. */
export async function filesUnder(project: string, entries: readonly string[]): Promise<string[]> {
  const files: string[] = [];
  const walk = async (path: string) => {
    throwIfCancelled();
    for (const child of await readdir(join(project, path), { withFileTypes: true })) {
      if (child.isDirectory()) await walk(join(path, child.name));
      else files.push(join(path, child.name));
    }
  };
  for (const entry of entries) {
    const found = inspect(realPath(join(project, entry)));
    if (found?.isDirectory()) await walk(entry);
    else if (found) files.push(entry);
  }
  return files;
}

/** Copies what is missing, each part whole or not at all, and leaves what the pairing has changed since. */
export async function copyOnce(source: string, target: string): Promise<void> {
  const present = inspect(target);
  if (present?.isDirectory() && inspect(source)?.isDirectory()) {
    for (const name of listFolder(source)) await copyOnce(join(source, name), join(target, name));
  } else if (!present) {
    mkdirSync(dirname(target), { recursive: true });
    const temporary = temporaryName(target).replace(/\.\d+\.tmp$/, '.tmp');
    await rm(temporary, { recursive: true, force: true });
    const filter = () => {
      throwIfCancelled();
      return true;
    };
    await cp(source, temporary, { recursive: true, verbatimSymlinks: true, filter });
    renameSync(temporary, target);
  }
}

/** The copied files that git shows as untracked. */
export async function unignoredCopies(workdir: string): Promise<string[]> {
  const { repository, record } = await findWorktree(workdir);
  if (!record.copiedFiles?.length) return [];
  const untracked = records(await repository.git(['ls-files', '-z', '--others', '--exclude-standard'])).map(fromRaw);
  const copied = new Set(record.copiedFiles);
  return untracked.filter((path) => copied.has(path));
}
