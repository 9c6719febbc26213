import { join } from 'node:path';
import { replay } from '../protocol/pairing/apply.ts';
import { INITIAL_STATE, type PairingState } from '../protocol/pairing/state.ts';
import type { Fact } from '../protocol/stored/pairing-facts.ts';
import type { TurnRole } from '../protocol/turn.ts';
import { readAdoption } from './adopt.ts';
import { bestJournal } from './journal.ts';
import { readJournal } from './journal-format.ts';

/**
 * Folds a pairing's journal without changing anything; it is safe beside a running daemon. `onFact` gets each
 * fact with the state after it, which the next fact changes in place.
 */
export function readState(dir: string, onFact?: (fact: Fact, state: PairingState, at: number) => void): PairingState {
  let state = INITIAL_STATE;
  const take = ({ facts, at }: { facts: Fact[]; at: number }) => {
    for (const fact of facts) {
      state = replay(state, fact);
      onFact?.(fact, state, at);
    }
  };
  const path = bestJournal(dir, 'pairing');
  if (path) readJournal(path, 'pairing', take);
  if (state === INITIAL_STATE) take({ facts: readAdoption(dir), at: 0 });
  return state;
}

/** One attempt's prompt.md, output.log and answer.md. */
export function turnFolder(
  dir: string,
  { attempt, role, seq }: { attempt: number; role: TurnRole; seq: number },
): string {
  return join(dir, 'turns', `${String(attempt).padStart(4, '0')}-${role}-${seq}`);
}

/** One step's evidence.md, diff.patch and check output. */
export function stepFolder(dir: string, seq: number): string {
  return join(dir, 'turns', `step-${seq}`);
}

/** What the journal holds of one step. */
export interface StepRecord {
  seq: number;
  dispatch: string;
  held: boolean;
  reply: string | null;
  before: string | null;
  after: string | null;
  result: string;
  flags: string[];
}

/** Step `seq`, or the latest. */
export function readStep(dir: string, seq?: number): { step: StepRecord | undefined; state: PairingState } {
  let step: StepRecord | undefined;
  const blank = { dispatch: '', held: false, reply: null, before: null, after: null, result: '', flags: [] };
  const state = readState(dir, (fact, { step: current }) => {
    if (fact.type === 'adopted-snapshot' && fact.seq === seq) {
      step = { ...blank, ...step, seq, [fact.to === 'executor' ? 'dispatch' : 'reply']: fact.text };
    }
    if (!current || current.seq !== (seq ?? current.seq)) return;
    const { dispatch, held, before, after } = current;
    const earlier = step?.seq === current.seq ? step : blank;
    step = { ...earlier, seq: current.seq, dispatch, held, before, after, reply: current.reply?.text ?? null };
    if (fact.type === 'audited') step = { ...step, result: fact.result, flags: fact.flags };
  });
  return { step, state };
}
