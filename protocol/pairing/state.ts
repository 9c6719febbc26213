import type { Brief } from '../brief/parse.ts';
import { addSpend, NO_SPEND, type Spend } from '../budget.ts';
import type { CheckResult } from '../checks.ts';
import type { AgentChoice } from '../config/resolve.ts';
import type { Config } from '../config/schema.ts';
import type { Ack } from '../message/architect.ts';
import type { Conversation, PairRole } from '../turn.ts';

export type Status = 'awaiting_brief' | 'active' | 'paused' | 'stopped';

export const REASONS = [
  'complete',
  'blocked',
  'user',
  'escalated',
  'limit',
  'misses',
  'stalled',
  'auth',
  'brief',
  'approval',
  'changed',
] as const;
export type Reason = (typeof REASONS)[number];

export interface AcceptedBrief extends Brief {
  text: string;
  mtimeMs: number;
}

export interface AcceptedConfig {
  config: Config;
  /** The notebook's config.yaml, to bring it back if it is removed. */
  text: string | null;
  /** The agents chosen by flag, and what the files said then: a later edit of the files wins. */
  flags: AgentChoice;
  filesSaid: AgentChoice;
}

/** Something for the architect's next prompt. It stays until an answer to a prompt that held it is recorded. */
export interface Mail {
  id: number;
  /** A `change` is the user's: an edit of the brief, or a rewind. Completion waits for all but a `notice`. */
  kind: 'note' | 'research' | 'change' | 'notice';
  title: string;
  /** Someone else's words, shown as data. */
  body: string;
}

export interface Turn {
  role: PairRole;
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
}

export interface SavedConversation extends Conversation {
  agent: string;
  /** The brief that it last answered under; null until it has answered once. */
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

/** A fold of the journal. Nothing in it grows with the number of steps. */
export interface PairingState {
  status: Status;
  reason: Reason | null;
  /** Why, in words. */
  detail: string;
  turn: PairRole;
  seqToExecutor: number;
  seqToArchitect: number;
  processedFromExecutor: number;
  processedFromArchitect: number;
  /** By the role that went without a message. */
  misses: Record<PairRole, number>;
  ticks: number;
  /** Keys of an adopted state.json that mean nothing to loopd. */
  extra: Record<string, unknown>;
  settings: AcceptedConfig | null;
  brief: AcceptedBrief | null;
  briefVersion: number;
  /** A check or a rule changed during an executor's turn, and the user has not confirmed that. */
  unconfirmed: string | null;
  /** The last edit of control.txt that was obeyed. */
  controlStamp: string | null;
  /** The mtime of the user's last RUN. */
  confirmedAt: number;
  mail: Mail[];
  mailCount: number;
  /** The inbox files recorded last, which a crash may have left behind. */
  taken: string[];
  escalation: string | null;
  /** Lines on their way into the brief's Decisions log. */
  decisions: string[];
  running: Turn | null;
  attempts: number;
  /** What the awaited role is told about its last attempt. */
  feedback: { problem: string; details?: string } | null;
  retry: { at: number; why: string } | null;
  /** Usage limits in a row. */
  waits: number;
  conversations: Record<PairRole, SavedConversation | null>;
  handoffs: number;
  handoff: { role: PairRole; text: string } | null;
  /** The last save of each external role's message that was dealt with. */
  externalSeen: Record<PairRole, string | null>;
  step: Step | null;
  /** The latest reply, which outlives its step. */
  lastReply: string;
  dispatches: number;
  ledger: LedgerRow[];
  qualifications: { id: number; point: string; seq: number }[];
  outlook: string;
  completion: Completion | null;
  /** It has been complete, and no step has begun since. */
  wasComplete: boolean;
  /** When it last became complete, if the journal says. */
  completedAt: number | null;
  stalls: number;
  baseline: CheckResult[] | null;
  results: CheckResult[];
  /** The tree on which `results` hold. */
  resultsTree: string | null;
  flaky: string[];
  startTree: string | null;
  /** The latest checkpoint. */
  tree: string | null;
  /** The checkpoint from before the latest step that ran, and the worktree's HEAD then. */
  lastBefore: { tree: string | null; head?: string } | null;
  /** The paths that changed while the checks ran: before any work, and the last two times since. */
  checkWrites: { baseline: string[]; recent: string[][] };
  /** Paths that the checks keep writing, and that research jobs wrote. A folder ends in a slash. */
  checkOutputs: string[];
  jobOutputs: string[];
  worktree: Worktree | null;
  /** `--worktree` was given. It counts also if the checkout was cut short. */
  wantsWorktree: boolean;
  /** The worktree is committed as it stands. With `passed` that must still be `tree`, on which the checks passed. */
  toCommit: { tree: string; message: string; passed?: boolean } | null;
  /** The tip of the worktree's branch when loopd last committed or checked it out. */
  lastCommit: string | null;
  rewinds: number;
  rewinding: { label: string; target: string; undo: string } | null;
  spend: Spend;
  jobs: ChildJob[];
  /** The architect only ordered research, and sleeps until one of these jobs ends or reaches a gate. */
  awaitedJobs: number[];
  /** The last instant of each entry of `research.schedule` that was dealt with. */
  scheduled: Record<string, number>;
}

export const INITIAL_STATE: PairingState = {
  status: 'awaiting_brief',
  reason: null,
  detail: '',
  turn: 'architect',
  seqToExecutor: 0,
  seqToArchitect: 0,
  processedFromExecutor: -1,
  processedFromArchitect: -1,
  misses: { architect: 0, executor: 0 },
  ticks: 0,
  extra: {},
  settings: null,
  brief: null,
  briefVersion: 0,
  unconfirmed: null,
  controlStamp: null,
  confirmedAt: 0,
  mail: [],
  mailCount: 0,
  taken: [],
  escalation: null,
  decisions: [],
  running: null,
  attempts: 0,
  feedback: null,
  retry: null,
  waits: 0,
  conversations: { architect: null, executor: null },
  handoffs: 0,
  handoff: null,
  externalSeen: { architect: null, executor: null },
  step: null,
  lastReply: '',
  dispatches: 0,
  ledger: [],
  qualifications: [],
  outlook: '',
  completion: null,
  wasComplete: false,
  completedAt: null,
  stalls: 0,
  baseline: null,
  results: [],
  resultsTree: null,
  flaky: [],
  startTree: null,
  tree: null,
  lastBefore: null,
  checkWrites: { baseline: [], recent: [] },
  checkOutputs: [],
  jobOutputs: [],
  worktree: null,
  wantsWorktree: false,
  toCommit: null,
  lastCommit: null,
  rewinds: 0,
  rewinding: null,
  spend: NO_SPEND,
  jobs: [],
  awaitedJobs: [],
  scheduled: {},
};

export function otherRole(role: PairRole): PairRole {
  return role === 'architect' ? 'executor' : 'architect';
}

/** The number that the role's next message must carry. */
export function seqFor(state: PairingState, role: PairRole): number {
  return state.seqToExecutor + (role === 'architect' ? 1 : 0);
}

export function configOf(state: PairingState): Config {
  if (!state.settings) throw new Error('The pairing has no config yet.');
  return state.settings.config;
}

export function isExternal(state: PairingState, role: PairRole): boolean {
  return state.settings?.config[role].agent === 'external';
}

/** Everything spent, by the running turn and by child jobs too. */
export function totalSpend(state: PairingState): Spend {
  const own = addSpend(state.spend, state.running?.spend ?? {});
  return state.jobs.reduce((total, job) => addSpend(total, job.spend), own);
}

/** The paths whose changes are nobody's, since checks or research jobs write them. */
export function generatedPaths({ checkOutputs, jobOutputs }: PairingState): string[] {
  return [...checkOutputs, ...jobOutputs];
}

/** It has been complete, and nothing has reopened it. */
export function hasFinished({ status, reason }: Pick<PairingState, 'status' | 'reason'>): boolean {
  return status === 'stopped' && (reason === 'complete' || reason === 'changed');
}

/** The step whose reply is recorded, but not yet checked and audited. */
export function unaudited({ step }: PairingState): Step | undefined {
  return step?.reply && !step.audited ? step : undefined;
}
