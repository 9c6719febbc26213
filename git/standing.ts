import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '../notebooks/files.ts';
import { readRecord, type WorktreeRecord } from './record.ts';
import { findRepository, type Repository } from './repository.ts';
import { entries, fromRaw, type Git, line } from './run.ts';

/** Where git stands in a pairing's worktree. A commit that is missing is the empty string. */
export interface Standing {
  repository: Repository;
  record: WorktreeRecord;
  /** Of the pairing's branch. */
  tip: string;
  head: string;
  /** HEAD is the pairing's branch. */
  onBranch: boolean;
  /** The commits that a merge in progress brings in. */
  merging: string[];
  /** A cherry-pick or a revert waits for its commit. */
  picking: boolean;
  /** An operation in progress that only git itself can finish. */
  operation: string | undefined;
  unmerged: string[];
}

const OPERATIONS = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase or am',
  sequencer: 'cherry-pick or revert',
  BISECT_LOG: 'bisect',
};

export async function readStanding(workdir: string): Promise<Standing> {
  return refresh(await findWorktree(workdir));
}

export async function findWorktree(workdir: string): Promise<Pick<Standing, 'repository' | 'record'>> {
  const repository = existsSync(workdir) ? await findRepository(workdir) : null;
  const record = repository && readRecord(repository.gitDir);
  if (!repository || !record) throw new Error(`${workdir} is gone, or is no longer the worktree that loopd made`);
  return { repository, record };
}

export async function refresh({ repository, record }: Pick<Standing, 'repository' | 'record'>): Promise<Standing> {
  const { git, gitDir, top } = repository;
  const ref = `refs/heads/${record.branch}`;
  const [tip, head, current, conflicts] = await Promise.all([
    lookUp(git, ref),
    lookUp(git, 'HEAD'),
    git(['symbolic-ref', '-q', 'HEAD'], { allow: [1] }).then(line),
    git(['ls-files', '-z', '--unmerged'], { cwd: top }).then(entries),
  ]);
  const has = (name: string) => existsSync(join(gitDir, name));
  return {
    repository,
    record,
    tip,
    head,
    onBranch: current === ref,
    merging: readIfPresent(join(gitDir, 'MERGE_HEAD'))?.match(/[0-9a-f]{40,64}/g) ?? [],
    picking: has('CHERRY_PICK_HEAD') || has('REVERT_HEAD'),
    operation: Object.entries(OPERATIONS).find(([name]) => has(name))?.[1],
    unmerged: [...new Set(conflicts.map(({ path }) => fromRaw(path)))],
  };
}

export function sameStanding(one: Standing, other: Standing): boolean {
  const key = ({ repository: _repository, record: _record, ...rest }: Standing) => JSON.stringify(rest);
  return key(one) === key(other);
}

/** The object that `name` stands for, or the empty string. */
export async function lookUp(git: Git, name: string): Promise<string> {
  return line(await git(['rev-parse', '-q', '--verify', name], { allow: [1, 128] }));
}

/** False also if either commit is not in this repository. */
export async function contains(git: Git, commit: string, ancestor: string): Promise<boolean> {
  if (!commit || !ancestor) return false;
  if (commit === ancestor) return true;
  return (await git(['merge-base', '--is-ancestor', ancestor, commit], { allow: [1, 128] })).code === 0;
}

/** How many commits `tip` has that `other` lacks; all of them if that is empty. */
export async function commitsAhead(git: Git, tip: string, other: string): Promise<number> {
  return Number(line(await git(['rev-list', '--count', tip, ...(other ? [`^${other}`] : [])])));
}

/** Where two commits parted, or the empty tree if they share no history. */
export async function forkPoint(git: Git, one: string, other: string): Promise<string> {
  const fork = one && line(await git(['merge-base', one, other], { allow: [1, 128] }));
  return fork || line(await git(['mktree'], { input: '' }));
}

/** Where a ref has been and what moved it there, the latest first. */
export async function reflog(git: Git, ref: string): Promise<{ commit: string; action: string }[]> {
  const args = ['log', '--walk-reflogs', '--no-show-signature', '-n', '2000', '--format=%H %gs', ref, '--'];
  return line(await git(args, { allow: [128] }))
    .split('\n')
    .filter(Boolean)
    .map((entry) => ({ commit: entry.slice(0, entry.indexOf(' ')), action: entry.slice(entry.indexOf(' ') + 1) }));
}

/** The working tree that has the branch checked out, if any has. */
export async function checkedOutAt(git: Git, branch: string): Promise<string | undefined> {
  const trees = line(await git(['worktree', 'list', '--porcelain'])).split('\n\n');
  const lines = trees.map((tree) => tree.split('\n')).find((tree) => tree.includes(`branch refs/heads/${branch}`));
  return lines?.[0]?.slice('worktree '.length);
}
