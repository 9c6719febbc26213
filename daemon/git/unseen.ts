import { join } from 'node:path';
import { readIfPresent } from '../../notebooks/files.ts';
import { quotedList } from '../../protocol/evidence/quote.ts';
import type { Repository } from './repository.ts';
import { fromRaw, line, records } from './run.ts';
import { contains, lookUp, reflog, type Standing } from './standing.ts';

/** Changes that reached a worktree's branch without reaching its files. A commit of the files would undo them. */

export interface Move {
  from: string;
  to: string;
}

/** These move HEAD and the files together. A reset may not, and nor does a move of the branch from outside. */
const MOVES_FILES = /^(?:commit|merge|pull|rebase|cherry-pick|revert|checkout|am)\b/;

/** The moves since loopd's last commit that the files may not have followed. */
export async function blindMoves({ repository, head, tip }: Standing): Promise<Move[]> {
  const log = await movesOfHead(repository);
  const last = log.findLastIndex(({ action }) => action.startsWith('loopd'));
  const [first, ...later] = log.slice(Math.max(0, last));
  const moves: Move[] = [];
  let at = first?.to ?? head;
  for (const { from = at, to, action } of later) {
    // A move from outside leaves no entry here, only a gap between two.
    moves.push({ from: at, to: from }, ...(MOVES_FILES.test(action) ? [] : [{ from, to }]));
    at = to;
  }
  moves.push({ from: at, to: head }, { from: head, to: tip });
  return moves.filter(({ from, to }) => from !== to && /[^0]/.test(to));
}

/** The oldest first. Only the file says where each move began, and a repository with reftables has no such file. */
async function movesOfHead({ git, gitDir }: Repository): Promise<{ from?: string; to: string; action: string }[]> {
  const text = readIfPresent(join(gitDir, 'logs', 'HEAD'));
  if (text === undefined)
    return (await reflog(git, 'HEAD')).reverse().map(({ commit, action }) => ({ to: commit, action }));
  return text
    .split('\n')
    .filter(Boolean)
    .map((entry) => {
      const [from, to = ''] = entry.split(' ', 2);
      return { from, to, action: entry.split('\t', 2)[1] ?? '' };
    });
}

/**
 * Says what committing `content` would undo. A file whose committed version is in the checkpoint `seen` did arrive,
 * and was changed on purpose afterwards.
 */
export async function unseenChanges(standing: Standing, moves: Move[], content: string, seen?: string | null) {
  const { repository, tip, head, record } = standing;
  const { git, prefix } = repository;
  const arrived = new Set<string>();
  for (const { from, to } of moves) {
    if ((await contains(git, from, to)) || !(await lookUp(git, `${to}^{commit}`))) continue;
    const fork = from && line(await git(['merge-base', from, to], { allow: [1, 128] }));
    const start = fork || line(await git(['mktree'], { input: '' }));
    for (const path of await differing(repository, start, to)) arrived.add(path);
  }
  if (arrived.size === 0) return undefined;

  const committed = !tip || (await contains(git, head, tip)) ? head : tip;
  const folder = await lookUp(git, `${committed}:${prefix}`);
  const witness = seen && folder && (await lookUp(git, `${seen}^{tree}`));
  const absent = witness ? new Set(await differing(repository, folder, witness)) : undefined;
  const wasSeen = (path: string) => absent && path.startsWith(prefix) && !absent.has(path.slice(prefix.length));
  const unseen = (await differing(repository, committed, content)).filter(
    (path) => arrived.has(path) && !wasSeen(path),
  );
  if (unseen.length === 0) return undefined;
  const wayOut = standing.onBranch
    ? `Bring them into the files, as "git checkout ${record.branch} -- FILE" does; after merging one by hand, commit it`
    : `The worktree has left that branch: merge it, or go back with "git switch ${record.branch}"`;
  return `${record.branch} has changes that the worktree's files lack, and a commit would undo them: ${quotedList(unseen)}. ${wayOut}`;
}

async function differing({ git, top }: Repository, from: string, to: string): Promise<string[]> {
  const args = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, to];
  return records(await git(args, { cwd: top })).map(fromRaw);
}
