import { formatDuration } from '../duration.ts';
import { isoSeconds } from '../log-line.ts';
import { withoutRecommendation } from '../message/recommendation.ts';
import type { Assumption } from '../stored/pairing-records.ts';
import { oneLine } from '../text.ts';
import { decide } from './brief-gate.ts';
import { assumesAt, awaitingAnswer, holdOf } from './hold.ts';
import { notesSinceQuestion } from './mail.ts';
import type { StateUpdate } from './update.ts';

/** The architect's questions, and what becomes of one that nobody answers. */

export function escalate(update: StateUpdate, question: string, recommendation: string | undefined): void {
  // Someone who paused during the turn has not agreed to its going on by itself.
  const isHeld = update.state.status === 'paused';
  const isInCircles = recommendation !== undefined && goesInCircles(update, question);
  const detail = awaitingAnswer(question);
  update.record({ type: 'escalated', question, recommendation });
  update.log('architect', 'escalate', detail);
  update.pause('escalated', detail, null);
  if (isHeld || isInCircles) update.record({ type: 'question-clock', from: null });
  if (isInCircles) update.log('loopd', 'wait', 'assuming has not moved the architect on, so this waits for you');
  const outlook = startClock(update);
  const notice = update.notices.at(-1);
  if (outlook && notice) notice.message += `\n${outlook}`;
}

function goesInCircles({ state, config }: StateUpdate, question: string): boolean {
  const sinceLastStep = state.assumptions.filter(({ seq }) => seq === state.seqToExecutor);
  const isRepeated = sinceLastStep.some((earlier) => gistOf(earlier.question) === gistOf(question));
  return isRepeated || sinceLastStep.length >= config.limits.stalled_dispatches;
}

/** Returns what it has logged, if `assume_after` is set. A clock that was stopped stays so. */
export function startClock(update: StateUpdate): string | undefined {
  const { question } = update.state;
  if (!question?.recommendation || question.clockFrom === null) return undefined;
  update.record({ type: 'question-clock', from: update.now });
  const at = assumesAt(update.state);
  if (at === undefined) return undefined;
  const outlook = `with no answer by ${isoSeconds(at)}, the recommendation is assumed; pause to prevent that`;
  update.log('loopd', 'wait', outlook);
  return outlook;
}

export function stopClock(update: StateUpdate): void {
  if (!update.state.question?.clockFrom) return;
  if (assumesAt(update.state))
    update.log('user', 'pause', 'nothing will be assumed: the question waits for your answer');
  update.record({ type: 'question-clock', from: null });
}

export function onQuestionDue(update: StateUpdate): void {
  const { state, config, now } = update;
  const { text: question = '', recommendation: answer } = state.question ?? {};
  const hold = holdOf(state)?.id;
  if (!answer || !hold || now < (assumesAt(state) ?? Infinity)) return;
  if (notesSinceQuestion(state).length) {
    // The note may well be an answer that says otherwise.
    update.record({ type: 'resumed' });
    update.mail('notice', 'The user sent a note while this question was open. If it is no answer, ask again', question);
    update.log('loopd', 'resume', 'nothing is assumed, as you sent a note since the question; the architect reads it');
  } else {
    const waited = formatDuration(config.assume_after ?? 0);
    const message = `no answer in ${waited} to "${gistOf(question)}", so this is assumed: ${answer}`;
    update.record({ type: 'assumed', assumption: { hold, question, answer } });
    decide(
      update,
      'assumed',
      `asked "${gistOf(question)}", had no answer in ${waited}, and took the recommendation: ${answer}`,
    );
    const title =
      "Nobody answered the question that you escalated, so go on with your recommendation. It is an assumption, not the user's word: keep it easy to undo";
    update.mail('notice', title, `${question}\n\nAssumed: ${answer}`);
    update.log('loopd', 'assumed', `${message} - answer --hold ${hold} still counts`);
    update.notices.push({ event: 'assumed', message });
  }
  update.activate();
}

/** Not a note, which could pass for the answer to a question that is open now. */
export function answerLate(
  update: StateUpdate,
  { hold, question, answer: assumed }: Assumption,
  answer: string,
): string {
  update.record({ type: 'answered-late', hold });
  decide(update, 'user', `asked "${gistOf(question)}", answered later: ${oneLine(answer, 1000)}`);
  const title =
    'The user has now answered a question whose answer was assumed. This has the same weight as the brief: where it differs, have the work redone';
  const body = `${question}\n\nAssumed: ${assumed}\n\nThe user's answer: ${answer}`;
  update.record({ type: 'mail', mail: { kind: 'change', title, body, sentWith: 'answer' } });
  update.log('user', 'answer', `in place of the assumption on "${gistOf(question)}": ${oneLine(answer)}`);
  const { running } = update.state;
  const when =
    running?.role === 'executor'
      ? `once step ${running.seq} has ended; say --now ends it at once`
      : 'before any further step';
  const was = oneLine(assumed, 200).replace(/\.$/, '');
  return `To "${gistOf(question)}", loopd had assumed: ${was}. Your answer replaces that, and the architect reads it ${when}.`;
}

function gistOf(question: string): string {
  return oneLine(withoutRecommendation(question), 300);
}
