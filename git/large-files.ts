import type { Stats } from 'node:fs';
import { inspect } from './inspect.ts';
import { asRecords, onDisk, type RawPath, records } from './run.ts';
import type { Shadow } from './shadow.ts';

/** Keeps untracked files that are over a size out of the checkpoints, and so out of the repository and its commits. */
export class LargeFiles {
  readonly #shadow: Shadow;
  readonly #limit: () => number;
  /** What the user's git does not track, and what has appeared since its index last changed. Any of them may grow. */
  #untracked = new Set<RawPath>();
  /** Large, but tracked. */
  #exempt = new Set<RawPath>();
  /** From the repository's top. */
  found = new Map<RawPath, Stats>();

  constructor(shadow: Shadow, limit: () => number) {
    this.#shadow = shadow;
    this.#limit = limit;
  }

  get untracked(): RawPath[] {
    return [...this.#untracked];
  }

  /** Call it when the user's index or ignore rules have changed. */
  async relist(scope: string[]): Promise<void> {
    const { git, top } = this.#shadow.repository;
    const others = await git(['ls-files', '-z', '--others', '--exclude-standard', ...scope], { cwd: top });
    this.#untracked = new Set(records(others));
    this.#exempt.clear();
  }

  /** Brings `found` up to date, with these new files too. Returns whether it now has other files. */
  async look(appeared: readonly RawPath[] = []): Promise<boolean> {
    const { top } = this.#shadow.repository;
    const limit = this.#limit();
    const large = new Map<RawPath, Stats>();
    for (const path of appeared) this.#untracked.add(path);
    for (const path of this.#untracked) {
      const stat = inspect(onDisk(top, path));
      if (!stat) this.#untracked.delete(path);
      else if (stat.isFile() && stat.size > limit) large.set(path, stat);
    }
    if (large.size) await this.#exemptSome(large);
    const earlier = this.found;
    this.found = large;
    const grown = [...large.keys()].filter((path) => !earlier.has(path));
    if (grown.length)
      await this.#shadow.git(['update-index', '-z', '--force-remove', '--stdin'], { input: asRecords(grown) });
    return grown.length > 0 || large.size !== earlier.size;
  }

  /** A step may have added a rule for LFS or an ignore rule, so those are asked for each time. */
  async #exemptSome(large: Map<RawPath, Stats>): Promise<void> {
    const { git, top } = this.#shadow.repository;
    if ([...large.keys()].some((path) => !this.found.has(path) && !this.#exempt.has(path))) {
      for (const path of records(await git(['ls-files', '-z'], { cwd: top })))
        if (large.has(path)) this.#exempt.add(path);
    }
    const paths = [...large.keys()];
    const [filters, ignored] = await Promise.all([
      git(['check-attr', '-z', '--stdin', 'filter'], { cwd: top, input: asRecords(paths) }).then(records),
      this.#shadow.git(['check-ignore', '--no-index', '-z', '--stdin'], {
        input: asRecords(paths.map((path) => `./${path}`)),
        allow: [1, 128],
      }),
    ]);
    for (const path of records(ignored)) large.delete(path.slice(2));
    for (const [index, path] of paths.entries()) {
      if (this.#exempt.has(path) || filters[3 * index + 2] === 'lfs') large.delete(path);
    }
  }
}
