import type { PairRole } from '../turn.ts';
import { isExternal, type PairingState, unaudited } from './state.ts';

/** The effect that a state calls for. It follows from the state alone, so a restart needs no recovery of its own. */
export type Action =
  | { kind: 'exit' }
  | { kind: 'restore' }
  | { kind: 'commit' }
  | { kind: 'setup' }
  | { kind: 'baseline' }
  | { kind: 'audit' }
  | { kind: 'verify' }
  | { kind: 'deadline' }
  | { kind: 'wake'; role: PairRole }
  | { kind: 'wait'; for: 'person' | 'turn' | 'external' | 'research' | 'time'; why: string; until?: number };

export interface Timetable {
  now: number;
  /** `--at` and `--until`. */
  at?: number;
  until?: number;
  /** When the schedule's window is next open; `now` if it is. */
  opensAt?: (from: number) => number;
}

export function nextAction(state: PairingState, timetable: Timetable): Action {
  const { status, reason, running, turn } = state;
  const { now, at = 0, until = Infinity, opensAt } = timetable;
  const wait = (what: 'external' | 'research' | 'time' | 'person', why: string, due = Infinity): Action => {
    const end = Math.min(due, until);
    return { kind: 'wait', for: what, why, ...(end < Infinity && { until: end }) };
  };
  if (running && !running.external) return { kind: 'wait', for: 'turn', why: `the ${running.role}` };
  if (state.rewinding) return { kind: 'restore' };
  if (state.toCommit) return { kind: 'commit' };
  if (status === 'stopped') return { kind: 'exit' };
  // Checking a reply belongs to the turn that a pause lets finish, unless the checks themselves are in doubt.
  const mayAudit = status === 'active' || (reason === 'user' && !state.unconfirmed);
  const needsSetup = state.worktree?.ready === false;
  if (unaudited(state) && mayAudit && state.baseline && !needsSetup) return { kind: 'audit' };
  if (status === 'active' && state.completion && !needsSetup) return { kind: 'verify' };
  if (now >= until) return { kind: status === 'active' ? 'deadline' : 'exit' };
  if (status !== 'active') return wait('person', state.detail);
  if (running) return wait('external', `the external ${running.role}`);
  if (now < at) return wait('time', 'the time given with --at', at);
  if (needsSetup) return { kind: 'setup' };
  if (!state.baseline) return { kind: 'baseline' };
  if (state.awaitedJobs.length) return wait('research', 'the research that the architect ordered');

  const due = Math.max(now, isExternal(state, turn) ? 0 : (state.retry?.at ?? 0));
  const opening = opensAt?.(due) ?? due;
  if (opening > due) return wait('time', 'the schedule window to open', opening);
  if (due > now) return wait('time', `a retry, as ${state.retry?.why}`, due);
  return { kind: 'wake', role: turn };
}
