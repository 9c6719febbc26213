import { readFileSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, readIfPresent } from '../notebooks/files.ts';
import { LoopdError } from '../protocol/errors.ts';
import { quotedList } from '../protocol/quote.ts';
import { inspect } from './inspect.ts';
import { clearStaleLock } from './locks.ts';
import { findRepository, type Repository } from './repository.ts';
import { ancestors, fromRaw, line, onDisk, onPaths, type RawPath, records, toRaw, treeChanges } from './run.ts';
import { withoutInterruption } from './scope.ts';
import { checkedOutAt, lookUp } from './standing.ts';

/** The branch that a pairing lands in, and the user's checkout of it. */

const OPERATIONS = {
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  'rebase-apply': 'rebase or am',
};

/** The working tree that has the branch checked out, if one has. It refuses one that is in the middle of something. */
export async function checkoutOf({ git, commonDir }: Repository, branch: string): Promise<Repository | null> {
  const busy = (what: string, where = '') =>
    new LoopdError(`A git ${what} is in progress on ${branch}${where}. Finish or abort it, then land again.`);
  // These detach HEAD, and would put the branch back where they found it.
  for (const dir of [
    commonDir,
    ...listFolder(join(commonDir, 'worktrees')).map((name) => join(commonDir, 'worktrees', name)),
  ]) {
    const rebased = ['rebase-merge', 'rebase-apply'].map((name) => readIfPresent(join(dir, name, 'head-name'))?.trim());
    if (rebased.includes(`refs/heads/${branch}`)) throw busy('rebase');
  }
  const path = await checkedOutAt(git, branch);
  const checkout = path && inspect(path) ? await findRepository(path) : null;
  const [, operation] =
    Object.entries(OPERATIONS).find(([name]) => checkout && inspect(join(checkout.gitDir, name))) ?? [];
  if (operation) throw busy(operation, `, in ${path}`);
  return checkout;
}

/**
 * Refuses if going from `from` to `to` would touch work that is not committed, in an ignored file too. With `onlyEdits`,
 * `from` is older than the checkout, so a file in the way may be one that is committed there.
 */
export async function refuseOverlap(
  { git, top }: Repository,
  from: string,
  to: string,
  { onlyEdits = false } = {},
): Promise<void> {
  const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=no', '--ignore-submodules=all'];
  const [changes, edited] = await Promise.all([treeChanges(git, from, to), git(status).then(records)]);
  const dirty = new Set(edited.map((entry) => entry.slice(3)));
  const going = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  const filesIn = (path: RawPath): RawPath[] =>
    inspect(onDisk(top, path))?.isDirectory()
      ? listFolder(join(top, fromRaw(path))).flatMap((name) => filesIn(`${path}/${toRaw(name)}`))
      : [path];
  const inTheWay = (path: RawPath) => {
    const blocker = ancestors(path).find((folder) => inspect(onDisk(top, folder))?.isDirectory() === false);
    const found = blocker === undefined ? (inspect(onDisk(top, path)) ? filesIn(path) : []) : [blocker];
    return found.filter((each) => !going.has(each));
  };
  const overlap = changes.flatMap(({ path, before }) =>
    dirty.has(path) ? [path] : before || onlyEdits ? [] : inTheWay(path),
  );
  if (overlap.length === 0) return;
  throw new LoopdError(
    `Nothing was landed: ${top} has uncommitted work in files that the pairing changes: ` +
      `${quotedList([...new Set(overlap)].map(fromRaw), 12)}. Commit it, stash it or move it away, then land again.`,
  );
}

interface Move {
  branch: string;
  from: string;
  to: string;
  /** In `repository`, whose files then follow. */
  isCheckedOut: boolean;
}

/** False, with nothing changed, if the branch is no longer at `from`. */
export async function moveTarget(repository: Repository, { branch, from, to, isCheckedOut }: Move, why: string) {
  const ref = `refs/heads/${branch}`;
  const hasMoved = async () => (await lookUp(repository.git, ref)) !== from;
  const forward = [
    '-c',
    'merge.autoStash=false',
    '-c',
    `branch.${branch}.mergeOptions=`,
    '-c',
    'submodule.recurse=false',
    'merge',
    '--quiet',
    '--ff-only',
    '--no-verify-signatures',
    to,
  ];
  try {
    await withoutInterruption(() =>
      isCheckedOut
        ? repository.git(forward, { env: { GIT_REFLOG_ACTION: why } })
        : repository.git(['update-ref', '-m', why, ref, to, from]),
    );
    return true;
  } catch (error) {
    if (await hasMoved()) return false;
    throw error;
  }
}

/**
 * Git writes a checkout's files, then its index, then the branch. If it was killed in between, this takes back the
 * files that it had written or begun. One with any other content is the user's, and stays.
 */
export async function undoHalfMove(repository: Repository, branch: string, to: string, from: string): Promise<void> {
  const checkout = await checkoutOf(repository, branch);
  await clearStaleLock(join(repository.commonDir, `refs/heads/${branch}.lock`), checkout?.top ?? repository.top);
  if (!checkout) return;
  const { git, top, gitDir } = checkout;
  for (const name of ['index', 'HEAD', 'ORIG_HEAD']) await clearStaleLock(join(gitDir, `${name}.lock`), top);
  const planned = new Set((await treeChanges(git, from, to)).map(({ path }) => path));
  const [reset, restore]: [RawPath[], RawPath[]] = [[], []];
  for (const { path, before, after } of await treeChanges(git, 'HEAD', to)) {
    const stat = inspect(onDisk(top, path));
    if (!planned.has(path)) continue;
    if (stat && !stat.isDirectory()) {
      const found = stat.isFile() ? readFileSync(onDisk(top, path)) : readlinkSync(onDisk(top, path), 'buffer');
      const wanted = after && (await git(['cat-file', '--filters', `--path=${fromRaw(path)}`, after.id])).stdout;
      // Git writes a file in one piece or in whole blocks, so any other part of it is an edit.
      const isBegun = found.length % 4096 === 0 || found.length === wanted?.length;
      if (!isBegun || !wanted?.subarray(0, found.length).equals(found)) continue;
      rmSync(onDisk(top, path));
    }
    reset.push(path);
    if (before) restore.push(path);
  }
  await onPaths(git, reset, 'reset', '--quiet', 'HEAD');
  await onPaths(git, restore, 'checkout', '--quiet', 'HEAD');
}

/** The subjects of the commits that `tip` has and `others` lack, the oldest first. */
export async function subjectsOf({ git }: Repository, tip: string, ...others: string[]): Promise<string[]> {
  const args = ['log', '--reverse', '--no-merges', '--no-show-signature', '--format=%s', tip, '--not', ...others, '--'];
  return line(await git(args))
    .split('\n')
    .filter(Boolean);
}
