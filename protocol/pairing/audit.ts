import { checkScore } from '../checks.ts';
import { replyGist } from '../message/executor.ts';
import { oneLine, plural } from '../text.ts';
import { coversBrief, onFinalChecks } from './completion.ts';
import type { Draft } from './draft.ts';
import type { EventOf } from './events.ts';
import { skipDispatch } from './settle.ts';
import { REWOUND } from './view.ts';

/** What loopd establishes by itself: checks, evidence and rewinds. */

export function onChecks(draft: Draft, event: EventOf<'checks'>): void {
  const { phase, results } = event;
  const { added: _added, ...fact } = event;
  const { baseline, recent } = draft.state.checkWrites;
  draft.record(fact);
  if (phase === 'final') onFinalChecks(draft, event, [baseline, ...recent]);
  if (phase !== 'baseline') return;
  if (!coversBrief(draft.state, results)) {
    draft.record({ type: 'baseline-dropped' });
    return;
  }
  if (results.length === 0) return;
  draft.log('loopd', 'checks', `before any work: checks ${checkScore(results)}`);
  if (results.every(({ passed }) => passed)) {
    draft.log(
      'loopd',
      'warning',
      'every check passes before any work, so the checks cannot show that the goal was met',
    );
  }
}

export function onStepCheckpoint(draft: Draft, { tree, surroundings }: EventOf<'step-checkpoint'>): void {
  const { seqToArchitect: after } = draft.state;
  draft.record({ type: 'checkpoint', tree, after, ...(surroundings && { surroundings }) });
  const paths = surroundings?.mainCheckout.slice(0, 10).join(', ');
  if (!paths) return;
  const doubt = "this may be your own work, or the executor's by an absolute path";
  draft.log('loopd', 'warning', `the main checkout changed during step ${after} (${doubt}): ${paths}`);
}

export function onEvidence(draft: Draft, { changed, flags }: EventOf<'evidence'>): void {
  const { step, results, stalls } = draft.state;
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
    results.length > 0 && `checks ${checkScore(results)}`,
    flags.length > 0 && plural(flags.length, 'flag'),
  ];
  const result = parts.filter(Boolean).join(', ') || replyGist(reply.text, 80);
  draft.record({ type: 'audited', seq, result, flags: flags.slice(0, 20), stalls: stalled ? stalls + 1 : 0 });
  draft.log(reply.status === 'skipped' ? 'loopd' : 'executor', `seq:${seq}`, `${result} - see to-architect-${seq}.md`);

  if (reply.status === 'blocked') {
    draft.mail('notice', `The pairing stopped on the BLOCKED in reply ${seq}, and the user has started it again since`);
    draft.stop('blocked', replyGist(reply.text, 300) || 'no reason given', 'executor');
  } else if (reply.status === 'complete' && !draft.config.final_audit) {
    draft.record({ type: 'completion', completion: { by: 'executor', approved: false } });
  }
}

export function onTreeChanged(draft: Draft, { tree, paths }: EventOf<'tree-changed'>): void {
  draft.record({ type: 'checkpoint', tree });
  const title = `${plural(paths.length, 'file')} changed outside any executor's turn, during the architect's or a pause`;
  draft.log('loopd', 'tree', `${title}: ${paths.slice(0, 10).join(', ')}`);
  draft.mail('notice', `${title}. This may be the user's own work, and nothing was reverted`, listed(paths));
}

export function onRewind(draft: Draft, { label, target, undo, head }: EventOf<'rewind'>): void {
  const { running, rewinds, completion } = draft.state;
  if (running) draft.record({ type: 'turn-ended', spend: running.spend });
  draft.record({ type: 'rewind', number: rewinds + 1, label, target, undo, ...(head && { head }) });
  if (completion) draft.record({ type: 'completion', completion: null });
}

export function onRewound(draft: Draft, { paths }: EventOf<'rewound'>): void {
  const { rewinding, turn, rewinds } = draft.state;
  if (!rewinding) return;
  draft.record({ type: 'rewound', done: true });
  const what = `rewound the working tree to how it stood ${rewinding.label}`;
  draft.log('user', 'rewind', `${what}; ${plural(paths.length, 'file')} changed (undo-${rewinds} takes it back)`);
  draft.mail('change', `The user ${what}. Earlier evidence may no longer hold. These files changed`, listed(paths));
  if (draft.state.reason === 'complete') {
    draft.record({ type: 'status', status: 'stopped', reason: 'complete', detail: REWOUND });
  }
  if (turn === 'executor') skipDispatch(draft, 'the user rewound the working tree', { audit: false });
  if (draft.state.worktree) {
    draft.record({ type: 'to-commit', commit: { tree: rewinding.target, message: `Rewind to ${rewinding.label}` } });
  }
}

function listed(paths: readonly string[]): string {
  const more = paths.length > 40 ? [`and ${paths.length - 40} more`] : [];
  return [...paths.slice(0, 40).map((path) => oneLine(path)), ...more].join('\n');
}
