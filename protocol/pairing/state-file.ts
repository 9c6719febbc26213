import type { Usage } from '../budget.ts';
import type { NoTests, TestsSummary } from '../checks.ts';
import { refuseNewerFormat } from '../errors.ts';
import type { TaskCount } from '../plan/progress.ts';
import type { Ticket } from '../stored/backlog.ts';
import type { Base, Landing } from '../stored/pairing-ending.ts';
import type { Assumption, Reason, Status } from '../stored/pairing-records.ts';
import type { PairRole, TurnRole } from '../stored/values.ts';
import type { Caveat } from './caveat.ts';
import type { Hold } from './hold.ts';
import type { Proof } from './proof.ts';
import type { Outcome } from './state.ts';

export const STATE_FORMAT = 1;

/** loopd's own keys that a new notebook lacks. */
export const OCCASIONAL_KEYS = ['as_ticket', 'config_file', 'unsent_notices'] satisfies (keyof StateFile)[];

export function checkStateFormat(path: string, { format }: Partial<StateFile>): void {
  refuseNewerFormat(path, format, STATE_FORMAT);
}

export function isComplete({ outcome }: Pick<StateFile, 'outcome'>): boolean {
  return outcome !== null && outcome !== 'rewound';
}

/** `fallback` counts the role's fallbacks from 1, and is 0 for its own agent. */
export interface AgentInRole {
  agent: string;
  model: string | null;
  fallback: number;
}

/** state.json. An earlier release wrote none of the optional keys. */
export interface StateFile extends Partial<Proof> {
  format: number;
  /** `queued`: it has no daemon, and a run will start one. */
  status: Status | 'queued';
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
  /** `earlier`: a final check, which has not run since the work last changed. */
  checks: { command: string; passed: boolean; no_tests?: NoTests; tests?: TestsSummary; earlier?: boolean }[];
  usage: Usage & { dispatches: number };
  /** The pair's turns. Checks and research jobs make up the rest of `usage`. */
  usage_by_agent?: (AgentInRole & { role: TurnRole } & Usage)[];
  /** Who took each role's latest turn. */
  agents?: Record<PairRole, AgentInRole | null> & { reviewer?: AgentInRole };
  /** Agents that make way for a fallback. `until` is null for one that waits for a resume. */
  passed_over?: { why: string; until: string | null }[];
  /** What the open question takes without an answer, and when. */
  assumes?: { answer: string; at: string } | null;
  /** Answers that were assumed, and that the user has not replaced. */
  assumed?: Assumption[];
  /** What the user has changed since it was complete, such as a late answer. The next start reopens it for these. */
  reopening_changes?: number;
  /** The reviewer has the turn, or is next; `turn` then names the architect. */
  reviewing?: boolean;
  /** The open question is loopd's own, about a review, and the answer "accept" overrules that. */
  asks_about_review?: boolean;
  /** Null unless the brief has a plan with tasks. */
  tasks?: TaskCount | null;
  caveats?: Caveat[];
  /** Why loopd refused the latest COMPLETE or landing, and what the checks or git printed. */
  refused?: { cause: string; output: string } | null;
  base?: Base | null;
  /** The tip of the worktree's branch when loopd last saw it. */
  commit?: string | null;
  /** The branches in which a merge by hand counts as its landing. */
  targets?: string[];
  landed?: Pick<Landing, 'into' | 'how' | 'commit'> | null;
  /** `land` or `discard` was cut short, and finishes when it is run again. */
  unfinished?: 'land' | 'discard' | null;
  pull_request?: string | null;
  /** Only while there are notices that ntfy or the webhook has yet to take. */
  unsent_notices?: number;
  /** Only with `--config`. */
  config_file?: string;
  /** Only a pairing that was added to the queue has it. */
  as_ticket?: {
    added_at: string;
    after: string[];
    /** What it waits for while it is `queued`. */
    waiting: string | null;
    /** Its question is assumed at `next_wake`. */
    will_assume: boolean;
    /** The architect has yet to read something of the user's. */
    unread: boolean;
    trouble: Ticket['trouble'];
  };
  worktree: { path: string; workdir: string; branch: string; git_dir: string } | null;
}
