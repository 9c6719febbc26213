import { statSync } from 'node:fs';
import { join } from 'node:path';
import { hasWork, mergedByHand } from '../git/fork.ts';
import { type Git, userGit } from '../git/run.ts';
import { lookUp } from '../git/standing.ts';
import type { Place } from '../notebooks/paths.ts';
import { type Caveat, UNREAD } from '../protocol/pairing/caveat.ts';
import { isComplete, type StateFile } from '../protocol/pairing/state-file.ts';

/** What the user has done since a pairing finished, of which no journal knows. Whatever cannot be told counts as nothing. */

export interface SinceComplete {
  /** The tip of the worktree's branch now. */
  tip?: string;
  brief_edited?: boolean;
}

/** The dashboard asks every second, and the answer for two commits never changes. */
const known = new Map<string, boolean>();

async function remembered(git: Git, target: string, tip: string): Promise<boolean> {
  const has = known.get(target + tip) ?? (await hasWork(git, target, tip));
  known.set(target + tip, has);
  return has;
}

export async function withLatest<Status extends StateFile & { waiting_notes: number }>(
  place: Place,
  status: Status,
): Promise<Status & SinceComplete> {
  const { worktree, commit = null, base = null, targets = [], caveats = [] } = status;
  const git = userGit(place.project);
  const isOpen = worktree && !status.landed;
  const [tip, merged, isEdited] = await Promise.all([
    isOpen && lookUp(git, `refs/heads/${worktree.branch}`).catch(() => ''),
    isOpen && mergedByHand(git, { branch: worktree.branch, commit, base, targets }, remembered).catch(() => undefined),
    isComplete(status) && isBriefEdited(place, status),
  ]);
  const waiting_notes = status.waiting_notes + Number(isEdited);
  const more: Caveat[] = [
    ...(waiting_notes && !caveats.some(({ kind }) => kind === UNREAD.kind) ? [UNREAD] : []),
    ...(tip && commit && tip !== commit ? [MOVED] : []),
  ];
  return {
    ...status,
    waiting_notes,
    caveats: [...more, ...caveats],
    ...(tip && { tip }),
    ...(isEdited && { brief_edited: true }),
    ...(merged && { landed: { into: merged.into, how: 'by-hand', commit: merged.commit }, refused: null }),
  };
}

const MOVED: Caveat = {
  kind: 'moved',
  text: 'The branch has changed since it was complete, and neither the checks nor the agents have seen that.',
};

async function isBriefEdited(place: Place, { brief_md_mtime }: StateFile): Promise<boolean> {
  const path = join(place.dir, 'brief.md');
  const [brief, state] = [path, join(place.dir, 'state.json')].map((each) => statSync(each, { throwIfNoEntry: false }));
  const isAsAccepted =
    brief && Math.floor(brief.mtimeMs / 1000) === brief_md_mtime && brief.mtimeMs <= (state?.mtimeMs ?? 0);
  return Boolean(brief) && !isAsAccepted && (await import('./from-journal.ts')).briefDiffers(place);
}
