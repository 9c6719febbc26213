import { isBlank, oneLine } from '../text.ts';
import { unfinished } from './brief-gate.ts';
import type { Command, EventOf, Readiness } from './events.ts';
import { type Hold, holdOf, obstacleToApproval, VERBS, type Verb } from './hold.ts';
import { addNote, hasUnread, isUrgent } from './mail.ts';
import { answerLate } from './question.ts';
import { activate, isReady } from './resume.ts';
import { overrulesReview } from './review.ts';
import { enforceRules } from './rules.ts';
import { answerQuestion, approveCompletion, approveDispatch, rejectCompletion, rejectDispatch } from './settling.ts';
import type { PairingState } from './state.ts';
import type { StateUpdate } from './update.ts';

/** What came of a command, in words for whoever sent it. */
export interface Verdict {
  accepted: boolean;
  message: string;
  /** No daemon was up to go on. */
  awaitsStart?: boolean;
  /** It answered a question that had been assumed, so it settled nothing that is open. */
  isLate?: boolean;
}

const NAMES: Record<Hold['kind'], string> = {
  question: 'a question',
  dispatch: 'a dispatch',
  completion: 'the completion',
  brief: 'the brief',
  pause: 'a pause',
};

/** Why a command cannot settle the hold that it names, as far as the state alone shows. */
export function objectionTo(state: PairingState, { verb, hold: id, text }: Command): string | undefined {
  const hold = holdOf(state);
  if (verb === 'answer' && state.assumptions.some((assumed) => assumed.hold === id)) {
    return isBlank(text) ? 'The answer is empty, so the assumption stands' : undefined;
  }
  if (hold?.id !== id) {
    const now = hold ? `What waits now is ${NAMES[hold.kind]} (${hold.id})` : 'Nothing waits for you now';
    return `The hold ${id} is not open any more, or never was. ${now}`;
  }
  const verbs = VERBS[hold.kind];
  if (!verbs.includes(verb)) return `What waits is ${NAMES[hold.kind]}, which takes ${verbs.join(' or ')}`;
  if (verb === 'answer' && isBlank(text)) return 'The answer is empty, so the question stays open';
  return verb === 'approve' && hold.kind === 'dispatch' ? obstacleToApproval(state) : undefined;
}

export function onCommand(update: StateUpdate, { id, command, readiness }: EventOf<'command'>): void {
  if (id === update.state.lastCommandId) return;
  if (command.via) update.log('user', 'reply', `${command.verb}, by ${command.via}`);
  const objection = objectionTo(update.state, command);
  const verdict = objection ? refusal(objection) : carryOut(update, command, readiness);
  if (!verdict.accepted)
    update.log('loopd', 'refused', `${command.verb} ${oneLine(command.text, 200)}: ${verdict.message}`);
  update.record({ type: 'command', id, ...verdict });
}

const refusal = (problem: string): Verdict => ({ accepted: false, message: `${problem.replace(/\.$/, '')}.` });

const acceptance = (message: string): Verdict => ({ accepted: true, message });

const HANDLERS: Record<Verb, (update: StateUpdate, text: string, readiness: Readiness) => Verdict> = {
  answer(update, text) {
    const overrules = overrulesReview(update.state, text);
    if (!overrules) addNote(update, text, undefined, 'answer');
    answerQuestion(update, text);
    return acceptance(
      overrules
        ? 'The review is overruled. That counts once the checks have passed again.'
        : 'The question is answered.',
    );
  },
  reject(update, text, readiness) {
    if (holdOf(update.state)?.kind === 'completion') {
      rejectCompletion(update, text);
      return acceptance('The completion is rejected.');
    }
    rejectDispatch(update, text, readiness);
    return acceptance(`Dispatch ${update.state.seqToExecutor} is rejected, and will not run.`);
  },
  approve,
};

function carryOut(update: StateUpdate, { verb, hold, text }: Command, readiness: Readiness): Verdict {
  const { status, assumptions } = update.state;
  const awaitsStart = !readiness.settings;
  const assumed = assumptions.find((each) => each.hold === hold);
  if (assumed) return { ...acceptance(answerLate(update, assumed, text.trim())), awaitsStart, isLate: true };
  const verdict = HANDLERS[verb](update, text.trim(), readiness);
  if (!verdict.accepted) return verdict;
  const remark = status === 'paused' || status === 'awaiting_brief' ? goOn(update, readiness) : '';
  return { ...acceptance(verdict.message + remark), awaitsStart };
}

function approve(update: StateUpdate, text: string, readiness: Readiness): Verdict {
  const { unconfirmed, seqToExecutor: seq } = update.state;
  const kind = holdOf(update.state)?.kind;
  if (readiness.briefProblems.length) return refusal(unfinished(readiness.briefProblems));
  if (kind === 'completion') {
    approveCompletion(update);
    // As a note, "looks good" would reopen the work.
    update.log('user', 'approve', `approved the completion${text && `: ${text}`}`);
    return acceptance(
      hasUnread(update.state)
        ? 'It is not complete yet: the architect has something new to read first, and you will be asked again.'
        : `The completion is approved. It counts once the checks have passed again.${text && ' Your text is only logged.'}`,
    );
  }
  const problem = kind === 'dispatch' && approveDispatch(update, readiness);
  if (problem) return keepHeld(update, `Dispatch ${seq} is still held: ${problem}`);
  if (unconfirmed) {
    update.record({ type: 'brief-confirmed', at: update.now });
    update.log('user', 'approve', `confirmed the edit of the brief that ${unconfirmed}`);
  }
  if (text) addNote(update, text);
  const isLate =
    update.state.turn === 'executor' && update.state.mail.some((mail) => mail.kind === 'note' && !isUrgent(mail));
  const done =
    kind === 'dispatch'
      ? `Dispatch ${seq} is approved.`
      : kind === 'brief'
        ? 'The brief is approved.'
        : 'It is told to go on.';
  return acceptance(isLate ? `${done} The architect reads your note only after step ${seq}.` : done);
}

/** On record, so that every front end can show why. */
function keepHeld(update: StateUpdate, problem: string): Verdict {
  const { status, reason, detail } = update.state;
  update.record({ type: 'status', status, reason, detail, refusal: problem });
  return refusal(problem);
}

/** Returns what still holds the pairing up, if anything does. */
function goOn(update: StateUpdate, readiness: Readiness): string {
  if (update.state.reason === 'escalated' || update.state.reason === 'approval') {
    update.record({
      type: 'status',
      status: 'paused',
      reason: 'user',
      detail: 'what it asked for is settled; resume goes on',
    });
  }
  // Only a daemon has the config and the agents to go on with. The command leaves it a RUN.
  if (!readiness.settings) return '';
  if (isReady(update, readiness)) activate(update, readiness);
  enforceRules(update);
  return update.state.status === 'active' ? '' : ` But it waits again: ${update.state.detail}`;
}
