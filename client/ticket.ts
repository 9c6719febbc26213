import { join } from 'node:path';
import { readJsonObject } from '../notebooks/files.ts';
import type { Place } from '../notebooks/paths.ts';
import { readPresent } from '../notebooks/present.ts';
import { readRunFile } from '../notebooks/run-folder.ts';
import { judgeTicket, type Standing } from '../protocol/backlog/standing.ts';
import type { StateFile } from '../protocol/pairing/state-file.ts';
import { runCommand, runIsUp } from './run-status.ts';

/** What the queue makes of a ticket, by the rules that the run goes by. */
export interface InQueue {
  run_is_up: boolean;
  /** The command that starts one. */
  run_command: string;
  phase: Standing['phase'];
  /** What it waits for, or needs the user for. */
  why: string;
}

export function inQueue({ project, pairing, dir }: Place, file: StateFile): InQueue | undefined {
  if (!file.ticket) return undefined;
  const isUp = runIsUp(project);
  const run = isUp && readRunFile(project)?.status !== 'ended' ? readRunFile(project) : undefined;
  const present = readPresent(dir, file);
  const standing = judgeTicket(file, present, Boolean(run?.into), Date.now());
  const known = { run_is_up: isUp, run_command: runCommand(project), phase: standing.phase };
  if (standing.phase !== 'ready') return { ...known, why: 'why' in standing ? standing.why : '' };
  // Only the run looks at the other tickets.
  const isUnbegun = !file.worktree && file.status === 'queued';
  const entry = isUnbegun ? run?.tickets.find(({ name }) => name === pairing) : undefined;
  if (entry?.why && !present.edit)
    return { ...known, phase: entry.phase === 'needs-you' ? entry.phase : 'ready', why: entry.why };
  const after = file.worktree || file.ticket.after.length === 0 || run ? '' : `, and ${file.ticket.after.join(', ')}`;
  return {
    ...known,
    why: run?.status === 'paused' ? 'the run to be resumed' : `${isUp ? 'a free slot' : 'a run'}${after}`,
  };
}

export function isTicket({ dir }: Place): boolean {
  return Boolean(readJsonObject(join(dir, 'state.json'))?.ticket);
}
