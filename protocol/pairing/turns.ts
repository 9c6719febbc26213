import { NO_SPEND } from '../budget.ts';
import { formatDuration } from '../duration.ts';
import { isoSeconds } from '../log-line.ts';
import { reactTo } from '../retry.ts';
import { oneLine } from '../text.ts';
import type { Conversation, Failure } from '../turn.ts';
import type { Draft } from './draft.ts';
import type { EventOf } from './events.ts';
import { takeMessage } from './messages.ts';
import { isExternal, otherRole, seqFor, type Turn } from './state.ts';

const CUT = { problem: 'it was interrupted before it answered' };

export function onTurnStarted(draft: Draft, { resumed, mailUpTo, tree, head }: EventOf<'turn-started'>): void {
  const { state } = draft;
  const { turn: role, briefVersion } = state;
  const external = isExternal(state, role);
  const turn: Turn = {
    role,
    seq: seqFor(state, role),
    attempt: state.attempts + 1,
    startedAt: draft.now,
    external,
    resumed,
    briefVersion,
    mailUpTo,
    spend: { ...NO_SPEND, turns: external ? 0 : 1 },
  };
  if (!resumed && state.conversations[role]) draft.record({ type: 'conversation', role, conversation: null });
  draft.record({ type: 'turn-started', turn, tree, ...(head && { head }) });
}

export function onHandoff(draft: Draft, { text }: EventOf<'handoff'>): void {
  const { turn: role, handoffs } = draft.state;
  draft.record({ type: 'handoff', role, number: handoffs + 1, text });
  draft.log('loopd', 'handoff', `the ${role} starts afresh from references/handoff-${handoffs + 1}.md`);
}

export function onTurnProgress(draft: Draft, { usage, ms, conversation }: EventOf<'turn-progress'>): void {
  const { running } = draft.state;
  if (!running) return;
  draft.record({ type: 'turn-progress', spend: { ...usage, turns: 1, runMs: Math.round(ms) } });
  if (conversation && draft.config[running.role].context === 'resume') keep(draft, running, conversation);
}

export function onTurnLost(draft: Draft): void {
  const { running, feedback, waits } = draft.state;
  if (!running) return;
  draft.record({ type: 'turn-ended', spend: running.spend });
  if (running.external) return;
  draft.record({ type: 'retry', feedback: feedback ?? CUT, retry: null, waits });
  draft.log('loopd', 'recover', `the last daemon died during the ${running.role}'s turn, which will be run again`);
}

export function onTurnEnded(draft: Draft, { outcome, briefUnfinished }: EventOf<'turn-ended'>): void {
  const { running: turn, feedback, waits } = draft.state;
  if (!turn) return;
  // A turn that was cut may know less of its spend than it had already reported.
  const tokens = Math.max(outcome.usage.tokens, turn.spend.tokens);
  const costUsd = Math.max(outcome.usage.costUsd, turn.spend.costUsd);
  draft.record({ type: 'turn-ended', spend: { turns: 1, runMs: Math.round(outcome.ms), tokens, costUsd } });

  const limited = outcome.kind === 'failed' && outcome.failure.kind === 'usage_limit';
  const resumes = draft.config[turn.role].context === 'resume';
  if (outcome.conversation && (resumes || limited))
    keep(draft, turn, outcome.conversation, outcome.kind === 'answered');
  else if (!resumes && !limited && draft.state.conversations[turn.role]) {
    draft.record({ type: 'conversation', role: turn.role, conversation: null });
  }

  if (outcome.kind === 'cancelled') draft.record({ type: 'retry', feedback: feedback ?? CUT, retry: null, waits });
  else if (outcome.kind === 'failed') onFailure(draft, turn, outcome.failure);
  else {
    const allDenied = outcome.denied.length > 0 && outcome.denied.length >= (outcome.toolCalls ?? Infinity);
    takeMessage(draft, turn, { text: outcome.text, denied: outcome.denied, allDenied, briefUnfinished });
  }
}

function keep(draft: Draft, turn: Turn, conversation: Conversation, answered = false): void {
  const { role } = turn;
  const saved = draft.state.conversations[role];
  const earlier = saved?.id === conversation.id ? saved.briefVersion : null;
  const briefVersion = answered ? turn.briefVersion : earlier;
  const { agent } = draft.config[role];
  draft.record({ type: 'conversation', role, conversation: { ...conversation, agent, briefVersion, spent: false } });
}

function onFailure(draft: Draft, turn: Turn, failure: Failure): void {
  const { role, resumed } = turn;
  const { backoff, limits } = draft.config;
  const { waits, feedback: earlier, conversations } = draft.state;
  const misses = draft.state.misses[otherRole(role)];
  const reaction = reactTo(failure, { now: draft.now, misses, waits, resumed, backoff, maxMisses: limits.misses });
  if (reaction.miss) draft.setMisses(otherRole(role), misses + 1);

  // A resumed turn that simply dies may be dying of its conversation.
  const saved = conversations[role];
  if (saved && ((reaction.kind === 'retry' && reaction.cold) || (resumed && failure.kind === 'crash'))) {
    draft.record({ type: 'conversation', role, conversation: resumed ? { ...saved, spent: true } : null });
  }

  const cause = oneLine(failure.message, 600);
  const own = ['timeout', 'silence', 'too_large', 'crash'].includes(failure.kind);
  const feedback = earlier ?? (own ? { problem: 'it ended without an answer', details: cause } : CUT);
  if (reaction.kind === 'pause') {
    draft.record({ type: 'retry', feedback, retry: null, waits: 0 });
    const what = reaction.miss ? `failed ${misses + 1} times in a row` : 'cannot go on';
    draft.pause(reaction.reason, `the ${role} ${what}: ${cause}`);
  } else if (reaction.waited) {
    const why = `the ${role} hit a usage limit`;
    draft.record({ type: 'retry', feedback, retry: { at: reaction.at, why }, waits: waits + 1 });
    const message = `${why}; waiting until ${isoSeconds(reaction.at)}: ${cause}`;
    draft.log('loopd', 'wait', message);
    if (waits === 0) draft.notices.push({ event: 'usage_limit', message });
  } else {
    const why = `the ${role}'s turn failed (${failure.kind})`;
    const delay = reaction.at - draft.now;
    draft.record({ type: 'retry', feedback, retry: delay > 0 ? { at: reaction.at, why } : null, waits: 0 });
    const again = delay > 0 ? `again in ${formatDuration(delay)}` : 'again at once';
    const count = reaction.miss ? `miss ${misses + 1} of ${limits.misses}, ` : '';
    draft.log('loopd', reaction.miss ? 'miss' : 'retry', `${why}, ${count}${again}: ${cause}`);
  }
}
