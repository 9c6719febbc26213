import type { Grant, Spend } from '../stored/values.ts';

// A run and a ticket's daemon exchange JSON lines on the daemon's stdin and stdout. What the ticket has done is read
// from its journal.

export interface TicketOrders {
  project: string;
  pairing: string;
  /** What a new worktree is cut from. */
  base?: string;
  into?: string;
  config?: string;
  /** The variables that hold a channel's secret, for this ticket or another. */
  secrets: string[];
  until?: number;
  /** With either, every turn needs a permit. */
  costUsd: number | null;
  tokens: number | null;
  noWait: boolean;
  /** What the run waits for, while it starts no turn. */
  halt?: string;
}

export type ToDaemon =
  { type: 'start'; orders: TicketOrders } | { type: 'halt'; why?: string } | { type: 'permit'; grant: Grant };

export type FromDaemon =
  /** `reservedUsd` covers the first `permits` permits. With `wants`, it asks for one, on behalf of so many turns. */
  | { type: 'report'; spend: Spend; reservedUsd: number; permits: number; wants: number; doing: string }
  /** Its last word. A daemon that ends without one has died. */
  | { type: 'leaving'; trouble?: string };
