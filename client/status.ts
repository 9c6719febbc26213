import { join } from 'node:path';
import { readControl } from '../notebooks/control.ts';
import { readJsonObject } from '../notebooks/files.ts';
import { waitingNotes } from '../notebooks/inbox.ts';
import { daemonOf } from '../notebooks/lock.ts';
import type { Place } from '../notebooks/paths.ts';
import type { ControlWord } from '../protocol/control.ts';
import { checkStateFormat, isComplete, STATE_FORMAT, type StateFile } from '../protocol/pairing/state-file.ts';
import type { SinceComplete } from './since-complete.ts';
import type { InQueue } from './ticket.ts';

export interface PairingStatus extends StateFile, SinceComplete {
  /** A daemon holds the notebook. `active` without one means that it died or was interrupted. */
  running: boolean;
  pid: number | null;
  /** A word in control.txt that will change something, and that no daemon has obeyed yet. */
  pending: ControlWord | null;
  /** Notes in the inbox, which no daemon has taken yet, and changes that will reopen a complete pairing. */
  waiting_notes: number;
  /** Only a ticket has it. */
  in_queue?: InQueue;
}

// Shell prompts ask for the status, so the code of the journal and the queue is loaded only when it is needed.
const fromJournal = () => import('./from-journal.ts');

/** A pairing's status, from state.json when that is whole, else from the journal. It changes nothing. */
export async function readStatus(place: Place): Promise<PairingStatus> {
  const file = await readStateFile(place);
  const status = await withFinish(place, withPresent(place, file));
  if (file.as_ticket)
    status.in_queue = (await import('./ticket.ts')).inQueue(place, { ...file, landed: status.landed });
  const { hold, seq_to_executor: seq } = status;
  if (hold?.kind !== 'dispatch') return status;
  return { ...status, hold: { ...hold, text: (await fromJournal()).heldText(place, seq) ?? hold.text } };
}

async function withFinish(place: Place, status: PairingStatus): Promise<PairingStatus> {
  const hasFinished = (isComplete(status) || status.reason === 'reopened') && !status.unfinished;
  return hasFinished ? (await import('./since-complete.ts')).withLatest(place, status) : status;
}

async function readStateFile(place: Place): Promise<StateFile> {
  const path = join(place.dir, 'state.json');
  const found: Partial<StateFile> = readJsonObject(path) ?? {};
  checkStateFormat(path, found);
  const isWhole = found.format === STATE_FORMAT && found.usage && found.status && Array.isArray(found.checks);
  if (!isWhole) return (await fromJournal()).stateFileOf(place);
  if ('caveats' in found) return found as StateFile;
  // The caveats and the commits that show a merge by hand are in the journal of any release.
  const recorded = found.reason === 'complete' ? (await fromJournal()).stateIfReadable(place) : undefined;
  if (recorded) return { ...(await fromJournal()).stateFile(recorded), ...found };
  if ('hold' in found) return found as StateFile;
  // An earlier release wrote fewer keys. For a pairing that passed its checks, their values are known.
  if (found.reason === 'complete' && found.checks?.length) {
    return { hold: null, hold_obstacle: null, outcome: 'checked', control_stamp: null, ...found } as StateFile;
  }
  return { ...(await fromJournal()).stateFileOf(place), ...found };
}

/** Adds what is not on record yet: whether a daemon is up, and what waits for one. */
export function withPresent({ dir }: Place, file: StateFile): PairingStatus {
  const daemon = daemonOf(dir);
  const pending = pendingWord(dir, file);
  const notes = waitingNotes(dir).length;
  // Whatever the user has written since comes before an assumption.
  const isOvertaken = file.assumes && (notes > 0 || readControl(dir)?.stamp !== file.control_stamp);
  return {
    ...file,
    ...(isOvertaken && { assumes: null }),
    ...(!daemon && { waiting_for: null, turn_started: null, pausing: false }),
    ...(pending === 'RUN' && {
      hold: null,
      hold_obstacle: null,
      asks_about_review: false,
      detail: 'it has been told to go on',
    }),
    running: daemon !== undefined,
    pid: daemon?.pid ?? null,
    pending,
    waiting_notes: notes + (file.reopening_changes ?? 0),
  };
}

/** A daemon is up, and has not been told to stop. */
export function runsOn({ dir }: Pick<Place, 'dir'>): boolean {
  return daemonOf(dir) !== undefined && readControl(dir)?.word !== 'STOP';
}

function pendingWord(dir: string, { control_stamp, status, reason, hold }: StateFile): ControlWord | null {
  const edit = readControl(dir);
  if (!edit || edit.stamp === control_stamp) return null;
  const hasFinished = reason === 'complete' || reason === 'changed';
  return { RUN: hold !== null, PAUSE: status === 'active' || status === 'queued', STOP: !hasFinished }[edit.word]
    ? edit.word
    : null;
}
