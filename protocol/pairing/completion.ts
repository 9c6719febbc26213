import { type CheckResult, checkScore, inline, noTestsNote } from '../checks.ts';
import { quotedList } from '../quote.ts';
import { clip, isWithin, oneLine, plural } from '../text.ts';
import type { Draft } from './draft.ts';
import type { EventOf } from './events.ts';
import { refuse } from './messages.ts';
import { hasUnread } from './settle.ts';
import type { Completion, PairingState } from './state.ts';

/**
 * From a COMPLETE to the end. Every check must pass on the tree as it then stays, and a worktree's branch must hold
 * that tree.
 */

const MOST_RERUNS = 3;

/** A check may have been added or altered while these ran. */
export function coversBrief({ brief }: PairingState, results: readonly CheckResult[]): boolean {
  return (brief?.checks ?? []).every(({ command }) => results.some((result) => result.command === command));
}

/** The completion that may be judged now. */
function due(state: PairingState): Completion | undefined {
  const { completion, status, results } = state;
  return completion && status === 'active' && !hasUnread(state) && coversBrief(state, results) ? completion : undefined;
}

/** `earlierWrites` has the paths that changed during each of some earlier runs of the checks. */
export function onFinalChecks(draft: Draft, event: EventOf<'checks'>, earlierWrites: string[][]): void {
  const completion = due(draft.state);
  if (!completion) return;
  const { worktree, jobOutputs, step } = draft.state;
  const { results, wrote, added = [], after } = event;
  const failing = results.filter(({ passed }) => !passed);
  if (failing.length) {
    const names = oneLine(failing.map((result) => `\`${inline(result.command)}\`${noTestsNote(result)}`).join(', '));
    const output = failing.map((result) => `$ ${result.command}${noTestsNote(result)}\n${result.output}`).join('\n\n');
    const cause = `${plural(failing.length, 'check fails', 'checks fail')}: ${names}`;
    refuseCompletion(draft, completion, cause, clip(output, 12_000));
    return;
  }
  // What changed during the run was not checked, unless every run changes it. A check may also pass and leave a tree
  // that fails it, so what a branch gets has been through a second run.
  const trusted = worktree && !completion.reruns ? [] : earlierWrites;
  const unchecked = wrote.filter(
    (path) =>
      !jobOutputs.some((entry) => isWithin(path, entry)) && !isAlwaysWritten(path, added.includes(path), trusted),
  );
  if (unchecked.length) checkAgain(draft, completion, unchecked);
  else if (!worktree) finish(draft, completion);
  else {
    const message = step && !completion.recheck ? `Step ${step.seq}: ${step.headline}` : 'Changes outside any step';
    draft.record({ type: 'to-commit', commit: { tree: after ?? '', message, passed: true } });
  }
}

/** A user who is editing may save a file in two runs. Some runners give each run's report a new name. */
function isAlwaysWritten(path: string, isNew: boolean, earlierWrites: string[][]): boolean {
  const kind = (file: string) => `${file.slice(0, file.indexOf('/') + 1)}*${/\.\w+$/.exec(file)?.[0] ?? ''}`;
  const matches = (entry: string) => isWithin(path, entry) || (isNew && kind(entry) === kind(path));
  return earlierWrites.filter((paths) => paths.some(matches)).length >= 2;
}

function checkAgain(draft: Draft, completion: Completion, paths: readonly string[]): void {
  const reruns = (completion.reruns ?? 0) + 1;
  if (reruns > MOST_RERUNS) {
    const wayOut = 'Stop what writes them, or have git ignore them';
    block(draft, completion, `files keep changing while they are checked: ${quotedList(paths, 5)}. ${wayOut}`);
    return;
  }
  draft.record({ type: 'completion', completion: { ...completion, reruns } });
  draft.log('loopd', 'checks', `the checks run again, as files changed meanwhile: ${quotedList(paths, 5)}`);
}

export function onCommitted(draft: Draft, { outcome }: EventOf<'committed'>): void {
  const { toCommit, worktree } = draft.state;
  if (!toCommit) return;
  draft.record({ type: 'to-commit', commit: null });
  if ('commit' in outcome && outcome.commit) draft.record({ type: 'committed', commit: outcome.commit });
  const completion = toCommit.passed ? due(draft.state) : undefined;
  if (outcome.kind === 'held') {
    if (completion) finish(draft, completion);
  } else if (outcome.kind === 'stale') {
    if (completion) checkAgain(draft, completion, outcome.paths);
  } else if (completion) {
    if (outcome.kind === 'obstacle') refuseCompletion(draft, completion, outcome.problem);
    else {
      const what = outcome.isCommitted ? 'git failed after it had committed the work' : 'the work cannot be committed';
      block(draft, completion, `${what} to ${worktree?.branch}: ${outcome.problem}`);
    }
  } else {
    // The files are safe in the worktree, and the next commit takes them along.
    const isCommitted = outcome.kind === 'failed' && outcome.isCommitted;
    const what = isCommitted ? "is committed, but the worktree's index is behind" : 'is not committed yet';
    const text = `"${oneLine(toCommit.message, 80)}" ${what}: ${outcome.problem}`;
    draft.log('loopd', 'warning', text);
    if (outcome.kind === 'obstacle') draft.mail('notice', 'The pairing cannot complete until this is mended', text);
  }
}

/** The tree is no longer the one that was complete, or that cannot be told. */
export function onChangedSinceComplete(draft: Draft, { what }: EventOf<'changed-since-complete'>): void {
  draft.log('loopd', 'checks', `${what}, so it is checked again`);
  draft.record({ type: 'completion', completion: { by: 'architect', approved: true, recheck: true } });
  draft.record({ type: 'status', status: 'active', reason: null, detail: '' });
}

/** For what the agents can mend. A second look at a complete pairing wakes none of them. */
function refuseCompletion(draft: Draft, { by, recheck }: Completion, cause: string, output?: string): void {
  draft.record({ type: 'completion', completion: null });
  if (recheck) {
    draft.stop('changed', `the tree has changed since it was complete, and ${cause}`);
    return;
  }
  const problem = `COMPLETE was refused, as ${cause}`;
  refuse(draft, by, problem, output);
  if (by === 'executor') {
    // The turn is the architect's, which made no attempt that could be asked for again.
    draft.record({ type: 'retry', feedback: null, retry: null, waits: 0 });
    draft.mail('notice', `The executor's ${problem}`, output);
  }
}

/** For what only the user can mend. The COMPLETE stands, so the next start needs no agent. */
function block(draft: Draft, { by, approved, recheck }: Completion, cause: string): void {
  draft.record({ type: 'completion', completion: { by, approved, recheck } });
  draft.stop('blocked', `the checks pass, but ${cause}`);
}

function finish(draft: Draft, { by, approved, recheck }: Completion): void {
  const { results } = draft.state;
  const unchecked = recheck
    ? 'the agents judged an earlier tree, and the brief has no check for this one'
    : 'judged by the agents alone, as the brief has no check';
  const verdict = results.length ? `all checks pass (${checkScore(results)})` : unchecked;
  if (draft.config.approve.includes('completion') && !approved) {
    draft.record({ type: 'completion', completion: { by, approved } });
    draft.pause('approval', `completion awaits your approval: ${verdict}`);
    return;
  }
  draft.record({ type: 'completion', completion: null });
  draft.record({ type: 'completed', at: draft.now });
  draft.setMisses('architect', 0);
  draft.setMisses('executor', 0);
  draft.stop('complete', `complete: ${verdict}`);
}
