import { closeSync, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprint, inFolder, readIfPresent, writeAtomic } from '../notebooks/files.ts';
import { inspect } from './inspect.ts';
import { LargeFiles } from './large-files.ts';
import { findRepository, type Repository } from './repository.ts';
import { differingPaths, fromRaw, line, type RawPath } from './run.ts';
import { createShadow, indexedPaths, type Shadow } from './shadow.ts';
import { stager } from './stage.ts';

export interface FileChange {
  /** Relative to the working folder. */
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  oldPath?: string;
}

export interface CheckpointOptions {
  workdir: string;
  pairing: string;
  /** A folder outside the tree, for the index that is kept between turns. */
  privateDir: string;
  /** Absolute paths that no checkpoint holds. `.loopd/` never is in one. */
  exclude: string[];
  /** No checkpoint holds a larger file, unless git tracks it or has it under LFS. Default: no limit. */
  maxFileSize?(): number;
}

/** Null without git, outside a repository, or in a folder that the enclosing repository ignores. */
export async function openCheckpoints(options: CheckpointOptions): Promise<Checkpoints | null> {
  const repository = await findRepository(options.workdir);
  return repository && new Checkpoints(options, await openShadow(repository, options));
}

const DIFF = ['diff-tree', '-r', '--find-renames', '-l1500', '--no-ext-diff', '--no-textconv'];
const STATUS: Record<string, FileChange['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

/** Snapshots of the working folder, each a git tree whose root is that folder. */
export class Checkpoints {
  readonly #options: CheckpointOptions;
  #shadow: Shadow;
  #large: LargeFiles;
  #stage: () => Promise<boolean>;
  #store: string;
  #last: string | undefined;
  #indexed: { print: string; paths: string[] } | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(options: CheckpointOptions, shadow: Shadow) {
    this.#options = options;
    this.#shadow = shadow;
    this.#large = largeFilesOf(shadow, options);
    this.#stage = stager(shadow, options.exclude, this.#large);
    this.#store = storeIdentity(shadow.repository);
  }

  get shadow(): Shadow {
    return this.#shadow;
  }

  /** The files that the last checkpoint left out for their size, relative to the working folder. */
  get largeFiles(): { path: string; size: number; mtimeMs: number }[] {
    return [...this.#large.found].map(([path, { size, mtimeMs }]) => ({ path: this.#inWorkdir(path), size, mtimeMs }));
  }

  /** Those that the user's git neither tracks nor ignores, as of the last checkpoint. */
  get untracked(): string[] {
    return this.#large.untracked.map((path) => this.#inWorkdir(path));
  }

  #inWorkdir(path: RawPath): string {
    return fromRaw(path).slice(this.#shadow.repository.prefix.length);
  }

  /** Records the tree as it stands and returns its id. */
  take(label: string): Promise<string> {
    const taken = this.#queue.then(() => this.#takeOrRecover(label));
    this.#queue = taken.catch(() => {});
    return taken;
  }

  async changes(from: string, to: string): Promise<FileChange[]> {
    if (from === to) return [];
    const { stdout } = await this.#shadow.git([...DIFF, '-z', '--name-status', treeId(from), treeId(to)]);
    const fields = stdout.toString().split('\0');
    const changes: FileChange[] = [];
    for (let at = 0; at + 1 < fields.length; ) {
      const status = STATUS[fields[at++]?.[0] ?? ''] ?? 'modified';
      const first = fields[at++] ?? '';
      changes.push(
        status === 'renamed' ? { path: fields[at++] ?? '', status, oldPath: first } : { path: first, status },
      );
    }
    return changes;
  }

  /** Unlike `changes` it reads no file's content, so a renamed file is two paths. */
  async changedPaths(from: string, to: string, only?: 'added'): Promise<string[]> {
    if (from === to) return [];
    return (await differingPaths(this.#shadow.git, treeId(from), treeId(to), { only })).map(fromRaw);
  }

  /** Writes the unified diff, in the order of `changes`, to a path or an open file. */
  async writeDiff(from: string, to: string, file: string | number): Promise<void> {
    const output = typeof file === 'number' ? file : inFolder(file, () => openSync(file, 'w'));
    try {
      if (from !== to) await this.#shadow.git([...DIFF, '--patch', treeId(from), treeId(to)], { output });
    } finally {
      if (output !== file) closeSync(output);
    }
  }

  /** A file's text in a checkpoint, if it is there. */
  async read(tree: string, path: string): Promise<string | undefined> {
    const { code, stdout } = await this.#shadow.git(['cat-file', 'blob', `${treeId(tree)}:${path}`], { allow: [128] });
    return code === 0 ? stdout.toString() : undefined;
  }

  /** Whether the last checkpoint holds this file, or anything in this folder; an ignored one it does not. Starts no process. */
  covers(path: string): boolean {
    const print = fingerprint(join(this.#shadow.dir, 'index'));
    if (!print) return false;
    if (this.#indexed?.print !== print) this.#indexed = { print, paths: indexedPaths(this.#shadow) };
    const name = this.#shadow.repository.prefix + path.replace(/\/$/, '');
    return this.#indexed.paths.some((held) => held.startsWith(name) && (held[name.length] ?? '/') === '/');
  }

  async #takeOrRecover(label: string): Promise<string> {
    if (storeIdentity(this.#shadow.repository) === this.#store) {
      try {
        return await this.#take(label);
      } catch {
        // A killed daemon's lock, a file that vanished while git read it, a damaged index or pruned objects:
        // starting afresh mends them all, and any other fault shows again below.
      }
    }
    this.#last = undefined;
    const repository = await findRepository(this.#options.workdir);
    if (!repository) throw new Error(`${this.#options.workdir} is no longer in a git repository`);
    for (const name of ['index', 'index.lock']) rmSync(join(this.#shadow.dir, name), { force: true, recursive: true });
    this.#shadow = await openShadow(repository, this.#options);
    this.#large = largeFilesOf(this.#shadow, this.#options);
    this.#stage = stager(this.#shadow, this.#options.exclude, this.#large);
    this.#store = storeIdentity(repository);
    return this.#take(label);
  }

  async #take(label: string): Promise<string> {
    const changed = await this.#stage();
    if (!changed && this.#last) return this.#last;
    const tree = await writeTree(this.#shadow);
    if (tree !== this.#last) {
      // The id in the name keeps a repeated label from releasing an older tree.
      const ref = `refs/loopd/${this.#options.pairing}/${label.replace(/[^\w-]/g, '_')}-${tree.slice(0, 12)}`;
      const { git, commonDir } = this.#shadow.repository;
      rmSync(join(commonDir, `${ref}.lock`), { force: true });
      await git(['-c', 'core.logAllRefUpdates=false', 'update-ref', ref, tree]);
    }
    this.#last = tree;
    return tree;
  }
}

function largeFilesOf(shadow: Shadow, { maxFileSize = () => Infinity }: CheckpointOptions): LargeFiles {
  return new LargeFiles(shadow, maxFileSize);
}

async function openShadow(repository: Repository, { privateDir, exclude }: CheckpointOptions): Promise<Shadow> {
  const dir = join(privateDir, 'checkpoints.git');
  const shadow = await createShadow(repository, dir);
  // An index that was made for another folder or repository would carry its files over.
  const purpose = JSON.stringify({ format: 1, workdir: repository.workdir, store: storeIdentity(repository), exclude });
  if (readIfPresent(join(dir, 'purpose.json')) !== purpose) {
    rmSync(join(dir, 'index'), { force: true });
    writeAtomic(join(dir, 'purpose.json'), purpose, { sync: false });
  }
  return shadow;
}

/** Changes when the repository is removed or made anew. */
function storeIdentity({ commonDir }: Repository): string {
  const stat = inspect(join(commonDir, 'objects', 'info')) ?? inspect(join(commonDir, 'objects'));
  return `${commonDir}:${stat?.ino}:${stat?.birthtimeMs}`;
}

async function writeTree({ git, repository: { prefix } }: Shadow): Promise<string> {
  if (!prefix) return line(await git(['write-tree']));
  try {
    return line(await git(['write-tree', `--prefix=${prefix}`]));
  } catch (error) {
    if (!/^(?=.* not found).*prefix /m.test(String(error))) throw error;
    return line(await git(['mktree'], { input: '' }));
  }
}

export function treeId(id: string): string {
  if (!/^[0-9a-f]{7,64}$/.test(id)) throw new Error(`"${id}" is not the id of a checkpoint`);
  return id;
}
