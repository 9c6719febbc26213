import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { isInside } from '../notebooks/folders.ts';
import { inspect } from './inspect.ts';
import { asRecords, entries, GITLINK, line, onDisk, type RawPath, records, toRaw } from './run.ts';
import { createShadow, withScratch, writeEntries } from './shadow.ts';
import type { Standing } from './standing.ts';

/**
 * The tree of a commit: `base` with the checkpoint in place of the project's folder. A checkpoint holds raw bytes, so
 * the files that differ pass through the user's line-ending rules and filters (LFS), as in any commit.
 */
export function contentOf(standing: Standing, checkpoint: string, base: string, parents: string[]): Promise<string> {
  const { repository } = standing;
  const { git, prefix, workdir } = repository;
  return withScratch(async (scratch) => {
    const shadow = await createShadow(repository, join(scratch, 'git'));
    const [committed, wanted, flags, secret] = await Promise.all([
      git(['ls-tree', '-r', '-z', base]).then(entries),
      shadow.git(['ls-tree', '-r', '-z', checkpoint]).then(entries),
      git(['ls-files', '-z', '-t']).then(records),
      copiedAndUncommitted(standing, parents),
    ]);
    const old = new Map(committed.map((entry) => [entry.path, entry]));
    const submodules = committed.filter((entry) => entry.mode === GITLINK).map((entry) => entry.path);
    const within = (path: RawPath, roots: RawPath[]) => roots.some((root) => isInside(path, root));
    const changed = wanted.filter(({ path, id, mode }) => {
      const was = old.get(path);
      return !secret.has(path) && (was ? was.id !== id || was.mode !== mode : !within(path, submodules));
    });

    const held = new Set([...wanted.map((entry) => entry.path), ...submodules]);
    const tracked = new Map(flags.map((record) => [record.slice(2), record[0]]));
    // A checkpoint also lacks what a sparse checkout leaves out, and what cannot be read.
    const isUnseen = (path: RawPath) =>
      tracked.get(path) === 'S' ||
      (tracked.has(path) && inspect(onDisk(workdir, path))?.isFile() && !isBelowLink(path));
    const isBelowLink = (path: RawPath) =>
      [...path.matchAll(/\//g)].some(({ index }) => held.has(path.slice(0, index)));
    const gone = [...old.keys()].filter(
      (path) => secret.has(path) || (!held.has(path) && !within(path, ['.loopd']) && !isUnseen(path)),
    );

    const cwd = join(scratch, 'tree', prefix);
    mkdirSync(cwd, { recursive: true });
    await writeEntries(shadow, changed, cwd);
    const call = { cwd, env: { GIT_INDEX_FILE: join(scratch, 'index'), GIT_WORK_TREE: join(scratch, 'tree') } };
    const plain = ['core.sparseCheckout=false', 'core.splitIndex=false', 'core.safecrlf=false'];
    const inScratch = (args: string[], paths: RawPath[] = []) =>
      git([...plain.flatMap((setting) => ['-c', setting]), ...args], { ...call, input: asRecords(paths) });
    await inScratch(['read-tree', base]);
    if (gone.length) await inScratch(['update-index', '-z', '--force-remove', '--stdin'], gone);
    await inScratch(
      ['update-index', '-z', '--add', '--replace', '--stdin'],
      changed.map((entry) => entry.path),
    );
    return line(await inScratch(['write-tree']));
  });
}

/** A copied file that someone else has committed is tracked like any other: to drop it would undo their commit. */
async function copiedAndUncommitted({ repository, record }: Standing, parents: string[]): Promise<Set<RawPath>> {
  const copied = new Set(record.copiedFiles?.map(toRaw));
  for (const parent of copied.size ? parents : []) {
    for (const path of records(await repository.git(['ls-tree', '-r', '-z', '--name-only', parent])))
      copied.delete(path);
  }
  return copied;
}
