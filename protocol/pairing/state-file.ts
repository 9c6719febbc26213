import type { Usage } from '../budget.ts';
import type { NoTests } from '../checks.ts';
import { LoopdError } from '../errors.ts';
import type { Reason, Status } from '../stored/pairing-records.ts';
import type { Hold } from './hold.ts';
import type { Outcome } from './state.ts';

export const STATE_FORMAT = 1;

export function checkStateFormat(path: string, { format }: Partial<StateFile>): void {
  if (Number(format) > STATE_FORMAT) {
    throw new LoopdError(`${path} has format ${format}, and this loopd reads up to ${STATE_FORMAT}. Upgrade loopd.`);
  }
}

export function isComplete({ outcome }: Pick<StateFile, 'outcome'>): boolean {
  return outcome !== null && outcome !== 'rewound';
}

/** state.json. */
export interface StateFile {
  format: number;
  status: Status;
  reason: Reason | null;
  turn: 'architect' | 'executor';
  seq_to_executor: number;
  seq_to_architect: number;
  last_seq_processed_from_executor: number;
  last_seq_processed_from_architect: number;
  consecutive_misses_architect: number;
  consecutive_misses_executor: number;
  brief_md_mtime: number;
  tick_count: number;
  /** The reason in words. */
  detail: string;
  outcome: Outcome | null;
  hold: Hold | null;
  /** Why the held dispatch can only be rejected. */
  hold_obstacle: string | null;
  /** It is paused, but a turn or its checks are still running. */
  pausing: boolean;
  /** Identifies the last save of control.txt that was obeyed. */
  control_stamp: string | null;
  waiting_for: string | null;
  next_wake: string | null;
  /** When the turn under way began. */
  turn_started: string | null;
  step: string | null;
  checks: { command: string; passed: boolean; no_tests?: NoTests }[];
  usage: Usage & { dispatches: number };
  worktree: { path: string; workdir: string; branch: string; git_dir: string } | null;
}
