import { type CheckResult, inline, noTestsNote } from '../checks.ts';
import { quotedList } from '../quote.ts';
import type { Completion } from '../stored/pairing-records.ts';
import { clip, isWithin, oneLine, plural } from '../text.ts';
import type { EventOf } from './events.ts';
import { completionToApprove } from './hold.ts';
import { hasUnread } from './mail.ts';
import { refuse } from './messages.ts';
import { groundsOf } from './outcome.ts';
import type { PairingState } from './state.ts';
import type { StateUpdate } from './update.ts';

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
export function onFinalChecks(update: StateUpdate, event: EventOf<'checks'>, earlierWrites: string[][]): void {
  const completion = due(update.state);
  if (!completion) return;
  const { worktree, jobOutputs, step } = update.state;
  const { results, wrote, added = [], after } = event;
  const failing = results.filter(({ passed }) => !passed);
  if (failing.length) {
    const names = oneLine(failing.map((result) => `\`${inline(result.command)}\`${noTestsNote(result)}`).join(', '));
    const output = failing.map((result) => `$ ${result.command}${noTestsNote(result)}\n${result.output}`).join('\n\n');
    const cause = `${plural(failing.length, 'check fails', 'checks fail')}: ${names}`;
    refuseCompletion(update, completion, cause, clip(output, 12_000));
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
  else if (!worktree) finish(update, completion);
  else {
    const message = step && !completion.recheck ? `Step ${step.seq}: ${step.headline}` : 'Changes outside any step';
    update.record({ type: 'to-commit', commit: { tree: after ?? '', message, passed: true } });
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
    const wayOut = 'Stop what writes them, or have git ignore them';
    block(update, completion, `files keep changing while they are checked: ${quotedList(paths, 5)}. ${wayOut}`);
    return;
  }
  update.record({ type: 'completion', completion: { ...completion, reruns } });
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
    if (outcome.kind === 'obstacle') refuseCompletion(update, completion, outcome.problem);
    else {
      const what = outcome.isCommitted ? 'git failed after it had committed the work' : 'the work cannot be committed';
      block(update, completion, `${what} to ${worktree?.branch}: ${outcome.problem}`);
    }
  } else {
    // The files are safe in the worktree, and the next commit takes them along.
    const isCommitted = outcome.kind === 'failed' && outcome.isCommitted;
    const what = isCommitted ? "is committed, but the worktree's index is behind" : 'is not committed yet';
    const text = `"${oneLine(toCommit.message, 80)}" ${what}: ${outcome.problem}`;
    update.log('loopd', 'warning', text);
    if (outcome.kind === 'obstacle') update.mail('notice', 'The pairing cannot complete until this is mended', text);
  }
}

/** The tree is no longer the one that was complete, or that cannot be told. */
export function onChangedSinceComplete(update: StateUpdate, { what }: EventOf<'changed-since-complete'>): void {
  update.log('loopd', 'checks', `${what}, so it is checked again`);
  update.record({ type: 'completion', completion: { by: 'architect', approved: true, recheck: true } });
  update.activate();
}

/** For what the agents can mend. A second look at a complete pairing wakes none of them. */
function refuseCompletion(update: StateUpdate, { by, recheck }: Completion, cause: string, output?: string): void {
  update.record({ type: 'completion', completion: null });
  if (recheck) {
    update.stop('changed', `the tree has changed since it was complete, and ${cause}`);
    return;
  }
  const problem = `COMPLETE was refused, as ${cause}`;
  refuse(update, by, problem, output);
  if (by === 'executor') {
    // The turn is the architect's, which made no attempt that could be asked for again.
    update.askAgain(null);
    update.mail('notice', `The executor's ${problem}`, output);
  }
}

/** For what only the user can mend. The COMPLETE stands, so the next start needs no agent. */
function block(update: StateUpdate, { by, approved, recheck }: Completion, cause: string): void {
  update.record({ type: 'completion', completion: { by, approved, recheck } });
  update.stop('blocked', `the checks pass, but ${cause}`);
}

function finish(update: StateUpdate, { by, approved, recheck }: Completion): void {
  if (update.config.approve.includes('completion') && !approved) {
    update.record({ type: 'completion', completion: { by, approved } });
    update.pause('approval', completionToApprove(update.state));
    return;
  }
  update.record({ type: 'completion', completion: null });
  update.record({ type: 'completed', at: update.now, ...(recheck && { recheck }) });
  update.setMisses('architect', 0);
  update.setMisses('executor', 0);
  update.stop('complete', `complete: ${groundsOf(update.state.outcome ?? 'judged', update.state.results)}`);
}
