/** What one turn of one agent came to, whichever CLI ran it. */

/** In the order in which PATH is searched. The type checker demands a descriptor for each in agents/registry.ts. */
export const AGENT_NAMES = ['claude', 'codex', 'gemini', 'opencode', 'acp', 'command', 'external'] as const;
export type AgentName = (typeof AGENT_NAMES)[number];

export type PairRole = 'architect' | 'executor';
export type Role = PairRole | 'researcher';

export const MAX_ANSWER_BYTES = 256 * 1024;

/** The spend of this turn alone, never a conversation's running total. */
export interface TurnUsage {
  tokens: number;
  costUsd: number;
}

/** What is needed to resume a CLI's conversation. It is stored in the journal as it is. */
export interface Conversation {
  id: string;
  /** About how many tokens the conversation holds. */
  contextTokens: number;
  /** The CLI's own running totals so far, for the CLIs that report cumulatively on resume. */
  reported: TurnUsage;
}

export type FailureKind =
  /** A usage or rate limit: wait for `resetAt`, if stated. */
  | 'usage_limit'
  /** No credit or quota is left, and waiting will not bring any. */
  | 'quota'
  /** The provider is overloaded, failing or out of reach. */
  | 'overload'
  | 'auth'
  | 'context'
  /** The saved conversation was rejected, or silently replaced by a new one. */
  | 'conversation'
  /** The CLI stopped at the remaining budget that loopd passed to it. */
  | 'budget'
  | 'timeout'
  | 'silence'
  | 'not_installed'
  | 'too_large'
  /** Any other exit without a result. */
  | 'crash';

export interface Failure {
  kind: FailureKind;
  /** For the user: the cause, with the end of stderr where that helps, and the way out where there is one. */
  message: string;
  /** Epoch milliseconds. */
  resetAt?: number;
}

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
  /** The spend so far in this turn, so that a killed daemon has counted it. */
  | { type: 'progress'; usage: TurnUsage; conversation: Conversation | null };
