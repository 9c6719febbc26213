import { plural } from '../text.ts';
import type { EventOf } from './events.ts';
import { listed } from './mail.ts';
import { groundsOf } from './outcome.ts';
import { skipDispatch } from './rules.ts';
import { passOnEdit } from './settling.ts';
import type { PairingState } from './state.ts';
import type { StateUpdate } from './update.ts';

/** Not under an agent that may be writing. loopd cannot see an external one, so there a pause stands for its rest. */
export function mayRewind({ running, status }: PairingState): boolean {
  return !running || (running.external && (running.role === 'architect' || status !== 'active'));
}

export function onRewind(update: StateUpdate, { label, target, undo, head, taskMarks }: EventOf<'rewind'>): void {
  if (!mayRewind(update.state)) return;
  const { running, rewinds, completion } = update.state;
  if (running) update.record({ type: 'turn-ended', spend: running.spend });
  update.record({
    type: 'rewind',
    number: rewinds + 1,
    label,
    target,
    undo,
    ...(head && { head }),
    ...(taskMarks && { taskMarks }),
  });
  if (completion) update.record({ type: 'completion', completion: null });
}

export function onRewound(update: StateUpdate, { paths, heldDispatch }: EventOf<'rewound'>): void {
  const { rewinding, turn, rewinds } = update.state;
  if (!rewinding) return;
  update.record({ type: 'rewound', done: true });
  const what = `rewound the working tree to how it stood ${rewinding.label}`;
  update.log('user', 'rewind', `${what}; ${plural(paths.length, 'file')} changed (undo-${rewinds} takes it back)`);
  update.mail('change', `The user ${what}. Earlier evidence may no longer hold. These files changed`, listed(paths));
  if (update.state.reason === 'complete') {
    update.record({ type: 'status', status: 'stopped', reason: 'complete', detail: groundsOf('rewound', []) });
  } else if (update.state.reason === 'approval') {
    const detail = 'the tree was rewound, so nothing awaits approval any more; resume goes on';
    update.record({ type: 'status', status: 'paused', reason: 'user', detail });
  }
  passOnEdit(update, { heldDispatch });
  if (turn === 'executor') skipDispatch(update, 'the user rewound the working tree', { audit: false });
  if (update.state.worktree) {
    update.record({ type: 'to-commit', commit: { tree: rewinding.target, message: `Rewind to ${rewinding.label}` } });
  }
}

export function onRewindFailed(update: StateUpdate, { problem }: EventOf<'rewind-failed'>): void {
  update.log('loopd', 'rewind', `the rewind failed: ${problem}`);
  update.record({ type: 'rewound', done: false });
}
