import { type Check, type CheckResult, isJudgedAs } from '../checks.ts';
import { quotedList } from '../quote.ts';
import type { Completion } from '../stored/pairing-records.ts';
import { isWithin, oneLine } from '../text.ts';
import { caveatsOf } from './caveats.ts';
import { stepMessage } from './commit-message.ts';
import type { EventOf } from './events.ts';
import { outdateGrounds } from './grounds.ts';
import { completionToApprove } from './hold.ts';
import { hasUnread } from './mail.ts';
import { groundsOf, withCaveats } from './outcome.ts';
import { furtherProof, proofOf } from './proof.ts';
import { failingChecks, refuseCompletion } from './refusal.ts';
import { needsReview } from './review.ts';
import type { PairingState } from './state.ts';
import type { StateUpdate } from './update.ts';

/**
 * From a COMPLETE to the end. Every check must pass on the tree as it then stays, and a worktree's branch must hold
 * that tree.
 */

const MOST_RERUNS = 3;
const MOST_VOID_REVIEWS = 2;
const STOP_THE_WRITER = 'Stop what writes them, or have git ignore them';

/** A check may have been added or altered while these ran. */
export function coversBrief({ brief }: PairingState, results: readonly CheckResult[]): boolean {
  const isFor = (check: Check, result: CheckResult) => result.command === check.command && isJudgedAs(check, result);
  return (brief?.checks ?? []).every((check) => results.some((result) => isFor(check, result)));
}

/** The completion that may be judged now. */
function due(state: PairingState): Completion | undefined {
  const { completion, status, results } = state;
  return completion && status === 'active' && !hasUnread(state) && coversBrief(state, results) ? completion : undefined;
}

/** `earlierWrites` has the paths that changed during each of some earlier runs of the checks. */
export function onFinalChecks(update: StateUpdate, event: EventOf<'checks'>, earlierWrites: string[][]): void {
  const completion = due(update.state);
  if (!completion) return;
  const { worktree, jobOutputs } = update.state;
  const { results, wrote, added = [], after } = event;
  if (results.some(({ passed }) => !passed)) {
    refuseCompletion(update, completion, failingChecks(update.state, event));
    return;
  }
  // What changed during the run was not checked, unless every run changes it. A check may also pass and leave a tree
  // that fails it, so what a branch gets has been through a second run.
  const trusted = worktree && !completion.reruns ? [] : earlierWrites;
  const unchecked = wrote.filter(
    (path) =>
      !jobOutputs.some((entry) => isWithin(path, entry)) && !isAlwaysWritten(path, added.includes(path), trusted),
  );
  if (unchecked.length) checkAgain(update, completion, unchecked);
  else secure(update, completion, after);
}

export function onChangedSinceReview(update: StateUpdate, { paths }: EventOf<'changed-since-review'>): void {
  const { review, completion } = update.state;
  if (!review) return;
  update.record({ type: 'review', review: { ...review, isOutdated: true } });
  update.log(
    'loopd',
    'review',
    `review ${review.number} is of an earlier tree, as these changed: ${quotedList(paths, 5)}`,
  );
  if (completion?.review !== 'accepted') return;
  const voidReviews = (completion.voidReviews ?? 0) + 1;
  if (voidReviews <= MOST_VOID_REVIEWS)
    update.record({ type: 'completion', completion: { ...completion, voidReviews } });
  else block(update, completion, `files keep changing during the review: ${quotedList(paths, 5)}. ${STOP_THE_WRITER}`);
}

/** The review has ended, and the tree is still the one on which the checks passed before it. */
export function onUnchangedSinceChecks(update: StateUpdate): void {
  const completion = due(update.state);
  if (completion) secure(update, completion, update.state.resultsTree);
}

function secure(update: StateUpdate, completion: Completion, tree: string | null): void {
  const { worktree } = update.state;
  if (!worktree) finish(update, completion);
  else {
    const message = completion.recheck ? 'Changes outside any step' : stepMessage(update.state);
    update.record({ type: 'to-commit', commit: { tree: tree ?? '', message, passed: true } });
  }
}

/** A user who is editing may save a file in two runs. Some runners give each run's report a new name. */
function isAlwaysWritten(path: string, isNew: boolean, earlierWrites: string[][]): boolean {
  const kind = (file: string) => `${file.slice(0, file.indexOf('/') + 1)}*${/\.\w+$/.exec(file)?.[0] ?? ''}`;
  const matches = (entry: string) => isWithin(path, entry) || (isNew && kind(entry) === kind(path));
  return earlierWrites.filter((paths) => paths.some(matches)).length >= 2;
}

function checkAgain(update: StateUpdate, completion: Completion, paths: readonly string[]): void {
  const reruns = (completion.reruns ?? 0) + 1;
  if (reruns > MOST_RERUNS) {
    block(
      update,
      completion,
      `the checks pass, but files keep changing while they are checked: ${quotedList(paths, 5)}. ${STOP_THE_WRITER}`,
    );
    return;
  }
  update.record({ type: 'completion', completion: { ...completion, reruns, review: undefined } });
  update.log('loopd', 'checks', `the checks run again, as files changed meanwhile: ${quotedList(paths, 5)}`);
}

export function onCommitted(update: StateUpdate, { outcome }: EventOf<'committed'>): void {
  const { toCommit, worktree } = update.state;
  if (!toCommit) return;
  update.record({ type: 'to-commit', commit: null });
  if ('commit' in outcome && outcome.commit) update.record({ type: 'committed', commit: outcome.commit });
  const completion = toCommit.passed ? due(update.state) : undefined;
  if (outcome.kind === 'held') {
    if (completion) finish(update, completion);
  } else if (outcome.kind === 'stale') {
    if (completion) checkAgain(update, completion, outcome.paths);
  } else if (completion) {
    if (outcome.kind === 'obstacle')
      refuseCompletion(update, completion, { cause: outcome.problem, before: toCommit.tree, after: toCommit.tree });
    else {
      const what = outcome.isCommitted ? 'git failed after it had committed the work' : 'the work cannot be committed';
      block(update, completion, `the checks pass, but ${what} to ${worktree?.branch}: ${outcome.problem}`);
    }
  } else {
    // The files are safe in the worktree, and the next commit takes them along.
    const isCommitted = outcome.kind === 'failed' && outcome.isCommitted;
    const what = isCommitted ? "is committed, but the worktree's index is behind" : 'is not committed yet';
    const text = `"${oneLine(toCommit.message.split('\n')[0] ?? '', 80)}" ${what}: ${outcome.problem}`;
    update.log('loopd', 'warning', text);
    if (outcome.kind === 'obstacle') update.mail('notice', 'The pairing cannot complete until this is mended', text);
  }
}

/** The work may have broken the setup, but only the user can mend git or the disk. */
export function onCopyFailed(update: StateUpdate, { problem, output, tree }: EventOf<'copy-failed'>): void {
  const { completion, status } = update.state;
  if (!completion || status !== 'active') return;
  if (output === undefined) block(update, completion, problem);
  else refuseCompletion(update, completion, { cause: problem, details: output, before: tree, after: tree });
}

/** The tree is no longer the one that was complete, or that cannot be told. */
export function onChangedSinceComplete(update: StateUpdate, { what }: EventOf<'changed-since-complete'>): void {
  update.log('loopd', 'checks', `${what}, so it is checked again`);
  // With git, the files that differ are reported when the checks begin.
  if (!update.state.tree) outdateGrounds(update);
  update.record({ type: 'completion', completion: { by: 'architect', approved: true, recheck: true } });
  update.activate();
}

/** For what only the user can mend. The COMPLETE stands, so the next start needs no agent. */
function block(update: StateUpdate, { by, approved, recheck }: Completion, cause: string): void {
  update.record({ type: 'completion', completion: { by, approved, recheck } });
  update.stop('blocked', cause);
}

function finish(update: StateUpdate, { by, approved, recheck, voidReviews }: Completion): void {
  // A second look at a complete pairing wakes no agent.
  if (!recheck && needsReview(update.state)) {
    update.record({ type: 'completion', completion: { by, approved, review: 'due', voidReviews } });
    update.log('loopd', 'review', 'the checks bear out COMPLETE, so the work goes to the reviewer');
    return;
  }
  if (update.config.approve.includes('completion') && !approved) {
    update.record({ type: 'completion', completion: { by, approved } });
    update.pause('approval', completionToApprove(update.state));
    return;
  }
  update.record({ type: 'completion', completion: null });
  update.record({ type: 'completed', at: update.now, ...(recheck && { recheck }) });
  update.setMisses('architect', 0);
  update.setMisses('executor', 0);
  for (const { text } of caveatsOf(update.state)) update.log('loopd', 'caveat', text);
  update.stop('complete', logOfCompletion(update.state));
}

export function logOfCompletion(state: PairingState): string {
  const { outcome, results } = state;
  const grounds = groundsOf(outcome ?? (results.length ? 'checked' : 'judged'), results);
  return `${withCaveats('complete', caveatsOf(state))}: ${grounds}${furtherProof(proofOf(state))}`;
}
