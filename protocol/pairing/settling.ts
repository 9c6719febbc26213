import { violation } from '../brief/forbid.ts';
import { stepName } from '../message/architect.ts';
import { ownLines } from '../message/blocks.ts';
import { DECISION, splitLines, tagOf } from '../message/labels.ts';
import { oneLine } from '../text.ts';
import { decide } from './brief-gate.ts';
import type { Readiness } from './events.ts';
import { answerAboutReview } from './review.ts';
import { skipDispatch } from './rules.ts';
import type { StateUpdate } from './update.ts';

/** What settling each kind of hold does, whether a command or RUN asks for it. */

/** `answer` is already in the mail as a note. Without one, the architect decides. */
export function answerQuestion(update: StateUpdate, answer: string): void {
  if (update.state.question?.isAboutReview) {
    answerAboutReview(update, answer);
    return;
  }
  const question = update.state.question?.text ?? '';
  const gist = oneLine(answer, 1000);
  update.record({ type: 'resumed' });
  if (answer) {
    decide(update, 'user', `asked "${oneLine(question, 300)}", answered: ${gist}`);
    update.mail('notice', 'The user answered the question that you escalated', `${question}\n\nAnswer: ${gist}`);
  } else {
    const title =
      'The user resumed without answering the question that you escalated. Look at the brief, then decide it yourself';
    update.mail('notice', title, question);
  }
}

/** Releases the dispatch as to-executor.md has it. Returns why it cannot, if so. */
export function approveDispatch(update: StateUpdate, { heldDispatch }: Readiness): string | undefined {
  const { step, brief } = update.state;
  if (!step) return undefined;
  const edited = heldDispatch ?? { text: step.dispatch };
  if ('problem' in edited) return edited.problem;
  const { seq } = step;
  const body = edited.text.trim();
  const tag = tagOf(body);
  if (!body) return 'to-executor.md is empty';
  if (tag !== undefined && tag !== seq) return `to-executor.md carries [seq:${tag}] in place of [seq:${seq}]`;
  const text = `${tag === undefined ? `[seq:${seq}]\n` : ''}${body}\n`;
  const broken = violation(text, brief?.forbids ?? []);
  if (broken) return broken;
  const own = ownLines(splitLines(text));
  const decision = own.findIndex((line) => DECISION.test(line));
  update.record({
    type: 'released',
    seq,
    text,
    headline: decision === -1 ? step.headline : stepName(own.slice(decision)),
  });
  update.log('user', 'approve', `approved dispatch ${seq}${text === step.dispatch ? '' : ', with edits'}`);
  if (text !== step.dispatch) update.mail('notice', `The user edited dispatch ${seq}, and approved it as`, text);
  return undefined;
}

export function rejectDispatch(update: StateUpdate, reason: string, readiness: Readiness): void {
  reject(update, `dispatch ${update.state.seqToExecutor}`, 'It was not run; plan another', reason);
  passOnEdit(update, readiness);
  skipDispatch(update, 'the user rejected it', { audit: false, result: 'rejected by the user, not run' });
}

/** An edit of a held dispatch that will not run still says what the user wants. */
export function passOnEdit(update: StateUpdate, { heldDispatch }: Pick<Readiness, 'heldDispatch'>): void {
  const { step } = update.state;
  const text = heldDispatch && 'text' in heldDispatch ? heldDispatch.text.trim() : '';
  if (!step?.held || !text || text === step.dispatch.trim()) return;
  update.mail('change', `The user had edited dispatch ${step.seq}, which did not run. Their version read`, text);
  update.log('loopd', 'note', `your edit of dispatch ${step.seq} goes to the architect`);
}

export function approveCompletion(update: StateUpdate): void {
  const { completion } = update.state;
  if (completion) update.record({ type: 'completion', completion: { ...completion, approved: true } });
}

export function rejectCompletion(update: StateUpdate, reason: string): void {
  update.record({ type: 'completion', completion: null });
  reject(update, 'the COMPLETE', 'The work goes on', reason);
}

function reject(update: StateUpdate, what: string, consequence: string, reason: string): void {
  const lead = reason ? 'This is their reason' : 'They gave no reason; ESCALATE if you cannot tell what they object to';
  update.mail(reason ? 'note' : 'change', `The user rejected ${what}. ${consequence}. ${lead}`, reason);
  update.log('user', 'reject', `rejected ${what}${reason && `: ${reason}`}`);
}
