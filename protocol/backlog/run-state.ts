import { addSpend, NO_SPEND, type Spend } from '../budget.ts';
import type { Limits } from '../config/schema.ts';
import { LoopdError } from '../errors.ts';
import { applyToOutbox, EMPTY_OUTBOX, type Outbox } from '../notices/outbox.ts';
import { admit } from '../policy/admission.ts';
import type { RunEnding, RunFact, RunOrders, TipCheck } from '../stored/backlog.ts';
import type { Grant } from '../stored/values.ts';
import { HALTS } from './halts.ts';

/** A fold of the run's journal. A project has one such journal, and each run in it begins afresh. */
export interface RunState {
  /** Null before the first run. */
  orders: RunOrders | null;
  beganAt: number;
  ended: { at: number; ending: RunEnding } | null;
  control: { stamp: string | null; word: 'RUN' | 'PAUSE' | 'STOP' };
  spend: Spend;
  /** The tickets that it has started. `counted` is the ticket's spend as far as it is counted, while a daemon has it. */
  tickets: Map<string, { counted: Spend | null; deaths: number; inARow: number; progress: string }>;
  tipCheck: TipCheck | null;
  /** The landings on which a run has ended well. Later runs do not check them again. */
  cleared: Set<string>;
  /** What one run leaves unsent, the next sends. */
  outbox: Outbox;
}

export function noRun(): RunState {
  return {
    orders: null,
    beganAt: 0,
    ended: null,
    control: { stamp: null, word: 'RUN' },
    spend: NO_SPEND,
    tickets: new Map(),
    tipCheck: null,
    cleared: new Set(),
    outbox: EMPTY_OUTBOX,
  };
}

/** Changes `state` in place. It decides nothing. */
export function applyToRun(state: RunState, fact: RunFact): void {
  if ('ticket' in fact) {
    const ticket = state.tickets.get(fact.ticket) ?? { counted: null, deaths: 0, inARow: 0, progress: '' };
    state.tickets.set(fact.ticket, ticket);
    if (fact.type === 'spent') state.spend = addSpend(state.spend, growth(ticket.counted ?? fact.spend, fact.spend));
    if (fact.type === 'died') {
      const inARow = fact.progress === ticket.progress ? ticket.inARow + 1 : 1;
      Object.assign(ticket, { deaths: ticket.deaths + 1, inARow, progress: fact.progress });
    }
    if (fact.type === 'given-up') ticket.inARow = 0;
    ticket.counted = 'spend' in fact ? fact.spend : null;
  } else if (fact.type === 'began') {
    Object.assign(state, noRun(), {
      orders: fact.orders,
      beganAt: fact.at,
      cleared: state.cleared,
      outbox: state.outbox,
      tipCheck: fact.keepsCheck ? state.tipCheck : null,
    });
  } else if (fact.type === 'orders') state.orders = fact.orders;
  else if (fact.type === 'control') state.control = { stamp: fact.stamp, word: fact.word };
  else if (fact.type === 'notice' || fact.type === 'notice-sent') state.outbox = applyToOutbox(state.outbox, fact);
  else if (fact.type === 'tip-checked') state.tipCheck = fact.check;
  else if (fact.type === 'ended') {
    state.ended = { at: fact.at, ending: fact.ending };
    if (fact.ending === 'complete' && !state.tipCheck?.failures.length)
      for (const commit of state.tipCheck?.landings ?? []) state.cleared.add(commit);
  } else
    throw new LoopdError(`The run's journal holds a "${(fact as RunFact).type}" from a newer loopd. Upgrade loopd.`);
}

function growth(from: Spend, to: Spend): Spend {
  const more = (key: keyof Spend) => Math.max(0, to[key] - from[key]);
  return { turns: more('turns'), runMs: more('runMs'), tokens: more('tokens'), costUsd: more('costUsd') };
}

/** A run has begun, and nothing has ended it but a signal or a crash. */
export function isUnfinished({ orders, ended }: RunState): boolean {
  return orders !== null && ended === null;
}

export type Halt = { kind: 'stopped' | 'paused' | 'deadline' | 'budget'; why: string };

/** Why no turn may start. */
export function haltOf({ control, spend, orders }: RunState, now: number): Halt | undefined {
  const { until, costUsd, tokens } = orders ?? {};
  const halt = (kind: Halt['kind']): Halt => ({ kind, why: HALTS[kind] });
  if (control.word === 'STOP') return halt('stopped');
  if (until && now >= until.time) return halt('deadline');
  if (spend.costUsd >= (costUsd ?? Infinity) || spend.tokens >= (tokens ?? Infinity)) return halt('budget');
  return control.word === 'PAUSE' ? halt('paused') : undefined;
}

/** What a turn may spend of the run's budget, by the policy that shares a pairing's among its jobs. */
export function shareOfBudget(state: RunState, reservedUsd: number, claimants: number, now: number): Grant | undefined {
  const { costUsd, tokens } = state.orders ?? {};
  const limits = { turns: Infinity, run_time: Infinity, cost_usd: costUsd ?? undefined, tokens: tokens ?? undefined };
  const admission = admit({ limits: limits as Limits, spent: state.spend, reservedUsd, claimants }, { now });
  return admission.kind === 'grant' ? admission.grant : undefined;
}
