import { commandFor, type Place } from '../notebooks/paths.ts';
import { groundsOf } from '../protocol/pairing/outcome.ts';
import { furtherProof } from '../protocol/pairing/proof.ts';
import { isComplete } from '../protocol/pairing/state-file.ts';
import type { Reason } from '../protocol/stored/pairing-records.ts';
import { plural } from '../protocol/text.ts';
import type { PairingStatus } from './status.ts';

/** How a pairing stands and what moves it on, in the words that every front end uses. */

export type StateWord =
  | 'active'
  | 'dead'
  | 'pausing'
  | 'ready'
  | 'complete'
  | 'rewound'
  | 'blocked'
  | 'changed'
  | 'awaiting brief'
  | `${'paused' | 'stopped'} (${Reason | null})`;

/** `attention` needs a person; `trouble` has died or cannot be read. */
export type Tone = 'working' | 'done' | 'attention' | 'trouble' | 'idle';

export function stateWord({ status, reason, outcome, pausing, pending, running }: PairingStatus): StateWord {
  if (status === 'active') return running ? 'active' : 'dead';
  if (pausing) return 'pausing';
  if (pending === 'RUN' && !running) return 'ready';
  if (outcome) return outcome === 'rewound' ? outcome : 'complete';
  if (reason === 'blocked' || reason === 'changed') return reason;
  return status === 'awaiting_brief' ? 'awaiting brief' : `${status} (${reason})`;
}

export function toneOf(found: PairingStatus): Tone {
  const { status, reason, running, pausing, hold, waiting_notes } = found;
  if (status === 'active' || pausing) return running ? 'working' : 'trouble';
  if (isComplete(found)) return waiting_notes ? 'attention' : 'done';
  return status === 'stopped' && reason === 'user' && !hold ? 'idle' : 'attention';
}

/** The reason in words, to follow `stateWord` without repeating it. An adopted notebook has none. */
export function explain(found: PairingStatus): string {
  const { outcome, checks, detail, pausing, waiting_for } = found;
  if (pausing) return `${waiting_for ?? 'the running turn'} must finish first; then nobody is woken`;
  if (found.asks_about_review && found.reason === 'escalated') return 'loopd asks what to do about the review';
  return outcome && detail ? groundsOf(outcome, checks) + (isComplete(found) ? furtherProof(found) : '') : detail;
}

/** What the user has to do something about; empty if nothing. */
export function needOf(found: PairingStatus): string {
  const { status, hold, detail, pending, running, pausing, waiting_notes: notes, seq_to_executor: seq } = found;
  if (status === 'active') return running ? '' : 'a restart: its daemon is gone';
  if (pausing || (pending === 'RUN' && running)) return '';
  if (pending === 'RUN') return 'a start, as it has been told to go on';
  if (isComplete(found)) return notes ? `a start, which reopens it for the ${plural(notes, 'waiting note')}` : '';
  if (found.hold_obstacle) return found.hold_obstacle;
  if (hold?.kind === 'dispatch' && status === 'stopped') return `dispatch ${seq} awaits your approval`;
  if (found.asks_about_review) return reviewQuestion(found)[0] ?? '';
  if (hold && hold.kind !== 'dispatch') return hold.text;
  return detail || (status === 'stopped' ? 'it is stopped' : 'a start');
}

/** The lines of loopd's question about a review, if that is open: what it asks, then findings and notes. */
export function reviewQuestion({ asks_about_review, hold }: PairingStatus): string[] {
  return asks_about_review && hold ? hold.text.split('\n') : [];
}

/** The command lines that move a pairing on, the usual one first. */
export function nextCommands(place: Place, found: PairingStatus): string[] {
  const { status, hold, running, pending, waiting_notes } = found;
  const start = commandFor(place, 'start');
  const command = (verb: string, rest = '') => `${commandFor(place, verb, rest)}${running ? '' : ` && ${start}`}`;
  if (found.asks_about_review) return [command('answer', '"WHAT TO DO"'), command('answer', 'accept')];
  if (hold?.kind === 'question') return [command('answer', '"YOUR ANSWER"')];
  if (found.hold_obstacle) return [command('reject')];
  if (hold?.kind === 'dispatch' || hold?.kind === 'completion') return [command('approve'), command('reject', '"WHY"')];
  if (running) return hold ? [command('resume')] : [];
  // A start would obey a STOP that is still in control.txt.
  if ((hold && status !== 'awaiting_brief') || pending === 'STOP') return [command('resume')];
  return isComplete(found) && !waiting_notes ? [] : [start];
}

export function takesEffectAtStart(place: Place, start = commandFor(place, 'start')): string {
  return `No daemon is running; it takes effect at: ${start}`;
}
