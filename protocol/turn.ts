/** What one turn of one agent came to, whichever CLI ran it. */

import type { Conversation, Failure, FailureKind, PairRole, TurnRole, TurnUsage } from './stored/values.ts';

export type { Conversation, Failure, FailureKind, PairRole, TurnRole, TurnUsage };

/** In the order in which PATH is searched. The type checker demands a descriptor for each in agents/registry.ts. */
export const AGENT_NAMES = ['claude', 'codex', 'gemini', 'opencode', 'acp', 'command', 'external'] as const;
export type AgentName = (typeof AGENT_NAMES)[number];

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;

export type Role = TurnRole | 'researcher';

export const MAX_ANSWER_BYTES = 256 * 1024;

export interface TurnFacts {
  usage: TurnUsage;
  /** Null when the agent has no conversation that could be resumed. */
  conversation: Conversation | null;
  /** Null when the CLI does not report tool calls. */
  toolCalls: number | null;
  /** The tool calls that the CLI denied, one line each, starting with the tool's name. */
  denied: string[];
  ms: number;
}

export type TurnOutcome = TurnFacts &
  ({ kind: 'answered'; text: string } | { kind: 'failed'; failure: Failure } | { kind: 'cancelled' });

export type TurnEvent =
  | { type: 'tool'; summary: string }
  | { type: 'text'; text: string }
  | { type: 'notice'; text: string }
  /** Something that the user must find in the log. `overage`: a subscription's limit is passed, and turns are billed. */
  | { type: 'warning'; kind: 'overage' | 'setup'; text: string }
  /** The conversation no longer holds its first prompt. */
  | { type: 'compacted' }
  /** The spend so far in this turn, so that a killed daemon has counted it. */
  | { type: 'progress'; usage: TurnUsage; conversation: Conversation | null };
