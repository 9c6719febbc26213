import type { Fact } from '../stored/pairing-facts.ts';
import { onBrief, onBriefUnfinished } from './brief-gate.ts';
import { onCommand } from './commands.ts';
import {
  onChangedSinceComplete,
  onChangedSinceReview,
  onCommitted,
  onCopyFailed,
  onUnchangedSinceChecks,
} from './completion.ts';
import type { Event, EventOf } from './events.ts';
import { onChecks, onEvidence, onStepCheckpoint, onTreeChanged } from './evidence.ts';
import { onExternalAlive, onExternalMessage, onExternalSilent } from './external.ts';
import { onJobEvent } from './jobs.ts';
import { onDiscarded, onLanding, onMendingBegun, onPullRequest, onPushed, onSentBack } from './landing.ts';
import { onQuestionDue } from './question.ts';
import { acceptConfig } from './resume.ts';
import { onRewind, onRewindFailed, onRewound } from './rewind.ts';
import { enforceRules } from './rules.ts';
import { onServiceDied, onServices } from './services.ts';
import type { PairingState } from './state.ts';
import { onControl, onNotes, onStart, onStatusRequest } from './steering.ts';
import { onAdded, onGivenUp, onMadeWay } from './ticket.ts';
import { onHandoff, onTurnCompacted, onTurnEnded, onTurnLost, onTurnProgress, onTurnReady } from './turns.ts';
import { type Notice, StateUpdate } from './update.ts';
import { onSharedLimit } from './waiting.ts';

export interface Transition {
  state: PairingState;
  /** To be journalled, together, before anything acts on them. */
  facts: Fact[];
  lines: string[];
  notices: Notice[];
}

/** The pairing's state machine. It is pure; `nextAction` says what the new state calls for. */
export function transition(state: PairingState, event: Event, now: number): Transition {
  const update = new StateUpdate(state, now);
  (HANDLERS[event.type] as (update: StateUpdate, event: Event) => void)(update, event);
  enforceRules(update);
  return { state: update.state, facts: update.facts, lines: update.lines, notices: update.notices };
}

const record = (update: StateUpdate, fact: Fact) => update.record(fact);

const HANDLERS: { [Type in Event['type']]: (update: StateUpdate, event: EventOf<Type>) => void } = {
  config: (update, { settings }) => acceptConfig(update, settings),
  start: onStart,
  control: onControl,
  'control-written': (update, { stamp }) => update.record({ type: 'control', stamp }),
  'status-request': onStatusRequest,
  notes: onNotes,
  command: onCommand,
  brief: onBrief,
  'brief-unfinished': onBriefUnfinished,
  'decisions-logged': record,
  deadline: (update) => update.stop('limit', 'the time given with --until has come'),
  added: onAdded,
  'made-way': onMadeWay,
  'given-up': onGivenUp,
  'question-due': onQuestionDue,
  'shared-limit': onSharedLimit,
  'tree-changed': onTreeChanged,
  handoff: onHandoff,
  'turn-ready': onTurnReady,
  'turn-progress': onTurnProgress,
  'turn-compacted': onTurnCompacted,
  'turn-ended': onTurnEnded,
  'turn-lost': onTurnLost,
  'external-message': onExternalMessage,
  'external-silent': onExternalSilent,
  'external-alive': onExternalAlive,
  'step-checkpoint': onStepCheckpoint,
  checks: onChecks,
  'unchanged-since-checks': onUnchangedSinceChecks,
  'changed-since-review': onChangedSinceReview,
  'copy-failed': onCopyFailed,
  services: onServices,
  'service-died': onServiceDied,
  'ignored-files': record,
  evidence: onEvidence,
  // A worktree would leave behind what was already done in the project itself.
  'worktree-wanted': (update, event) => {
    if (update.state.seqToExecutor === 0) update.record(event);
  },
  worktree: (update, { worktree, tip }) => {
    update.record({ type: 'worktree', worktree });
    if (tip) update.record({ type: 'committed', commit: tip });
  },
  committed: onCommitted,
  base: record,
  'large-files': record,
  'whole-change': record,
  trial: record,
  'set-aside': record,
  collected: record,
  notice: record,
  'notice-sent': record,
  landing: onLanding,
  'sent-back': onSentBack,
  'mending-begun': onMendingBegun,
  pushed: onPushed,
  'pull-request': onPullRequest,
  discarded: onDiscarded,
  'changed-since-complete': onChangedSinceComplete,
  rewind: onRewind,
  rewound: onRewound,
  'rewind-failed': onRewindFailed,
  remark: (update, { tag, text, tell, notify, once }) => {
    if (once && update.state.remarked.includes(once)) return;
    if (once) update.record({ type: 'remarked', key: once });
    update.log('loopd', tag, text);
    if (tell) update.mail('notice', 'loopd reports', text);
    if (notify) update.notices.push({ event: notify, message: text });
  },
  'job-progress': onJobEvent,
  'job-wake': onJobEvent,
  'job-gate': onJobEvent,
  'job-reopened': onJobEvent,
  'job-ended': onJobEvent,
  'job-due': onJobEvent,
};
