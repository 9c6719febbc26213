import { usageOf } from '../budget.ts';
import { currentWait } from './budget.ts';
import { holdOf, obstacleToApproval } from './hold.ts';
import { type PairingState, totalSpend } from './state.ts';
import { STATE_FORMAT, type StateFile } from './state-file.ts';

/** What the daemon is busy with, or waits for. */
export interface Waiting {
  for: string;
  why: string;
  until?: number;
}

export function stateFile(state: PairingState, waiting?: Waiting): StateFile {
  const { worktree, running } = state;
  const hold = holdOf(state);
  const isBusy = running?.external === false || waiting?.for === 'task';
  const jobsFinish =
    !isBusy && state.reason === 'user' && state.jobs.some((job) => job.status === 'open' && job.activity === 'working');
  const pausing = state.status === 'paused' && (isBusy || jobsFinish);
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
    outcome: state.outcome,
    hold,
    hold_obstacle: (hold?.kind === 'dispatch' && obstacleToApproval(state)) || null,
    pausing,
    control_stamp: state.controlStamp,
    waiting_for: pausing && jobsFinish ? 'its research' : (waiting?.why ?? null),
    next_wake: iso(waiting?.until ?? (currentWait(state)?.until || undefined)),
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
