import { limitReached, NO_SPEND } from '../budget.ts';
import { formatDuration } from '../duration.ts';
import { isoSeconds } from '../log-line.ts';
import { reactTo } from '../policy/failure.ts';
import { identify } from '../policy/waits.ts';
import type { Turn } from '../stored/pairing-records.ts';
import { oneLine } from '../text.ts';
import type { Conversation, Failure } from '../turn.ts';
import type { EventOf } from './events.ts';
import { whyOutdated } from './hold.ts';
import { mailToSend } from './mail.ts';
import { takeMessage } from './messages.ts';
import { admitTurn, nextAction, startOfTurn } from './next.ts';
import { isExternal, otherRole, type PairingState, seqFor, totalSpend } from './state.ts';
import type { StateUpdate } from './update.ts';

const CUT = { problem: 'it was interrupted before it answered' };

/** The daemon is ready to start a turn. Whether it may, and with which conversation, mail and money, is decided here. */
export function onTurnReady(update: StateUpdate, { tree, head }: EventOf<'turn-ready'>): void {
  const { state, now } = update;
  const admission = admitTurn(state, { now });
  if (nextAction(state, { now }).kind !== 'wake' || admission.kind !== 'grant') return;
  const { turn: role, briefVersion } = state;
  const external = isExternal(state, role);
  const turn: Turn = {
    role,
    seq: seqFor(state, role),
    attempt: state.attempts + 1,
    startedAt: now,
    external,
    resumed: startOfTurn(state) === 'resume',
    briefVersion,
    mailUpTo: mailToSend(state).at(-1)?.id ?? 0,
    spend: { ...NO_SPEND, turns: external ? 0 : 1 },
    agent: identify(update.config[role]),
    grant: admission.grant,
  };
  if (!turn.resumed && state.conversations[role]) update.record({ type: 'conversation', role, conversation: null });
  update.record({ type: 'turn-started', turn, tree, ...(head && { head }) });
}

export function onHandoff(update: StateUpdate, { text }: EventOf<'handoff'>): void {
  const { turn: role, handoffs } = update.state;
  update.record({ type: 'handoff', role, number: handoffs + 1, text });
  update.log('loopd', 'handoff', `the ${role} starts afresh from references/handoff-${handoffs + 1}.md`);
}

export function onTurnProgress(update: StateUpdate, { usage, ms, conversation }: EventOf<'turn-progress'>): void {
  const { running } = update.state;
  if (!running) return;
  update.record({ type: 'turn-progress', spend: { ...usage, turns: 1, runMs: Math.round(ms) } });
  if (conversation && update.config[running.role].context === 'resume') keep(update, running, conversation);
}

export function onTurnLost(update: StateUpdate): void {
  const { running, feedback } = update.state;
  if (!running) return;
  update.record({ type: 'turn-ended', spend: running.spend });
  if (running.external) return;
  update.askAgain(feedback ?? CUT, usageLimitsOf(update.state));
  const fate = whyOutdated(update.state) ? '' : ', which will be run again';
  update.log('loopd', 'recover', `the last daemon died during the ${running.role}'s turn${fate}`);
}

export function onTurnEnded(update: StateUpdate, { outcome, briefUnfinished }: EventOf<'turn-ended'>): void {
  const { running: turn, feedback } = update.state;
  if (!turn) return;
  // A turn that was cut may know less of its spend than it had already reported.
  const tokens = Math.max(outcome.usage.tokens, turn.spend.tokens);
  const costUsd = Math.max(outcome.usage.costUsd, turn.spend.costUsd);
  update.record({ type: 'turn-ended', spend: { turns: 1, runMs: Math.round(outcome.ms), tokens, costUsd } });

  const limited = outcome.kind === 'failed' && ['usage_limit', 'budget'].includes(outcome.failure.kind);
  const resumes = update.config[turn.role].context === 'resume';
  if (outcome.conversation && (resumes || limited))
    keep(update, turn, outcome.conversation, outcome.kind === 'answered');
  else if (!resumes && !limited && update.state.conversations[turn.role]) {
    update.record({ type: 'conversation', role: turn.role, conversation: null });
  }

  if (outcome.kind === 'cancelled') update.askAgain(feedback ?? CUT, usageLimitsOf(update.state));
  else if (outcome.kind === 'failed') onFailure(update, turn, outcome.failure, costUsd);
  else {
    const allDenied = outcome.denied.length > 0 && outcome.denied.length >= (outcome.toolCalls ?? Infinity);
    takeMessage(update, turn, { text: outcome.text, denied: outcome.denied, allDenied, briefUnfinished });
  }
}

function keep(update: StateUpdate, turn: Turn, conversation: Conversation, answered = false): void {
  const { role } = turn;
  const saved = update.state.conversations[role];
  const earlier = saved?.id === conversation.id ? saved.briefVersion : null;
  const briefVersion = answered ? turn.briefVersion : earlier;
  const agent = update.state.lastAgent.name;
  update.record({ type: 'conversation', role, conversation: { ...conversation, agent, briefVersion, spent: false } });
}

function usageLimitsOf({ waits, lastAgent }: PairingState): number {
  return waits[lastAgent.key]?.usageLimits ?? 0;
}

function onFailure(update: StateUpdate, { role, resumed, grant }: Turn, failure: Failure, costUsd: number): void {
  const { state, now } = update;
  const { backoff, limits } = update.config;
  const misses = state.misses[otherRole(role)];
  const usageLimits = usageLimitsOf(state);
  const reaction = reactTo(failure, {
    now,
    misses,
    usageLimits,
    resumed,
    grant,
    costUsd,
    backoff,
    maxMisses: limits.misses,
  });

  // A resumed turn that simply dies may be dying of its conversation.
  const saved = state.conversations[role];
  if (saved && ((reaction.kind === 'retry' && reaction.cold) || (resumed && failure.kind === 'crash'))) {
    update.record({ type: 'conversation', role, conversation: resumed ? { ...saved, spent: true } : null });
  }

  const cause = oneLine(failure.message, 600);
  const own = ['timeout', 'silence', 'too_large', 'crash'].includes(failure.kind);
  const feedback = state.feedback ?? (own ? { problem: 'it ended without an answer', details: cause } : CUT);
  const isLimit = failure.kind === 'usage_limit';
  const why = isLimit ? `the ${role} hit a usage limit` : `the ${role}'s turn failed (${failure.kind})`;
  if (reaction.kind === 'pause' || reaction.at <= now) update.askAgain(feedback);
  else update.record({ type: 'retry', feedback, retry: { at: reaction.at, why }, waits: reaction.usageLimits });

  if (state.lastAgent.key !== identify(update.config[role]).key) {
    update.log('loopd', 'retry', `${why}, and its agent has been changed since, so the new one takes over: ${cause}`);
    return;
  }
  // The rules pause it, in words that name the limit.
  if (failure.kind === 'budget' && limitReached(totalSpend(state), limits)) return;
  if (reaction.miss) update.setMisses(otherRole(role), misses + 1);
  if (reaction.kind === 'pause') {
    const what = reaction.miss ? `failed ${misses + 1} times in a row` : 'cannot go on';
    update.pause(reaction.reason, `the ${role} ${what}: ${cause}`);
  } else if (isLimit) {
    const message = `${why}; waiting until ${isoSeconds(reaction.at)}: ${cause}`;
    update.log('loopd', 'wait', message);
    if (usageLimits === 0) update.notices.push({ event: 'usage_limit', message });
  } else if (failure.kind === 'budget') {
    update.log('loopd', 'retry', `the ${role} used up its share of limits.cost_usd, and goes on if any is left`);
  } else {
    const again = reaction.at > now ? `again in ${formatDuration(reaction.at - now)}` : 'again at once';
    const count = reaction.miss ? `miss ${misses + 1} of ${limits.misses}, ` : '';
    update.log('loopd', reaction.miss ? 'miss' : 'retry', `${why}, ${count}${again}: ${cause}`);
  }
}
