import type { AgentIdentity, CheckResult, Conversation, Grant, PairRole, Spend, TurnRole, Wait } from './values.ts';

export type Status = 'awaiting_brief' | 'active' | 'paused' | 'stopped';

export const PAUSE_REASONS = [
  'user',
  'escalated',
  'approval',
  'brief',
  'limit',
  'misses',
  'stalled',
  'auth',
  'config',
] as const;
export const STOP_REASONS = ['user', 'limit', 'blocked', 'complete', 'changed', 'reopened'] as const;
export type PauseReason = (typeof PAUSE_REASONS)[number];
export type StopReason = (typeof STOP_REASONS)[number];
export type Reason = PauseReason | StopReason;

export type Ack = 'verified' | 'qualified' | 'rejected';

export interface StoredBrief {
  text: string;
  mtimeMs: number;
  goal: string;
  criteria: { text: string; commands: string[] }[];
  checks: { command: string; final: boolean; criterion: string; hidden?: boolean; allowsKnownFailures?: boolean }[];
  forbids: ({ literal: string } | { pattern: string; flags: string })[];
  tasks?: PlanTask[];
  defaultChecks?: string[];
}

/** A checkbox or a story of a plan. */
export interface PlanTask {
  /** It opens with the id, if there is one. */
  text: string;
  done: boolean;
  /** The plan's own, such as T003. */
  id?: string;
  priority?: string;
}

/** Whether the architect holds a task to be done. The key is `N:text`, for the Nth task with that text. */
export type TaskMarks = Record<string, boolean>;

export interface StoredSettings {
  /** It has the keys that its release knew. */
  config: Record<string, unknown>;
  text: string | null;
  flags: Partial<Record<TurnRole, string>>;
  filesSaid: Partial<Record<TurnRole, string>>;
  file?: string;
}

export interface Qualification {
  id: number;
  point: string;
  seq: number;
}

/** What a role is told about its last attempt. */
export interface Feedback {
  problem: string;
  details?: string;
}

/** The worktree is committed as it stands. With `passed` that must still be `tree`, on which the checks passed. */
export interface WantedCommit {
  tree: string;
  message: string;
  passed?: boolean;
}

/** Something for the architect's next prompt. It stays until an answer to a prompt that held it is recorded. */
export interface Mail {
  id: number;
  /** A `change` is the user's: an edit of the brief, or a rewind. Completion waits for all but a `notice`. */
  kind: 'note' | 'research' | 'change' | 'notice';
  title: string;
  /** Someone else's words, shown as data. */
  body: string;
  /** For a note: `say --now`, or the command whose text it was. `answer` replaces an assumption. */
  sentWith?: 'now' | 'stop' | 'pause' | 'answer';
}

export interface Turn {
  role: TurnRole;
  seq: number;
  /** Counts every attempt of either role; it names the folder in turns/. */
  attempt: number;
  startedAt: number;
  external: boolean;
  resumed: boolean;
  briefVersion: number;
  /** The last mail in its prompt. */
  mailUpTo: number;
  /** Used so far, and not yet in the totals. */
  spend: Spend;
  /** Who takes it, whatever the config says by its end. */
  agent?: AgentIdentity;
  grant?: Grant;
  /** Its CLI has replaced the conversation's past with a summary. */
  isCompacted?: boolean;
}

/** A question that took the architect's recommendation, as nobody answered. */
export interface Assumption {
  /** The id that its hold had. */
  hold: string;
  question: string;
  answer: string;
}

export interface SavedConversation extends Conversation {
  agent: string;
  /** The key of the fallback whose conversation it is. */
  fallback?: string;
  /** The brief that it last answered under; null until it has answered once, and again once it is compacted. */
  briefVersion: number | null;
  /** It cannot be resumed: the next turn starts from a handoff. */
  spent: boolean;
}

/** A dispatch and what came of it. */
export interface Step {
  seq: number;
  headline: string;
  dispatch: string;
  briefVersion: number;
  /** It waits for the user's approval, and has no snapshot yet. */
  held: boolean;
  attempts: number;
  /** Checkpoints from before the first attempt and after the last. */
  before: string | null;
  after: string | null;
  reply: { text: string; status: 'complete' | 'blocked' | 'skipped' | null } | null;
  denied: string[];
  /** Every tool call of the reply's turn was denied. */
  allDenied: boolean;
  /** The checks as they stood before it. */
  previous: CheckResult[];
  /** The tree on which `previous` held. An edit between two steps makes it differ from `before`. */
  previousTree?: string | null;
  checked: boolean;
  audited: boolean;
  surroundings?: Surroundings;
  /** Paths that changed during this step's checks, and never during earlier ones: the user may have saved them. */
  newOutputs?: string[];
}

/** What a step in a worktree left that its diff does not show. */
export interface Surroundings {
  /** Files of the user's own checkout that changed during it. */
  mainCheckout: string[];
  /** A merge or the like that keeps it from being committed. */
  unfinished?: string;
}

/** A COMPLETE that loopd has yet to bear out. */
export interface Completion {
  by: PairRole;
  approved: boolean;
  /** The pairing was complete before, and its tree has changed since. */
  recheck?: boolean;
  /** How often the checks ran again because files changed under them. */
  reruns?: number;
  /** The checks have passed, and the reviewer is to be heard, or has only just accepted. */
  review?: 'due' | 'accepted';
  /** How often an acceptance was void, because files had changed under the review. */
  voidReviews?: number;
}

/** The last COMPLETE that loopd refused. */
export interface RefusedCompletion {
  cause: string;
  /** What the failing checks or the setup printed. */
  output?: string;
  /** The tree as the checks left it, and the latest step, which stands in for it without git. */
  tree: string | null;
  seq: number;
}

/** What the architect said with its COMPLETE. */
export interface Grounds {
  /** `criterion` counts from 1, and `text` is how that criterion read then. */
  met: { criterion: number; text: string; saw: string }[];
  notes: string[];
  /** Someone else than the executor has changed the tree since. */
  isOutdated?: boolean;
}

/** The reviewer's latest word. */
export interface Review {
  number: number;
  /** It names the folder in turns/, with the reviewer's `seq`. */
  attempt: number;
  seq: number;
  /** `overruled`: the user took the work in spite of the findings. */
  verdict: 'accepted' | 'rejected' | 'overruled';
  findings: string[];
  tree: string | null;
  /** Stands in for `tree` without git: until then nobody but the checks had changed a file. */
  unchangedAt: number;
  briefVersion: number;
  /** In a row, and since the user was last asked. */
  rejections: number;
  /** The work has changed since. */
  isOutdated?: boolean;
}

/** How one of `services` stood when loopd last started it or looked. */
export interface ServiceStatus {
  name: string;
  port: number;
  /** Why it is not up, and the end of what it printed. */
  trouble?: { problem: string; output: string };
}

export interface LedgerRow {
  seq: number;
  headline: string;
  result: string;
  ack: Ack | null;
}

export interface ChildJob {
  /** Counts from 1 within the pairing. */
  number: number;
  kind: string;
  topic: string;
  /** The entry of `research.schedule` that ordered it, if one did. */
  schedule: string | null;
  /** The job's own id, once it is known. */
  id: string | null;
  status: 'open' | 'gate' | 'ended';
  gate: string | null;
  spend: Spend;
  /** What its running turns may still spend. */
  reservedUsd?: number;
  /** As the daemon's child, it has a turn running, or waits out a failure or a usage limit. */
  activity?: 'working' | 'waiting';
  /** As the daemon's child, none of its agents can take a turn. */
  wait?: Wait;
  /** How many of its news the pairing has logged. */
  told?: number;
  /** A turn that it was granted, and has not recorded yet. */
  grant?: Grant;
}

export interface Worktree {
  path: string;
  workdir: string;
  branch: string;
  gitDir: string;
  ready: boolean;
  /** Set while it is being checked out anew: the checkpoint to restore in it, if there is one. */
  refill?: string | null;
  /** What `worktree.copy` brought and git does not ignore. Checkpoints hold these files, and commits must not. */
  copiedFiles?: string[];
  /** `worktree.copy` has changed, and its files are yet to be brought. */
  recopy?: boolean;
  /** It was removed after completion, and is back at this commit only to be checked. */
  forChecking?: { commit: string; hadBranch: boolean };
}
