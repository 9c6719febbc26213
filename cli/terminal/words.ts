import type { PairingStatus } from '../../notebooks/status.ts';
import { describeSpend } from '../../protocol/budget.ts';
import { isComplete, type StateFile } from '../../protocol/pairing/view.ts';

type Standing = Pick<PairingStatus, 'status' | 'reason' | 'detail' | 'running'>;

/** A pairing's state in a word or two. One that is active on paper only is dead. */
export function stateWord({ status, reason, detail, running }: Standing): string {
  if (status === 'active') return running ? 'active' : 'dead';
  if (reason === 'complete') return isComplete({ reason, detail }) ? reason : 'rewound';
  if (reason === 'blocked' || reason === 'changed') return reason;
  return status === 'awaiting_brief' ? 'awaiting brief' : `${status} (${reason})`;
}

/** The reason in words, to follow `stateWord` without repeating it. */
export function detailOf({ detail }: Pick<StateFile, 'detail'>): string {
  return detail.replace(/^complete: /, '');
}

export function spendOf({ usage }: Pick<StateFile, 'usage'>): string {
  return describeSpend({ turns: usage.turns, runMs: usage.run_time_ms, tokens: usage.tokens, costUsd: usage.cost_usd });
}

/** The command that moves a pairing on, unless it needs none. */
export function nextMove({ status, reason, detail, running }: Standing) {
  if (status === 'paused' || (status === 'awaiting_brief' && running)) {
    return { verb: 'resume', rest: reason === 'escalated' ? '"YOUR ANSWER"' : '' };
  }
  return running || isComplete({ reason, detail }) ? undefined : { verb: 'start', rest: '' };
}
