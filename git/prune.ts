import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { TRIAL_SUBJECT } from './commit.ts';
import { inspect } from './inspect.ts';
import { clearStaleLock } from './locks.ts';
import type { Repository } from './repository.ts';
import { line } from './run.ts';
import { withoutInterruption } from './scope.ts';

/** What loopd's refs keep in the user's repository, and how that is given back. */

export interface Ref {
  name: string;
  id: string;
}

const rows = (text: string) => text.split('\n').filter(Boolean);

export async function refsBelow({ git }: Repository, folder: string): Promise<Ref[]> {
  return rows(line(await git(['for-each-ref', '--format=%(objectname) %(refname)', folder]))).map((row) => {
    const [id = '', name = ''] = row.split(' ');
    return { name, id };
  });
}

/** One transaction, with orders such as `delete REF`. */
export async function updateRefs({ git, commonDir, top }: Repository, orders: readonly string[]): Promise<void> {
  if (orders.length === 0) return;
  for (const name of ['packed-refs', ...orders.map((order) => order.split(' ')[1])]) {
    await clearStaleLock(join(commonDir, `${name}.lock`), top);
  }
  const input = `${orders.join('\n')}\n`;
  await withoutInterruption(() => git(['-c', 'core.logAllRefUpdates=false', 'update-ref', '--stdin'], { input }));
}

/** The objects that `refs` hold and that nothing else does: no other ref, no reflog, no index, and no loose commit such as a dropped stash. */
export async function heldOnlyBy(repository: Repository, refs: readonly Ref[]): Promise<string[]> {
  const { git, top } = repository;
  const list = async (tips: readonly Ref[], ...more: string[]) => {
    const args = [
      'rev-list',
      '--objects',
      '--no-object-names',
      '--missing=allow-any',
      '--ignore-missing',
      '--stdin',
      ...more,
    ];
    return rows(line(await git(args, { cwd: top, input: tips.map(({ id }) => `${id}\n`).join('') })));
  };
  if (refs.length === 0) return [];
  const names = new Set(refs.map(({ name }) => name));
  const others = (await refsBelow(repository, 'refs/')).filter(({ name }) => !names.has(name));
  // With every ref left out, --all stands for the HEAD of each worktree.
  const kept = new Set(await list(others, '--exclude=refs/*', '--all', '--reflog', '--indexed-objects'));
  const own = new Set((await list(refs)).filter((id) => !kept.has(id)));
  const all = await git([
    'cat-file',
    '--batch-all-objects',
    '--unordered',
    '--batch-check=%(objecttype) %(objectname)',
  ]);
  const loose = rows(line(all))
    .flatMap((row) => (row.startsWith('commit ') ? row.slice(7) : []))
    .filter((id) => !kept.has(id) && !own.has(id));
  const notLoopds = [
    'rev-list',
    '--no-walk',
    '--ignore-missing',
    '--stdin',
    '--invert-grep',
    `--grep=^${TRIAL_SUBJECT}$`,
  ];
  const users = loose.length ? rows(line(await git(notLoopds, { input: `${loose.join('\n')}\n` }))) : [];
  for (const id of await list(users.map((id) => ({ name: '', id })))) own.delete(id);
  return [...own];
}

/** Quicker than `heldOnlyBy`, and higher: it also counts what only a branch's older commits share with them. */
export async function sizeOfCheckpoints(repository: Repository): Promise<number> {
  const [ours, branches] = [await refsBelow(repository, 'refs/loopd/'), await refsBelow(repository, 'refs/heads/')];
  const tips = [...ours.map(({ id }) => id), ...branches.flatMap(({ id }) => [`^${id}`, `^${id}^{tree}`])];
  const args = ['rev-list', '--objects', '--no-object-names', '--missing=allow-any', '--stdin'];
  const listed = await repository.git(args, { input: tips.map((tip) => `${tip}\n`).join('') });
  return sizeOfObjects(repository, rows(line(listed)));
}

export async function sizeOfObjects({ git }: Repository, ids: readonly string[]): Promise<number> {
  const sizes = await git(['cat-file', '--batch-check=%(objectsize:disk)'], {
    input: ids.map((id) => `${id}\n`).join(''),
  });
  return rows(line(sizes)).reduce((total, size) => total + (Number(size) || 0), 0);
}

/**
 * Removes those of the objects that have a file of their own, and returns their size. `git prune` would take the user's
 * dropped stashes along. Git touches an object that it is asked to store again, so one that is newer than `since` may
 * be on its way into someone's commit, and stays.
 */
export function removeLooseObjects({ commonDir }: Repository, ids: readonly string[], since: number): number {
  let freed = 0;
  for (const id of ids) {
    const path = join(commonDir, 'objects', id.slice(0, 2), id.slice(2));
    const stat = inspect(path);
    if (!stat || stat.mtimeMs > since) continue;
    rmSync(path, { force: true });
    freed += stat.size;
  }
  return freed;
}
