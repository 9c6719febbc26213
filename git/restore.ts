import * as fs from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '../notebooks/files.ts';
import { errorMessage, LoopdError } from '../protocol/errors.ts';
import { oneLine } from '../protocol/text.ts';
import type { FileChange } from './checkpoints.ts';
import { type Checkpoints, treeId } from './checkpoints.ts';
import { inspect } from './inspect.ts';
import {
  ancestors,
  asRecords,
  type Entry,
  entries,
  fromRaw,
  line,
  onDisk,
  type RawPath,
  records,
  SYMLINK,
  toRaw,
} from './run.ts';
import { type Shadow, withScratch, writeEntries } from './shadow.ts';

/**
 * Makes the working folder what `to` recorded; `from` must be a checkpoint of the present. Files that are ignored, now
 * or in `to`, stay, as do large ones. If anything that no checkpoint holds would be lost, it refuses before it changes a file.
 */
export async function restoreTree(checkpoints: Checkpoints, from: string, to: string): Promise<void> {
  const { remove, write } = await plan(checkpoints, from, to);
  if ((await checkpoints.take('rewind')) !== from) {
    throw new LoopdError('Files changed while the rewind was being prepared, so nothing was restored. Run it again.');
  }
  const { shadow } = checkpoints;
  const at = (path: RawPath) => onDisk(shadow.repository.workdir, path);
  const replaced = write.map((entry) => ({ entry, old: inspect(at(entry.path)) }));
  for (const path of remove) fs.rmSync(at(path), { force: true });
  await writeEntries(shadow, write, shadow.repository.workdir);
  for (const { entry, old } of replaced) {
    // Git records only whether a file is executable; a private file must not come back readable to all.
    if (old?.isFile() && entry.mode !== SYMLINK) fs.chmodSync(at(entry.path), permissions(old.mode, entry.mode));
  }
  const emptied = [...new Set(remove.flatMap(ancestors))].sort((a, b) => b.length - a.length);
  for (const folder of emptied) {
    if (inspect(at(folder))?.isDirectory() && fs.readdirSync(at(folder)).length === 0) fs.rmdirSync(at(folder));
  }
}

/** What `restoreTree` would do to each file. It refuses in the same cases. */
export async function planRestore(checkpoints: Checkpoints, from: string, to: string): Promise<FileChange[]> {
  const { remove, write, present } = await plan(checkpoints, from, to);
  const changes: FileChange[] = [
    ...remove.map((path) => ({ path: fromRaw(path), status: 'deleted' as const })),
    ...write.map(({ path }) => ({ path: fromRaw(path), status: present.has(path) ? 'modified' : 'added' }) as const),
  ];
  return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
}

interface Plan {
  remove: RawPath[];
  write: Entry[];
  present: Map<RawPath, Entry>;
}

async function plan({ shadow, largeFiles }: Checkpoints, from: string, to: string): Promise<Plan> {
  const [now, then] = await Promise.all([listTree(shadow, from), listTree(shadow, to)]);
  const present = new Map(now.map((entry) => [entry.path, entry]));
  const large = new Set(largeFiles.map(({ path }) => toRaw(path)));
  const write = then.filter(
    ({ path, id, mode }) => !large.has(path) && (present.get(path)?.id !== id || present.get(path)?.mode !== mode),
  );
  const wanted = new Set(then.map((entry) => entry.path));
  const extra = [...present.keys()].filter((path) => !wanted.has(path));
  const kept = await ignoredThen(shadow, then, extra);
  const folders = new Set(write.flatMap((entry) => ancestors(entry.path)));
  const inTheWay = (path: RawPath) => folders.has(path) || ancestors(path).some((folder) => wanted.has(folder));
  const result = { remove: extra.filter((path) => !kept.has(path) || inTheWay(path)), write, present };
  await refuseLosses(shadow, result);
  return result;
}

async function listTree({ git }: Shadow, tree: string): Promise<Entry[]> {
  try {
    await git(['rev-list', '--objects', '--quiet', treeId(tree)]);
    return entries(await git(['ls-tree', '-r', '-z', tree]));
  } catch (error) {
    throw new LoopdError(
      `The checkpoint ${oneLine(tree, 64)} is not in this repository, so nothing was restored. ` +
        `Its refs under refs/loopd/ may have been dropped. (${errorMessage(error)})`,
    );
  }
}

/** The paths that the rules of that time ignore. The checkpoint cannot tell whether they existed, so they stay. */
export function ignoredThen(shadow: Shadow, then: Entry[], paths: RawPath[]): Promise<Set<RawPath>> {
  const { top, prefix } = shadow.repository;
  return withScratch(async (scratch) => {
    if (paths.length === 0) return new Set();
    fs.mkdirSync(join(scratch, prefix), { recursive: true });
    for (const folder of prefix ? ['', ...ancestors(prefix.slice(0, -1))] : []) {
      fs.writeFileSync(join(scratch, folder, '.gitignore'), readIfPresent(join(top, folder, '.gitignore')) ?? '');
    }
    const rules = then.filter(({ path }) => /(^|\/)\.gitignore$/.test(path));
    await writeEntries(shadow, rules, join(scratch, prefix));
    const lead = `./${toRaw(prefix)}`;
    const ignored = await shadow.git(['check-ignore', '--no-index', '-z', '--stdin'], {
      cwd: scratch,
      env: { GIT_WORK_TREE: scratch },
      input: asRecords(paths.map((path) => lead + path)),
      allow: [1],
    });
    return new Set(records(ignored).map((path) => path.slice(lead.length)));
  });
}

async function refuseLosses(shadow: Shadow, { remove, write, present }: Plan): Promise<void> {
  const at = (path: RawPath) => onDisk(shadow.repository.workdir, path);
  const going = new Set(remove);
  const unsaved = new Set<RawPath>();
  const filesIn = (path: RawPath): RawPath[] =>
    inspect(at(path))?.isDirectory()
      ? fs.readdirSync(at(path), 'latin1').flatMap((name) => filesIn(`${path}/${name}`))
      : [path];
  for (const entry of write.filter(({ path }) => !present.has(path))) {
    const blocker = ancestors(entry.path).find((folder) => inspect(at(folder))?.isDirectory() === false);
    const found = blocker === undefined ? inspect(at(entry.path)) : undefined;
    const lost = blocker !== undefined ? [blocker] : found ? filesIn(entry.path) : [];
    if (found && !found.isDirectory() && (await holdsAlready(shadow, entry, found))) continue;
    for (const path of lost) if (!going.has(path)) unsaved.add(path);
  }
  if (unsaved.size) {
    throw refusal(
      [...unsaved],
      'would be overwritten, and no checkpoint holds them (git ignores them, or they are too large)',
      'Move them away',
    );
  }

  const may = (path: RawPath, mode: number) => {
    try {
      fs.accessSync(at(path), mode);
      return true;
    } catch {
      return false;
    }
  };
  const barred = [...remove, ...write.map((entry) => entry.path)].filter((path) => {
    const folder = ancestors(path).findLast((parent) => inspect(at(parent))?.isDirectory()) ?? '';
    return !may(folder, fs.constants.W_OK) || (inspect(at(path))?.isFile() && !may(path, fs.constants.R_OK));
  });
  if (barred.length) throw refusal(barred, 'cannot be read or replaced by your user', 'Mend their permissions');
}

async function holdsAlready({ git, repository }: Shadow, entry: Entry, found: fs.Stats): Promise<boolean> {
  const path = onDisk(repository.workdir, entry.path);
  if (!found.isSymbolicLink() && !found.isFile()) return false;
  const input = found.isFile() ? fs.readFileSync(path) : fs.readlinkSync(path, 'buffer');
  return line(await git(['hash-object', '--stdin'], { input })) === entry.id;
}

function refusal(paths: RawPath[], problem: string, wayOut: string): LoopdError {
  const names = paths.slice(0, 10).map((path) => `  ${oneLine(fromRaw(path))}\n`);
  const more = paths.length > 10 ? `  and ${paths.length - 10} more\n` : '';
  return new LoopdError(
    `Nothing was restored. These files ${problem}:\n${names.join('')}${more}${wayOut}, then try again.`,
  );
}

function permissions(old: number, gitMode: string): number {
  const executable = gitMode === '100755';
  if (executable === Boolean(old & 0o100)) return old & 0o777;
  return (old & 0o666) | (executable ? (old & 0o444) >> 2 : 0);
}
