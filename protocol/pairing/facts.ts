import type { Spend } from '../budget.ts';
import type { CheckResult } from '../checks.ts';
import type { Ack } from '../message/architect.ts';
import type { PairRole } from '../turn.ts';
import type {
  AcceptedBrief,
  AcceptedConfig,
  ChildJob,
  Mail,
  PairingState,
  Reason,
  SavedConversation,
  Status,
  Step,
  Surroundings,
  Turn,
  Worktree,
} from './state.ts';

/** What a notebook without a journal says of itself. */
export type Adopted = Pick<
  PairingState,
  | 'status'
  | 'reason'
  | 'turn'
  | 'seqToExecutor'
  | 'seqToArchitect'
  | 'processedFromExecutor'
  | 'processedFromArchitect'
  | 'misses'
  | 'ticks'
  | 'controlStamp'
  | 'dispatches'
  | 'attempts'
  | 'spend'
  | 'step'
  | 'lastReply'
  | 'ledger'
  | 'worktree'
>;

/**
 * The journal's vocabulary, and so a stored format: add to it, but never change what a recorded fact means.
 * Facts are decisions already taken, so replaying them does not depend on the rules that led to them. A `head` is
 * the worktree's HEAD at the checkpoint beside it.
 */
export type Fact =
  | { type: 'adopted'; state: Adopted; extra: Record<string, unknown> }
  | { type: 'adopted-snapshot'; to: PairRole; seq: number; text: string }
  | { type: 'ticks'; count: number }
  | { type: 'config'; settings: AcceptedConfig }
  | { type: 'brief'; brief: AcceptedBrief; unconfirmed: string | null }
  | { type: 'decision'; line: string }
  | { type: 'decisions-logged'; text: string; mtimeMs: number }
  | { type: 'control'; stamp: string; confirmedAt?: number }
  | { type: 'status'; status: Status; reason: Reason | null; detail: string }
  | { type: 'resumed' }
  | { type: 'escalated'; question: string }
  | { type: 'mail'; mail: Omit<Mail, 'id'> }
  | { type: 'taken'; ids: string[] }
  | { type: 'turn-started'; turn: Turn; tree: string | null; head?: string }
  | { type: 'turn-progress'; spend: Spend }
  | { type: 'turn-ended'; spend: Spend }
  | { type: 'conversation'; role: PairRole; conversation: SavedConversation | null }
  | { type: 'handoff'; role: PairRole; number: number; text: string }
  | { type: 'external-seen'; role: PairRole; stamp: string }
  | { type: 'misses'; role: PairRole; count: number }
  | { type: 'retry'; feedback: PairingState['feedback']; retry: PairingState['retry']; waits: number }
  | {
      type: 'answered';
      mailUpTo: number;
      ack: Ack | null;
      /** Its start and end; the whole is in turns/. */
      reasoning: string;
      outlook: string;
      qualifications: PairingState['qualifications'];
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
    }
  | { type: 'baseline-dropped' }
  | { type: 'audited'; seq: number; result: string; flags: string[]; stalls: number }
  | { type: 'completion'; completion: PairingState['completion'] }
  | { type: 'completed'; at: number }
  | { type: 'committed'; commit: string }
  | { type: 'worktree-wanted'; wanted: boolean }
  | { type: 'worktree'; worktree: Worktree }
  | { type: 'to-commit'; commit: PairingState['toCommit'] }
  | { type: 'rewind'; number: number; label: string; target: string; undo: string; head?: string }
  | { type: 'rewound'; done: boolean }
  | { type: 'job'; job: ChildJob; wrote?: string[] }
  | { type: 'awaiting'; jobs: number[] }
  | { type: 'scheduled'; key: string; instant: number };
