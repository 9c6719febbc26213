import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { readIfPresent, writeAtomic } from '../notebooks/files.ts';
import { makeFolders } from '../notebooks/folders.ts';
import type { Repository } from './repository.ts';
import { type Entry, fromRaw, type Git, indexInfo, records, runGit } from './run.ts';

/**
 * A git folder of loopd's own that shares only its objects with the user's repository. It has no hooks and none of
 * the user's settings, and its attributes outrank the project's, so files go in and come out byte for byte.
 */
export interface Shadow {
  dir: string;
  repository: Repository;
  git: Git;
  /** The files outside the tree that hold ignore rules. */
  ignoreFiles: string[];
}

const ATTRIBUTES = '* -text -filter -ident -working-tree-encoding !eol !diff\n';
const FILE_SYSTEM_SETTINGS = 'filemode|symlinks|ignorecase|precomposeunicode|sharedrepository';

export async function createShadow(repository: Repository, dir: string): Promise<Shadow> {
  const pattern = `^core\\.(${FILE_SYSTEM_SETTINGS}|excludesfile)$`;
  const found = records(await repository.git(['config', '-z', '--get-regexp', pattern], { allow: [1] }));
  const settings = new Map(
    found.map((record) => fromRaw(record).slice('core.'.length).split('\n') as [string, string | undefined]),
  );
  const globalIgnore =
    settings.get('excludesfile')?.replace(/^~(?=\/)/, homedir()) ??
    join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore');
  settings.set('excludesfile', globalIgnore);

  const sha256 = repository.objectFormat === 'sha256';
  const config = [
    '[core]',
    `repositoryformatversion = ${sha256 ? 1 : 0}`,
    'quotepath = false',
    'compression = 1',
    'bigfilethreshold = 16m',
    ...[...settings].map(([key, value = 'true']) => `${key} = ${JSON.stringify(value)}`),
    '[index]',
    'version = 2',
    ...(sha256 ? ['[extensions]', 'objectformat = sha256'] : []),
  ];
  makeFolders(join(dir, 'refs'));
  const files = { HEAD: 'ref: refs/heads/none\n', config: `${config.join('\n')}\n`, 'info/attributes': ATTRIBUTES };
  for (const [name, content] of Object.entries(files)) {
    if (readIfPresent(join(dir, name)) !== content) writeAtomic(join(dir, name), content, { sync: false });
  }

  const env = {
    PATH: process.env.PATH,
    LC_ALL: 'C',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
    GIT_DIR: dir,
    GIT_WORK_TREE: repository.top,
    GIT_OBJECT_DIRECTORY: join(repository.commonDir, 'objects'),
  };
  const git: Git = (args, call) => runGit(args, { cwd: repository.top, ...call, env: { ...env, ...call?.env } });
  return { dir, repository, git, ignoreFiles: [join(repository.commonDir, 'info', 'exclude'), globalIgnore] };
}

export function copyIgnoreRules({ dir, repository }: Shadow): void {
  const rules = readIfPresent(join(repository.commonDir, 'info', 'exclude')) ?? '';
  writeFileSync(join(dir, 'info', 'exclude'), `${rules}\n.loopd/\n`);
}

/** Writes stored files below `folder`, over whatever is in their way. */
export function writeEntries({ git }: Shadow, items: readonly Entry[], folder: string): Promise<void> {
  return withScratch(async (scratch) => {
    if (items.length === 0) return;
    const call = { cwd: folder, env: { GIT_INDEX_FILE: join(scratch, 'index'), GIT_WORK_TREE: folder } };
    await git(['update-index', '-z', '--index-info'], { ...call, input: indexInfo(items) });
    await git(['checkout-index', '--all', '--force'], call);
  });
}

/** The paths in the last checkpoint, from the repository's top. It starts no process. */
export function indexedPaths({ dir, repository }: Shadow): string[] {
  const index = readFileSync(join(dir, 'index'));
  // An entry of a version 2 index is stat data, an id, flags, and the name padded with NULs to a multiple of 8.
  const beforeName = 40 + (repository.objectFormat === 'sha256' ? 32 : 20) + 2;
  const paths: string[] = [];
  for (let at = 12, left = index.readUInt32BE(8); left > 0; left--) {
    const end = index.indexOf(0, at + beforeName);
    paths.push(index.toString('utf8', at + beforeName, end));
    at += (end - at + 8) & ~7;
  }
  return paths;
}

export async function withScratch<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'loopd-git-'));
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
