import { checkScore, knownFailuresNote } from '../checks.ts';
import { replyGist } from '../message/executor.ts';
import { plural } from '../text.ts';
import { coversBrief, onFinalChecks } from './completion.ts';
import type { EventOf } from './events.ts';
import { outdateGrounds } from './grounds.ts';
import { listed } from './mail.ts';
import type { StateUpdate } from './update.ts';

/** What loopd establishes by itself: checks and evidence. */

export function onChecks(update: StateUpdate, event: EventOf<'checks'>): void {
  const { phase, results } = event;
  const { added: _added, copyServices: _services, artifacts: _artifacts, ...fact } = event;
  const { baseline, recent } = update.state.checkWrites;
  update.record(fact);
  const { review } = update.state;
  if (review && !review.isOutdated && !event.after)
    update.record({ type: 'review', review: { ...review, unchangedAt: update.now } });
  if (phase === 'final') onFinalChecks(update, event, [baseline, ...recent]);
  if (phase !== 'baseline') return;
  if (!coversBrief(update.state, results)) {
    update.record({ type: 'baseline-dropped' });
    return;
  }
  if (results.length === 0) return;
  update.log('loopd', 'checks', `before any work: checks ${checkScore(results)}${knownFailuresNote(results)}`);
  if (results.every(({ passed }) => passed)) {
    update.log(
      'loopd',
      'warning',
      'every check passes before any work, so the checks cannot show that the goal was met',
    );
  }
}

export function onStepCheckpoint(update: StateUpdate, { tree, surroundings }: EventOf<'step-checkpoint'>): void {
  const { seqToArchitect: after } = update.state;
  update.record({ type: 'checkpoint', tree, after, ...(surroundings && { surroundings }) });
  const paths = surroundings?.mainCheckout.slice(0, 10).join(', ');
  if (!paths) return;
  const doubt = "this may be your own work, or the executor's by an absolute path";
  update.log('loopd', 'warning', `the main checkout changed during step ${after} (${doubt}): ${paths}`);
}

export function onEvidence(update: StateUpdate, { changed, flags, files }: EventOf<'evidence'>): void {
  const { step, results, stalls } = update.state;
  if (!step?.reply) return;
  const { seq, reply } = step;
  const moved = results.some(({ command, passed, flaky }) => {
    const earlier = step.previous.find((result) => result.command === command);
    return earlier && earlier.passed !== passed && !flaky;
  });
  // Without git nothing shows a stall, except an executor that was allowed to do nothing at all.
  const stalled = (changed === null ? step.allDenied : changed === 0) && !moved && reply.status !== 'skipped';
  const said = { complete: 'claims COMPLETE', blocked: 'BLOCKED', skipped: 'cut short and skipped' };
  const parts = [
    reply.status && said[reply.status],
    changed !== null && `${plural(changed, 'file')} changed`,
    results.length > 0 && `checks ${checkScore(results)}${knownFailuresNote(results)}`,
    flags.length > 0 && plural(flags.length, 'flag'),
  ];
  const result = parts.filter(Boolean).join(', ') || replyGist(reply.text, 80);
  update.record({
    type: 'audited',
    seq,
    result,
    flags: flags.slice(0, 20),
    stalls: stalled ? stalls + 1 : 0,
    ...(files?.length && { files: files.slice(0, 200) }),
  });
  update.log(reply.status === 'skipped' ? 'loopd' : 'executor', `seq:${seq}`, `${result} - see to-architect-${seq}.md`);

  if (reply.status === 'blocked') {
    update.mail(
      'notice',
      `The pairing stopped on the BLOCKED in reply ${seq}, and the user has started it again since`,
    );
    update.stop('blocked', replyGist(reply.text, 300) || 'no reason given', 'executor');
  } else if (reply.status === 'complete' && !update.config.final_audit) {
    update.record({ type: 'completion', completion: { by: 'executor', approved: false } });
  }
}

export function onTreeChanged(update: StateUpdate, { tree, paths }: EventOf<'tree-changed'>): void {
  update.record({ type: 'checkpoint', tree });
  outdateGrounds(update);
  const title = `${plural(paths.length, 'file')} changed outside any executor's turn, during the architect's or a pause`;
  update.log('loopd', 'tree', `${title}: ${paths.slice(0, 10).join(', ')}`);
  update.mail('notice', `${title}. This may be the user's own work, and nothing was reverted`, listed(paths));
}
