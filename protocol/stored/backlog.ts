import type { NoticeFact } from './notices.ts';
import type { Spend } from './values.ts';

/** What a pairing's journal keeps of its place in the queue, and what a run's journal keeps of the run. */

export interface Ticket {
  /** The queue is in this order. */
  addedAt: number;
  /** The pairings whose work it starts from. */
  after: string[];
  /** No daemon is at work on it, and a run will start one. */
  waiting: TicketWait | null;
  /** Why the run has given it up. `seen` names the saves of control.txt and the inbox's files that did not help. */
  trouble: { text: string; seen: string[] } | null;
  /** Since the user last had a say. */
  failedLandings: number;
}

export interface TicketWait {
  /** Completes "it waits for". */
  why: string;
  until?: number;
}

/** An instant with the words that it was typed in, which would mean another one tomorrow. */
export interface Moment {
  typed: string;
  time: number;
}

export interface RunOrders {
  jobs: number;
  into: string | null;
  /** Without `into`, what tickets are cut from: the branch or commit that was checked out when the run began. */
  base: string;
  at: Moment | null;
  until: Moment | null;
  costUsd: number | null;
  tokens: number | null;
  /** The file of `--config`, or `none`. Each ticket's daemon is started with it. */
  config?: string;
}

/** The landed tickets' checks, on the tip of the branch that they landed in. */
export interface TipCheck {
  branch: string;
  commit: string;
  /** The commits that landed them. */
  landings: string[];
  checks: number;
  failures: { what: string; tickets: string[]; output: string }[];
}

export type RunEnding = 'complete' | 'failed-checks' | 'waiting' | 'deadline' | 'budget' | 'stopped';

export type RunFact =
  | NoticeFact
  /** With `keepsCheck`, another branch has failed its final checks, and has not moved since. */
  | { type: 'began'; at: number; orders: RunOrders; keepsCheck?: boolean }
  /** An interrupted run goes on, perhaps with other flags. */
  | { type: 'orders'; orders: RunOrders }
  | { type: 'control'; stamp: string; word: 'RUN' | 'PAUSE' | 'STOP' }
  /** `spend` is the ticket's total in both. Only what it grows by under a daemon of the run counts. */
  | { type: 'launched'; ticket: string; spend: Spend }
  | { type: 'spent'; ticket: string; spend: Spend }
  | { type: 'left'; ticket: string }
  /** `progress` tells whether the ticket has got any further between two deaths. */
  | { type: 'died'; ticket: string; progress: string }
  | { type: 'given-up'; ticket: string }
  | { type: 'tip-checked'; check: TipCheck }
  | { type: 'ended'; at: number; ending: RunEnding };
