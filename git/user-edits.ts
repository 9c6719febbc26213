import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from './inspect.ts';
import type { Repository } from './repository.ts';
import { ignoredThen } from './restore.ts';
import {
  type Entry,
  entries,
  fromRaw,
  GITLINK,
  type Git,
  indexInfo,
  line,
  onDisk,
  type RawPath,
  treeChanges,
} from './run.ts';
import { type Shadow, withScratch } from './shadow.ts';
import { lookUp } from './standing.ts';

/** In the user's own tree, a pairing's change has to be told from theirs. All trees here are checkpoints. */

const MOST_COMPARED = 200;
const isSame = (one?: Entry, other?: Entry) => one?.id === other?.id && one?.mode === other?.mode;

/**
 * How the tree would stand had only the user worked in it: `start` with each of their `edits`. `entangled` are the files
 * in which an edit of theirs builds on the pairing's lines, and so cannot be had without those.
 */
export function withUserEdits({ git }: Shadow, start: string, edits: readonly (readonly [string, string])[]) {
  return withScratch(async (scratch) => {
    const entangled = new Set<RawPath>();
    if (edits.length === 0) return { tree: start, entangled: [] };
    const files = new Map(entries(await git(['ls-tree', '-r', '-z', start])).map((entry) => [entry.path, entry]));
    for (const [from, to] of edits) {
      for (const { path, before, after } of await treeChanges(git, from, to)) {
        const mine = files.get(path);
        const isPlain = isSame(mine, before) || isSame(mine, after);
        const merged = isPlain ? after : mine && before && after && (await merge(git, scratch, [mine, before, after]));
        if (merged) files.set(path, merged);
        else if (isPlain) files.delete(path);
        if (isPlain) entangled.delete(path);
        else if (!merged) entangled.add(path);
      }
    }
    return { tree: await treeOf(git, [...files.values()]), entangled: [...entangled].map(fromRaw) };
  });
}

async function merge(git: Git, scratch: string, versions: [Entry, Entry, Entry]): Promise<Entry | undefined> {
  const paths = versions.map((_, index) => join(scratch, `${index}`));
  for (const [index, { id }] of versions.entries()) {
    writeFileSync(join(scratch, `${index}`), (await git(['cat-file', 'blob', id])).stdout);
  }
  // The exit code counts the conflicts.
  const allow = Array.from({ length: 255 }, (_, index) => index + 1);
  const { code, stdout } = await git(['merge-file', '--stdout', ...paths], { allow });
  const [mine, before, after] = versions;
  if (code !== 0) return undefined;
  const id = line(await git(['hash-object', '-w', '--stdin'], { input: stdout }));
  return { path: mine.path, id, mode: before.mode === after.mode ? mine.mode : after.mode };
}

export function treeOf(git: Git, files: readonly Entry[], base?: string): Promise<string> {
  return withScratch(async (scratch) => {
    const call = { env: { GIT_INDEX_FILE: join(scratch, 'index') } };
    if (base) await git(['read-tree', base], call);
    await git(['update-index', '-z', '--index-info'], { ...call, input: indexInfo(files) });
    return line(await git(['write-tree'], call));
  });
}

/** Files of the user's, such as `.env`, that only look new because the pairing has taken away their ignore rule. */
export async function unignoredSince(shadow: Shadow, [from, to]: [string, string], began: number): Promise<Entry[]> {
  const changes = await treeChanges(shadow.git, from, to);
  if (!changes.some(({ path }) => path.endsWith('.gitignore'))) return [];
  const isOld = ({ path }: Entry) => (inspect(onDisk(shadow.repository.workdir, path))?.mtimeMs ?? began) < began;
  const old = changes.flatMap(({ before, after }) => (!before && after && isOld(after) ? after : []));
  const ignored = await ignoredThen(
    shadow,
    entries(await shadow.git(['ls-tree', '-r', '-z', from])),
    old.map(({ path }) => path),
  );
  return old.filter(({ path }) => ignored.has(path));
}

/** Those of `paths` that `tree` has otherwise than `commit`, line endings and filters aside. */
export async function uncommittedAmong(repository: Repository, commit: string, tree: string, paths: readonly string[]) {
  const { git, prefix, top } = repository;
  const committed = (await lookUp(git, `${commit}:${prefix}`)) || line(await git(['mktree'], { input: '' }));
  const wanted = new Set(paths);
  const changes = await treeChanges(git, committed, tree, { cwd: top });
  // A checkpoint has a submodule's files where a commit has only a link.
  const submodules = changes.filter(({ before }) => before?.mode === GITLINK).map(({ path }) => `${path}/`);
  const differing = changes.filter(
    ({ path }) => wanted.has(fromRaw(path)) && !submodules.some((folder) => path.startsWith(folder)),
  );
  const found: string[] = [];
  for (const [index, { path, before, after }] of differing.entries()) {
    if (before && after && index < MOST_COMPARED) {
      const input = (await git(['cat-file', 'blob', after.id])).stdout;
      if (line(await git(['hash-object', '--stdin', `--path=${fromRaw(path)}`], { input })) === before.id) continue;
    }
    found.push(fromRaw(path));
  }
  return found;
}
