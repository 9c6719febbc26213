import type { Ticket } from './backlog.ts';
import type { NoticeFact } from './notices.ts';
import type { Base, Discard, Landing, LargeFile, SentBack, WholeChange } from './pairing-ending.ts';
import type {
  Ack,
  Assumption,
  ChildJob,
  Completion,
  Feedback,
  Grounds,
  LedgerRow,
  Mail,
  Qualification,
  Reason,
  RefusedCompletion,
  Review,
  SavedConversation,
  ServiceStatus,
  Status,
  Step,
  StoredBrief,
  StoredSettings,
  Surroundings,
  TaskMarks,
  Turn,
  WantedCommit,
  Worktree,
} from './pairing-records.ts';
import type { CheckResult, PairRole, Spend, Wait } from './values.ts';

/** What a notebook without a journal says of itself. */
export interface Adopted {
  status: Status;
  reason: Reason | null;
  turn: PairRole;
  seqToExecutor: number;
  seqToArchitect: number;
  processedFromExecutor: number;
  processedFromArchitect: number;
  misses: Record<PairRole, number>;
  ticks: number;
  controlStamp: string | null;
  dispatches: number;
  attempts: number;
  spend: Spend;
  step: Step | null;
  lastReply: string;
  ledger: LedgerRow[];
  worktree: Worktree | null;
}

/**
 * Facts are decisions already taken, so replaying them does not depend on the rules that led to them. A `head` is
 * the worktree's HEAD at the checkpoint beside it.
 */
export type Fact =
  | NoticeFact
  | { type: 'adopted'; state: Adopted; extra: Record<string, unknown> }
  | { type: 'adopted-snapshot'; to: PairRole; seq: number; text: string }
  | { type: 'ticks'; count: number }
  | { type: 'config'; settings: StoredSettings }
  | { type: 'brief'; brief: StoredBrief; unconfirmed: string | null }
  | { type: 'decision'; line: string }
  | { type: 'decisions-logged'; text: string; mtimeMs: number }
  | { type: 'control'; stamp: string; confirmedAt?: number }
  /** `refusal` says why it did not go on when the user told it to. */
  | { type: 'status'; status: Status; reason: Reason | null; detail: string; refusal?: string }
  | { type: 'command'; id: string; accepted: boolean; message: string; awaitsStart?: boolean; isLate?: boolean }
  | { type: 'brief-confirmed'; at: number }
  | { type: 'resumed' }
  | { type: 'escalated'; question: string; recommendation?: string; isAboutReview?: boolean }
  /** `assume_after` counts from then; with null the question waits for the user. */
  | { type: 'question-clock'; from: number | null }
  | { type: 'assumed'; assumption: Assumption }
  | { type: 'answered-late'; hold: string }
  | { type: 'mail'; mail: Omit<Mail, 'id'> }
  | { type: 'taken'; ids: string[] }
  | { type: 'turn-started'; turn: Turn; tree: string | null; head?: string }
  | { type: 'turn-progress'; spend: Spend }
  | { type: 'turn-compacted' }
  | { type: 'turn-ended'; spend: Spend }
  | { type: 'conversation'; role: PairRole; conversation: SavedConversation | null }
  | { type: 'handoff'; role: PairRole; number: number; text: string }
  | { type: 'external-seen'; role: PairRole; stamp: string }
  | { type: 'misses'; role: PairRole; count: number }
  /** The wait is for the agent of the latest attempt; `waits` counts its usage limits in a row. */
  | { type: 'retry'; feedback: Feedback | null; retry: { at: number; why: string } | null; waits: number }
  | { type: 'feedback'; feedback: Feedback | null }
  | { type: 'wait'; agent: string; wait: Wait | null }
  | { type: 'waits-lifted'; at?: number }
  | {
      type: 'answered';
      mailUpTo: number;
      ack: Ack | null;
      /** Why it qualified or rejected the step. */
      verdict?: string;
      /** Its start and end; the whole is in turns/. With a COMPLETE, also what the block and the text after it add. */
      reasoning: string;
      outlook: string;
      qualifications: Qualification[];
    }
  | { type: 'dispatch'; seq: number; text: string; headline: string; held: boolean }
  | { type: 'released'; seq: number; text: string; headline: string }
  | { type: 'reply'; seq: number; reply: NonNullable<Step['reply']>; denied: string[]; allDenied: boolean }
  | { type: 'checkpoint'; tree: string | null; after?: number; surroundings?: Surroundings }
  | {
      type: 'checks';
      phase: 'baseline' | 'step' | 'final';
      results: CheckResult[];
      ms: number;
      /** The trees before and after they ran, and the paths in which these differ. */
      before: string | null;
      after: string | null;
      wrote: string[];
      /** Paths that earlier checks were taken to write, and that these left alone. */
      untouched?: string[];
      /** They ran in a clean copy of the branch. */
      inCleanCopy?: boolean;
    }
  | { type: 'baseline-dropped' }
  | { type: 'remarked'; key: string }
  /** `files` are the first of those that the step changed. */
  | { type: 'audited'; seq: number; result: string; flags: string[]; stalls: number; files?: string[] }
  | { type: 'completion'; completion: Completion | null }
  | { type: 'completion-refused'; refused: RefusedCompletion }
  | { type: 'grounds'; grounds: Grounds }
  | { type: 'tasks-marked'; marks: TaskMarks }
  | { type: 'review'; review: Review }
  | { type: 'services'; services: ServiceStatus[] }
  | { type: 'ignored-files'; paths: string[] }
  | { type: 'completed'; at: number; recheck?: boolean }
  | { type: 'committed'; commit: string }
  | { type: 'worktree-wanted'; wanted: boolean; base?: string }
  | { type: 'ticket'; ticket: Ticket }
  | { type: 'base'; base: Base }
  | { type: 'large-files'; files: LargeFile[] }
  | { type: 'whole-change'; change: WholeChange }
  | { type: 'commit-subject'; subject: string }
  /** A landing has borrowed the worktree, and must bring it back to this checkpoint. Null once it has. */
  | { type: 'trial'; tree: string | null }
  | { type: 'landing'; landing: Landing | null }
  | { type: 'sent-back'; sentBack: SentBack | null }
  | { type: 'mending-begun'; tree: string | null }
  /** With the checks as they ran on the branch and its target together. */
  | { type: 'pushed'; into: string; checks: CheckResult[] }
  | { type: 'pull-request'; url: string; into: string }
  /** Files that no commit holds go to this folder. */
  | { type: 'set-aside'; folder: string }
  | { type: 'discarded'; discard: Discard }
  /** Its raw output and its checkpoints are gone. */
  | { type: 'collected' }
  | { type: 'worktree'; worktree: Worktree }
  | { type: 'to-commit'; commit: WantedCommit | null }
  /** `taskMarks` are those that stood when the tree was `target`. */
  | {
      type: 'rewind';
      number: number;
      label: string;
      target: string;
      undo: string;
      head?: string;
      taskMarks?: TaskMarks;
    }
  | { type: 'rewound'; done: boolean }
  | { type: 'job'; job: ChildJob; wrote?: string[] }
  | { type: 'awaiting'; jobs: number[] }
  | { type: 'scheduled'; key: string; instant: number };
