import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { errorMessage } from '../protocol/errors.ts';
import type { BegunMerge } from '../protocol/pairing/events.ts';
import { fallbackIdentity } from './commit.ts';
import { inspect } from './inspect.ts';
import { clearStaleLock } from './locks.ts';
import type { Repository } from './repository.ts';
import { asRecords, differingPaths, entries, fromRaw, line, onDisk, records, toRaw } from './run.ts';
import { throwIfCancelled } from './scope.ts';
import { contains, type Standing } from './standing.ts';

/** Merges in a pairing's worktree: of its branch into a landing's target, on trial, and of that target into it. */

/** None of the user's settings may make a merge commit, stash, or resolve a conflict by itself. */
const MERGE = [
  '-c',
  'rerere.enabled=false',
  '-c',
  'merge.autoStash=false',
  '-c',
  'merge.ff=true',
  '-c',
  'submodule.recurse=false',
];

export async function detachAt({ git }: Repository, commit: string): Promise<void> {
  await git(['checkout', '--quiet', '--force', '--no-recurse-submodules', '--detach', commit]);
}

/** Merges `commit` and leaves the result staged. Returns the paths that conflict, and what git said of them. */
export async function mergeUncommitted(repository: Repository, commit: string, { squash = false, onBranch = '' } = {}) {
  const { git, top } = repository;
  const how = squash ? ['--squash'] : ['--no-ff', '--no-commit'];
  const settings = [...MERGE, ...(onBranch ? ['-c', `branch.${onBranch}.mergeOptions=`] : [])];
  const env = await fallbackIdentity(repository);
  const { code, stdout, stderr } = await git([...settings, 'merge', ...how, '--no-verify-signatures', commit], {
    cwd: top,
    env,
    allow: [1],
  });
  const unmerged = entries(await git(['ls-files', '-z', '--unmerged'], { cwd: top }));
  if (code !== 0 && unmerged.length === 0) throw new Error(`git merge failed: ${stderr.trim()}`);
  const said = stdout
    .toString()
    .split('\n')
    .filter((text) => text.startsWith('CONFLICT'));
  return { conflicts: [...new Set(unmerged.map(({ path }) => fromRaw(path)))], said: said.slice(0, 40).join('\n') };
}

export async function stagedTree({ git }: Repository): Promise<string> {
  return line(await git(['write-tree']));
}

/** Whatever a trial has left, the worktree is on its branch again, with no merge in progress. */
export async function returnToBranch({ git, gitDir, top }: Repository, branch: string): Promise<void> {
  for (const name of ['index', 'HEAD', 'ORIG_HEAD']) await clearStaleLock(join(gitDir, `${name}.lock`), top);
  await git(['checkout', '--quiet', '--force', '--no-recurse-submodules', branch, '--']);
}

/** The folder of the user's hooks. A relative `core.hooksPath`, as husky has, is often ignored and so not in a worktree. */
export async function hooksFolder({ git, top, commonDir }: Repository): Promise<string> {
  // The first value is the user's; the last is the one that keeps hooks out of loopd's own git.
  const paths = line(await git(['config', '--type=path', '--get-all', 'core.hooksPath'], { allow: [1] })).split('\n');
  const configured = paths.at(-2);
  return configured ? resolve(top, configured) : join(commonDir, 'hooks');
}

/** For the agents to finish. A merge that a crash has cut short is begun again. */
export async function beginMerge(standing: Standing, commit: string): Promise<BegunMerge> {
  const { repository, record, head, merging, unmerged } = standing;
  if (merging.includes(commit)) return { kind: unmerged.length ? 'conflicts' : 'clean', paths: unmerged };
  if (await contains(repository.git, head, commit)) return { kind: 'none', paths: [] };
  try {
    await clearStaleLock(join(repository.gitDir, 'index.lock'), repository.top);
    const { conflicts } = await mergeUncommitted(repository, commit, { onBranch: record.branch });
    return { kind: conflicts.length ? 'conflicts' : 'clean', paths: conflicts };
  } catch (error) {
    throwIfCancelled();
    return { kind: 'failed', paths: [], problem: errorMessage(error) };
  }
}

/** An executor may be unable to run git. A conflict counts as resolved once its step has edited it and left no marker. */
export async function stageResolved({ repository, unmerged }: Standing, edited: readonly string[]): Promise<void> {
  const { git, top, prefix } = repository;
  const hasMarkers = (path: string) => inspect(path)?.isFile() && /^(?:<{7}|>{7}) /m.test(readFileSync(path, 'latin1'));
  const paths = edited
    .map((path) => prefix + path)
    .filter((path) => unmerged.includes(path) && !hasMarkers(join(top, path)));
  if (paths.length === 0) return;
  await git(['update-index', '-z', '--add', '--remove', '--stdin'], { cwd: top, input: asRecords(paths.map(toRaw)) });
}

/** The files that git has no version of as they are, from the top. A conflict's markers are git's own, and do not count. */
export async function unstagedPaths({ git, top }: Repository): Promise<string[]> {
  const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=all'];
  return records(await git(args, { cwd: top })).flatMap((entry) =>
    /^.[MT?]/.test(entry) ? fromRaw(entry.slice(3)) : [],
  );
}

/** The files that HEAD does not track, ignored or not, and that a checkout of `commit` would write over. */
export async function untrackedInTheWay({ git, top }: Repository, commit: string): Promise<string[]> {
  const added = await differingPaths(git, 'HEAD', commit, { cwd: top, only: 'added' });
  return added.filter((path) => inspect(onDisk(top, path))?.isDirectory() === false).map(fromRaw);
}

/** The worktree's files that differ from its HEAD, from the repository's top. */
export async function uncommittedPaths({ git, top }: Repository): Promise<string[]> {
  const args = [
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=all',
    '--ignore-submodules=untracked',
  ];
  return records(await git(args, { cwd: top })).map((entry) => fromRaw(entry.slice(3)));
}
