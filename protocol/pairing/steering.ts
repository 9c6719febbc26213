import { violation } from '../brief/forbid.ts';
import { changedKeys } from '../config/resolve.ts';
import type { ControlEdit } from '../control.ts';
import { stepName } from '../message/architect.ts';
import { ownLines } from '../message/blocks.ts';
import { DECISION, splitLines, tagOf } from '../message/labels.ts';
import { oneLine } from '../text.ts';
import { decide, unfinished } from './brief-gate.ts';
import type { Draft } from './draft.ts';
import type { EventOf, Readiness } from './events.ts';
import { hasUnread } from './settle.ts';
import { type AcceptedConfig, hasFinished, type Reason, type Step } from './state.ts';

/** How the user moves a pairing: start, control.txt, notes and the config. */

export function onStart(draft: Draft, { edit, readiness }: EventOf<'start'>): void {
  const { status, reason, detail } = draft.state;
  const isGo = status === 'awaiting_brief' || status === 'stopped';
  if (edit && (edit.word === 'STOP' || !isGo)) {
    if (status === 'active' && edit.word !== 'STOP') draft.log('loopd', 'start', 'daemon restarted');
    obey(draft, edit, readiness);
    return;
  }
  if (edit) acknowledge(draft, edit);
  if (status === 'active') draft.log('loopd', 'start', 'daemon restarted, going on');
  if (!isGo) return;
  if (hasFinished(draft.state)) {
    const asked = draft.state.mail.some(({ kind }) => kind === 'note' || kind === 'change');
    if (!asked && readiness.briefProblems.length === 0) return;
    draft.record({ type: 'baseline-dropped' });
    if (reason === 'changed') draft.mail('notice', 'loopd checked the work again after its completion', detail);
  }
  go(draft, readiness);
}

export function onControl(draft: Draft, { edit, readiness }: EventOf<'control'>): void {
  const { status, retry, feedback, waits } = draft.state;
  obey(draft, edit, readiness);
  // The user may have mended the cause or bought more quota, and a stated reset can be days away.
  if (edit.word !== 'RUN' || status !== 'active' || !retry) return;
  draft.record({ type: 'retry', feedback, retry: null, waits });
  draft.log('user', 'resume', `trying again without waiting, after ${retry.why}`);
}

function obey(draft: Draft, edit: ControlEdit, readiness: Readiness | undefined): void {
  const { status, unconfirmed } = draft.state;
  acknowledge(draft, edit);
  if (edit.word === 'STOP') {
    if (!hasFinished(draft.state) || hasUnread(draft.state))
      draft.stop('user', 'stopped by STOP in control.txt', 'user');
  } else if (edit.word === 'PAUSE') {
    const unknown = edit.unknown && `control.txt holds "${oneLine(edit.unknown, 60)}", which is not RUN, PAUSE or STOP`;
    if (status === 'active') draft.pause('user', unknown ? `paused: ${unknown}` : 'paused by control.txt', 'user');
    else if (unknown) draft.log('user', 'pause', unknown);
  } else if (status === 'active') {
    if (unconfirmed) draft.log('user', 'resume', `confirmed the edit of the brief that ${unconfirmed}`);
  } else if (readiness && status !== 'stopped') go(draft, readiness);
}

function acknowledge(draft: Draft, { word, stamp, mtimeMs, note }: ControlEdit): void {
  draft.record({ type: 'control', stamp, ...(word === 'RUN' && { confirmedAt: mtimeMs }) });
  if (note) addNote(draft, note);
}

export function onStatusRequest(draft: Draft, { status }: EventOf<'status-request'>): void {
  const detail = `${status} at the request of an external role, in state.json`;
  if (status === 'paused' && draft.state.status === 'active') draft.pause('user', detail);
  if (status === 'stopped' && draft.state.status !== 'stopped') draft.stop('user', detail);
}

export function onNotes(draft: Draft, { notes }: EventOf<'notes'>): void {
  const fresh = notes.filter(({ id }) => !draft.state.taken.includes(id));
  if (fresh.length === 0) return;
  draft.record({ type: 'taken', ids: notes.map(({ id }) => id) });
  for (const { text } of fresh) if (text.trim()) addNote(draft, text.trim());
}

function addNote(draft: Draft, text: string): void {
  draft.mail('note', 'A note from the user', text);
  draft.log('user', 'note', oneLine(text));
}

export function acceptConfig(draft: Draft, settings: AcceptedConfig): void {
  const before = draft.state.settings;
  if (JSON.stringify(before) === JSON.stringify(settings)) return;
  draft.record({ type: 'config', settings });
  const changed = before ? changedKeys(before.config, settings.config) : [];
  if (changed.length) draft.log('user', 'config', `config changed: ${changed.join(', ')}`);
  const { turn, retry, waits, worktree } = draft.state;
  if (worktree && changed.some((key) => key.startsWith('worktree.'))) {
    const recopy = worktree.recopy || changed.includes('worktree.copy');
    draft.record({ type: 'worktree', worktree: { ...worktree, ready: false, recopy } });
  }
  // Another agent has its own quota and its own faults.
  if (retry && changed.some((key) => key.startsWith(`${turn}.`))) {
    draft.record({ type: 'retry', feedback: draft.state.feedback, retry: null, waits });
  }
}

/** Makes the pairing active, unless something that it needs is still amiss. */
function go(draft: Draft, readiness: Readiness): void {
  const { status, reason, step, completion, brief } = draft.state;
  const obstacle = prepare(draft, readiness);
  if (obstacle) {
    const begun = status !== 'awaiting_brief' && brief;
    const [why, detail] = obstacle;
    draft.record({ type: 'status', status: begun ? 'paused' : 'awaiting_brief', reason: begun ? why : null, detail });
    draft.log('loopd', 'wait', detail);
    return;
  }
  if (reason === 'approval' && completion) {
    draft.record({ type: 'completion', completion: { ...completion, approved: true } });
  }
  answerEscalation(draft);
  draft.record({ type: 'resumed' });
  if (draft.state.retry && draft.state.waits === 0) {
    draft.record({ type: 'retry', feedback: draft.state.feedback, retry: null, waits: 0 });
  }
  draft.record({ type: 'status', status: 'active', reason: null, detail: '' });
  if (status === 'paused') draft.log('user', 'resume', 'resumed');
  else if (draft.state.attempts === 0 && !step) draft.log('architect', 'start', 'brief accepted, entering loop');
  else draft.log('loopd', 'start', `reactivated; it is the ${draft.state.turn}'s turn`);
}

function prepare(draft: Draft, { briefProblems, settings, heldDispatch }: Readiness): [Reason, string] | undefined {
  const { reason, step, briefVersion } = draft.state;
  if (briefProblems.length) return ['brief', unfinished(briefProblems)];
  if ('problem' in settings)
    return [hasFinished(draft.state) ? 'user' : (reason ?? 'user'), `not resumed: ${settings.problem}`];
  acceptConfig(draft, settings);
  // Only a RUN given to the hold approves; a restart or the end of another pause asks again.
  if (reason !== 'approval' || !step?.held || step.briefVersion !== briefVersion) return undefined;
  const problem = release(draft, step, heldDispatch ?? { text: step.dispatch });
  return problem ? ['approval', `dispatch ${step.seq} is still held: ${problem}`] : undefined;
}

function release(draft: Draft, step: Step, edited: NonNullable<Readiness['heldDispatch']>): string | undefined {
  if ('problem' in edited) return edited.problem;
  const { seq } = step;
  const body = edited.text.trim();
  const tag = tagOf(body);
  if (!body) return 'to-executor.md is empty';
  if (tag !== undefined && tag !== seq) return `to-executor.md carries [seq:${tag}] in place of [seq:${seq}]`;
  const text = `${tag === undefined ? `[seq:${seq}]\n` : ''}${body}\n`;
  const broken = violation(text, draft.state.brief?.forbids ?? []);
  if (broken) return broken;
  const own = ownLines(splitLines(text));
  const decision = own.findIndex((line) => DECISION.test(line));
  draft.record({
    type: 'released',
    seq,
    text,
    headline: decision === -1 ? step.headline : stepName(own.slice(decision)),
  });
  draft.log('user', 'approve', `approved dispatch ${seq}${text === step.dispatch ? '' : ', with edits'}`);
  if (text !== step.dispatch) draft.mail('notice', `The user edited dispatch ${seq}. The executor got this`, text);
  return undefined;
}

function answerEscalation(draft: Draft): void {
  const { escalation, mail } = draft.state;
  if (escalation === null) return;
  const answer = mail.flatMap(({ kind, body }) => (kind === 'note' ? [body] : [])).join(' ');
  if (answer) decide(draft, 'user', `asked "${oneLine(escalation, 300)}", answered: ${oneLine(answer, 1000)}`);
  const title = answer
    ? "The user's notes above answer the question that you escalated"
    : 'The user resumed without answering the question that you escalated. Look at the brief, then decide it yourself';
  draft.mail('notice', title, escalation);
}
