import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { lookAt } from '../cli/commands/overview.ts';
import { steer } from '../cli/commands/steer.ts';
import { readInside } from '../client/read-inside.ts';
import type { Timeline } from '../client/timeline.ts';
import { readControl } from '../notebooks/control.ts';
import { messageName } from '../notebooks/derived.ts';
import { writeAtomic } from '../notebooks/files.ts';
import { postNote, waitingNotes } from '../notebooks/inbox.ts';
import { holderOf } from '../notebooks/lock.ts';
import { commandFor, type Place } from '../notebooks/paths.ts';
import { readUserText } from '../notebooks/user-text.ts';
import { describeSpend } from '../protocol/budget.ts';
import { noTestsNote } from '../protocol/checks.ts';
import { LoopdError } from '../protocol/errors.ts';
import { tagOf } from '../protocol/message/labels.ts';
import { type PairingState, totalSpend } from '../protocol/pairing/state.ts';
import { MAX_ANSWER_BYTES } from '../protocol/turn.ts';
import { Refusal } from './http.ts';

/** A pairing's page. `cursor` is that of the page's last answer; only the steps changed since then are sent. */
export async function pairingView(place: Place, timeline: Timeline, cursor: string | null) {
  const { row, status } = await lookAt(place);
  const { state, id, revision, reasoning } = timeline;
  const [knownId, knownRevision] = cursor?.split(':') ?? [];
  const { brief, results, settings, outlook, qualifications, worktree, mail } = state;
  const standing = (command: string) => {
    const result = results.find((each) => each.command === command);
    return { command, passed: result?.passed ?? null, ...(result?.noTests && { note: noTestsNote(result) }) };
  };
  return {
    ...row,
    status: state.status,
    running: status?.running ?? false,
    detail: state.detail,
    start: commandFor(place, 'start'),
    goal: brief?.goal ?? '',
    criteria: (brief?.criteria ?? []).map(({ text, commands }) => ({
      text,
      checks: commands.map(standing),
    })),
    agents: settings && { architect: settings.config.architect.agent, executor: settings.config.executor.agent },
    maxCostUsd: settings?.config.limits.cost_usd ?? null,
    spendInFull: describeSpend(totalSpend(state)),
    branch: worktree?.branch ?? null,
    latest: { reasoning, outlook, qualifications },
    unreadNotes: waitingNotes(place.dir).length + mail.filter(({ kind }) => kind === 'note').length,
    pending: pendingWord(place, state),
    ...holdOf(place, timeline),
    cursor: `${id}:${revision}`,
    reset: knownId !== id,
    steps: timeline.rowsSince(knownId === id ? Number(knownRevision) : -1),
  };
}

/** Does what the command of the same name does. */
export function act(place: Place, timeline: Timeline, { action, text = '', dispatch, seen }: Record<string, string>) {
  if (action === 'note') postNote(place.dir, text);
  else if (action === 'pause') steer(place, 'PAUSE', text);
  else if (action === 'stop') steer(place, 'STOP', text);
  else if (action === 'resume') {
    // RUN approves and answers whatever is open, so it must be the very thing that the page showed.
    const now = holdOf(place, timeline);
    if (seen !== now.seen) throw new Refusal(409, 'The pairing has moved on, so nothing was sent. Look at it again.');
    if (pendingWord(place, timeline.state) === 'RUN') throw new Refusal(409, 'It has already been told to go on.');
    if (now.hold?.kind === 'dispatch') writeDispatch(place, dispatch ?? now.hold.text);
    steer(place, 'RUN', text);
  } else throw new Refusal(400, 'The action must be pause, resume, stop or note.');
}

type Hold = { kind: 'question' | 'dispatch' | 'completion' | 'brief' | 'go' | 'pause'; text: string; seq?: number };

/** What a resume would now settle, and a digest that changes whenever that does. */
function holdOf(place: Place, { state, statusRevision }: Timeline): { hold: Hold | null; seen: string } {
  const hold = findHold(place, state);
  const about = [hold, statusRevision, state.briefVersion, state.unconfirmed];
  return { hold, seen: createHash('sha256').update(JSON.stringify(about)).digest('hex') };
}

function findHold(place: Place, { status, reason, detail, escalation, step, unconfirmed }: PairingState): Hold | null {
  if (status === 'active') {
    return unconfirmed ? { kind: 'brief', text: `An edit during the executor's turn ${unconfirmed}.` } : null;
  }
  if (status === 'awaiting_brief' && holderOf(place.dir)) return { kind: 'go', text: detail };
  if (status !== 'paused') return null;
  if (escalation !== null) return { kind: 'question', text: escalation };
  if (reason !== 'approval') return { kind: 'pause', text: detail };
  if (!step?.held) return { kind: 'completion', text: detail };
  return { kind: 'dispatch', text: heldText(place, step.seq) ?? step.dispatch, seq: step.seq };
}

/** The daemon sends what is in the file, which the user may have edited. */
function heldText({ dir }: Place, seq: number): string | undefined {
  const path = join(dir, messageName('executor'));
  try {
    const text = readInside([dir], path, 0) ? readUserText(path, MAX_ANSWER_BYTES)?.text : undefined;
    // The journal is written first, so for a moment the file still holds the dispatch before, or nothing.
    return text?.trim() && tagOf(text.trim()) !== seq - 1 ? text : undefined;
  } catch (error) {
    // The daemon refuses such a file too, and says why.
    if (error instanceof LoopdError) return undefined;
    throw error;
  }
}

function writeDispatch({ dir }: Place, text: string): void {
  if (!text.trim()) throw new Refusal(400, 'The dispatch is empty. Write what the executor should do.');
  if (Buffer.byteLength(text) > MAX_ANSWER_BYTES) {
    throw new Refusal(400, `A dispatch holds up to ${MAX_ANSWER_BYTES / 1024} KiB. Shorten it.`);
  }
  // Also when unedited: what the page showed is what goes out, whatever became of the file.
  writeAtomic(join(dir, messageName('executor')), text);
}

/** A word in control.txt that would change something, and that no daemon has obeyed yet. */
function pendingWord({ dir }: Place, { controlStamp, status, unconfirmed }: PairingState) {
  const edit = readControl(dir);
  if (!edit || edit.stamp === controlStamp || status === 'stopped') return null;
  const changes = { RUN: status !== 'active' || unconfirmed !== null, PAUSE: status === 'active', STOP: true };
  return changes[edit.word] ? edit.word : null;
}
