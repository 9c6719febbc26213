import { onChecks, onEvidence, onRewind, onRewound, onStepCheckpoint, onTreeChanged } from './audit.ts';
import { onBrief, onBriefUnfinished } from './brief-gate.ts';
import { onChangedSinceComplete, onCommitted } from './completion.ts';
import { Draft, type Notice } from './draft.ts';
import type { Event, EventOf } from './events.ts';
import { onExternalAlive, onExternalMessage, onExternalSilent } from './external.ts';
import type { Fact } from './facts.ts';
import { onJobEvent } from './jobs.ts';
import { settle } from './settle.ts';
import type { PairingState } from './state.ts';
import { acceptConfig, onControl, onNotes, onStart, onStatusRequest } from './steering.ts';
import { onHandoff, onTurnEnded, onTurnLost, onTurnProgress, onTurnStarted } from './turns.ts';

export interface Transition {
  state: PairingState;
  /** To be journalled, together, before anything acts on them. */
  facts: Fact[];
  lines: string[];
  notices: Notice[];
}

/** The pairing's state machine. It is pure; `nextAction` says what the new state calls for. */
export function transition(state: PairingState, event: Event, now: number): Transition {
  const draft = new Draft(state, now);
  (HANDLERS[event.type] as (draft: Draft, event: Event) => void)(draft, event);
  settle(draft);
  return { state: draft.state, facts: draft.facts, lines: draft.lines, notices: draft.notices };
}

const HANDLERS: { [Type in Event['type']]: (draft: Draft, event: EventOf<Type>) => void } = {
  config: (draft, { settings }) => acceptConfig(draft, settings),
  start: onStart,
  control: onControl,
  'control-written': (draft, { stamp }) => draft.record({ type: 'control', stamp }),
  'status-request': onStatusRequest,
  notes: onNotes,
  brief: onBrief,
  'brief-unfinished': onBriefUnfinished,
  'decisions-logged': (draft, event) => draft.record(event),
  deadline: (draft) => draft.stop('limit', 'the time given with --until has come'),
  'tree-changed': onTreeChanged,
  handoff: onHandoff,
  'turn-started': onTurnStarted,
  'turn-progress': onTurnProgress,
  'turn-ended': onTurnEnded,
  'turn-lost': onTurnLost,
  'external-message': onExternalMessage,
  'external-silent': onExternalSilent,
  'external-alive': onExternalAlive,
  'step-checkpoint': onStepCheckpoint,
  checks: onChecks,
  evidence: onEvidence,
  'worktree-wanted': (draft, event) => draft.record(event),
  worktree: (draft, { worktree, tip }) => {
    draft.record({ type: 'worktree', worktree });
    if (tip) draft.record({ type: 'committed', commit: tip });
  },
  committed: onCommitted,
  'changed-since-complete': onChangedSinceComplete,
  rewind: onRewind,
  rewound: onRewound,
  'rewind-failed': (draft, { problem }) => {
    draft.log('loopd', 'rewind', `the rewind failed: ${problem}`);
    draft.record({ type: 'rewound', done: false });
  },
  remark: (draft, { tag, text, tell }) => {
    draft.log('loopd', tag, text);
    if (tell) draft.mail('notice', 'loopd reports', text);
  },
  'job-progress': onJobEvent,
  'job-gate': onJobEvent,
  'job-reopened': onJobEvent,
  'job-ended': onJobEvent,
  'job-due': onJobEvent,
};
