import type { Stats } from 'node:fs';
import { inspect } from './inspect.ts';
import { asRecords, onDisk, type RawPath, records } from './run.ts';
import type { Shadow } from './shadow.ts';

/** Keeps untracked files that are over a size out of the checkpoints, and so out of the repository and its commits. */
export class LargeFiles {
  readonly #shadow: Shadow;
  readonly #limit: () => number;
  /** As the user's index has them. */
  #tracked = new Set<RawPath>();
  /** Any of these may grow, so each is measured before every checkpoint. */
  #untracked = new Set<RawPath>();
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
    const list = async (...which: string[]) =>
      new Set(records(await git(['ls-files', '-z', ...which, ...scope], { cwd: top })));
    this.#tracked = await list('--cached');
    this.#untracked = await list('--others', '--exclude-standard');
  }

  /** Brings `found` up to date, with the files that are new to the checkpoints too. Returns whether it has gained any. */
  async look(appeared: readonly RawPath[] = []): Promise<boolean> {
    const { git, repository } = this.#shadow;
    const limit = this.#limit();
    const large = new Map<RawPath, Stats>();
    for (const path of appeared) if (!this.#tracked.has(path)) this.#untracked.add(path);
    for (const path of this.#untracked) {
      const stat = inspect(onDisk(repository.top, path));
      if (!stat) this.#untracked.delete(path);
      else if (stat.isFile() && stat.size > limit) large.set(path, stat);
    }
    for (const path of await this.#excused([...large.keys()])) large.delete(path);
    const gained = [...large.keys()].filter((path) => !this.found.has(path));
    this.found = large;
    if (gained.length) await git(['update-index', '-z', '--force-remove', '--stdin'], { input: asRecords(gained) });
    return gained.length > 0;
  }

  /** Those that are under LFS or ignored. Any step may have added such a rule, so git is asked each time. */
  async #excused(paths: RawPath[]): Promise<RawPath[]> {
    if (paths.length === 0) return [];
    const { git, repository } = this.#shadow;
    const filters = records(
      await repository.git(['check-attr', '-z', '--stdin', 'filter'], { cwd: repository.top, input: asRecords(paths) }),
    );
    const input = asRecords(paths.map((path) => `./${path}`));
    const ignored = records(await git(['check-ignore', '--no-index', '-z', '--stdin'], { input, allow: [1, 128] }));
    return [...paths.filter((_, index) => filters[3 * index + 2] === 'lfs'), ...ignored.map((path) => path.slice(2))];
  }
}
