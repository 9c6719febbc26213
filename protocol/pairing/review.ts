import type { ReviewerAnswer } from '../message/reviewer.ts';
import type { Review, Turn } from '../stored/pairing-records.ts';
import { oneLine, plural } from '../text.ts';
import { decide } from './brief-gate.ts';
import { awaitingAnswer } from './hold.ts';
import { isReviewCurrent } from './proof.ts';
import type { PairingState } from './state.ts';
import type { StateUpdate } from './update.ts';

/** The second opinion on a COMPLETE whose checks have passed. */

const DEFAULT_REVIEWS = 3;

const FOR_THE_ARCHITECT =
  'An independent reviewer tried the work in a copy and rejected it, so it is not complete. Check each finding ' +
  'against the code and the brief. Have a true one mended, with a test. Answer a mistaken one in a NOTE: line of ' +
  'your next COMPLETE, beside any MET: and NOTE: lines that still hold; the user reads those, and the reviewer does not';

export function needsReview(state: PairingState): boolean {
  const isSettled = isReviewCurrent(state) && state.review?.verdict !== 'rejected';
  return Boolean(state.settings?.config.reviewer) && !isSettled;
}

export function numbered(findings: readonly string[]): string[] {
  return findings.map((finding, index) => `FINDING ${index + 1}: ${finding}`);
}

export function onVerdict(update: StateUpdate, turn: Turn, { accepted, findings }: ReviewerAnswer): void {
  const { review: earlier, completion, tree, status } = update.state;
  const { attempt, seq, briefVersion } = turn;
  const rejections = accepted ? 0 : (earlier?.rejections ?? 0) + 1;
  const number = (earlier?.number ?? 0) + 1;
  const verdict = accepted ? 'accepted' : 'rejected';
  const review: Review = {
    number,
    attempt,
    seq,
    verdict,
    findings,
    tree,
    unchangedAt: turn.startedAt,
    briefVersion,
    rejections,
  };
  update.record({ type: 'review', review });
  update.askAgain(null);
  update.setMisses('architect', 0);
  update.setMisses('executor', 0);
  update.log(
    'reviewer',
    'review',
    `review ${number}: ${verdict}${accepted ? '' : `, ${plural(findings.length, 'finding')}`}`,
  );
  for (const line of numbered(findings)) update.log('reviewer', 'finding', line);
  if (accepted) {
    // After a pause the checks run again, since anything may have been done in it.
    const review = status === 'active' ? 'accepted' : undefined;
    if (completion) update.record({ type: 'completion', completion: { ...completion, review } });
    return;
  }
  update.record({ type: 'completion', completion: null });
  update.mail('notice', FOR_THE_ARCHITECT, numbered(findings).join('\n'));
  if (rejections >= (update.config.limits.reviews ?? DEFAULT_REVIEWS)) askUser(update, review);
}

function askUser(update: StateUpdate, review: Review): void {
  const { rejections, findings } = review;
  const notes = update.state.grounds?.notes ?? [];
  const question = [
    `The checks pass, but the reviewer has rejected the work ${rejections === 1 ? 'once' : `${rejections} times`} (limits.reviews). Answer ` +
      '"accept" to take it as it is, or tell the architect what to do.',
    ...numbered(findings),
    ...notes.map((note) => `The architect notes: ${note}`),
  ].join('\n');
  update.record({ type: 'review', review: { ...review, rejections: 0 } });
  update.record({ type: 'escalated', question, isAboutReview: true });
  update.log('loopd', 'escalate', awaitingAnswer(question));
  update.pause('escalated', awaitingAnswer(question), null);
}

/** Only the bare word: "accept the first, but mend the second" is an order for the architect. */
export function overrulesReview(state: PairingState, answer: string): boolean {
  return (
    state.question?.isAboutReview === true && isReviewCurrent(state) && /^["'“]?accept["'”]?[.!]?$/i.test(answer.trim())
  );
}

/** `answer` is in the mail as a note, unless it overrules. */
export function answerAboutReview(update: StateUpdate, answer: string): void {
  const { review } = update.state;
  const overrules = overrulesReview(update.state, answer);
  update.record({ type: 'resumed' });
  if (!review || !answer) return;
  const findings = oneLine(review.findings.join('; '), 600);
  if (!overrules) {
    decide(update, 'user', `on the reviewer's findings (${findings}): ${oneLine(answer, 1000)}`);
    return;
  }
  decide(update, 'user', `took the work in spite of the reviewer's findings: ${findings}`);
  update.log('user', 'answer', `overruled review ${review.number}`);
  update.record({ type: 'review', review: { ...review, verdict: 'overruled' } });
  update.mail('notice', 'The user has overruled those findings, so leave them as they are');
  update.record({ type: 'completion', completion: { by: 'architect', approved: true } });
}
