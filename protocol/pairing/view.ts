import { type Usage, usageOf } from '../budget.ts';
import type { NoTests } from '../checks.ts';
import { type PairingState, type Reason, type Status, totalSpend } from './state.ts';

export const STATE_FORMAT = 1;

/** The detail of a complete pairing after a rewind: "all checks pass" was said of another tree. */
export const REWOUND = 'it was complete, and this tree has not been checked; start reopens it';

export function isComplete({ reason, detail }: Pick<StateFile, 'reason' | 'detail'>): boolean {
  return reason === 'complete' && detail !== REWOUND;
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
  waiting_for: string | null;
  next_wake: string | null;
  /** When the turn under way began. */
  turn_started: string | null;
  step: string | null;
  checks: { command: string; passed: boolean; no_tests?: NoTests }[];
  usage: Usage & { dispatches: number };
  worktree: { path: string; workdir: string; branch: string; git_dir: string } | null;
}

export function stateFile(state: PairingState, waiting?: { why: string; until?: number }): StateFile {
  const { worktree, running } = state;
  const iso = (at: number | undefined) => (at === undefined ? null : new Date(at).toISOString());
  return {
    format: STATE_FORMAT,
    status: state.status,
    reason: state.reason,
    turn: state.turn,
    seq_to_executor: state.seqToExecutor,
    seq_to_architect: state.seqToArchitect,
    last_seq_processed_from_executor: state.processedFromExecutor,
    last_seq_processed_from_architect: state.processedFromArchitect,
    consecutive_misses_architect: state.misses.architect,
    consecutive_misses_executor: state.misses.executor,
    brief_md_mtime: Math.floor((state.brief?.mtimeMs ?? 0) / 1000),
    tick_count: state.ticks,
    detail: state.detail,
    waiting_for: waiting?.why ?? null,
    next_wake: iso(waiting?.until ?? state.retry?.at),
    turn_started: iso(running?.startedAt),
    step: state.step?.headline ?? null,
    checks: state.results.map(({ command, passed, noTests }) => ({
      command,
      passed,
      ...(noTests && { no_tests: noTests }),
    })),
    usage: { dispatches: state.dispatches, ...usageOf(totalSpend(state)) },
    worktree: worktree && {
      path: worktree.path,
      workdir: worktree.workdir,
      branch: worktree.branch,
      git_dir: worktree.gitDir,
    },
    ...state.extra,
  };
}
