// The types in this folder are what journals hold, so they are frozen: add an optional key or a kind of fact, and
// change nothing. They import nothing from outside it. Code that needs more declares a type of its own, and the type
// checker then makes the fold fill in what an old journal lacks.

export type PairRole = 'architect' | 'executor';

/** Who can take a turn of a pairing. */
export type TurnRole = PairRole | 'reviewer';

/** What a pairing or a job has used up. */
export interface Spend {
  turns: number;
  runMs: number;
  tokens: number;
  costUsd: number;
}

export interface CheckResult {
  command: string;
  passed: boolean;
  /** Null when it ran out of time or was killed by a signal. */
  exitCode: number | null;
  timedOut: boolean;
  /** It newly failed, then passed when run once more. */
  flaky: boolean;
  /** It did not run: it had passed on this very tree. */
  skipped: boolean;
  ms: number;
  /** The end of its output, printable and at most a few KB. */
  output: string;
  /** It exited 0, and its test runners all reported that they ran no test. */
  noTests?: NoTests;
  /** Why none of it ran, if its text cannot be parsed. */
  syntaxError?: string;
  /** Stands for the `checks.env` that it ran with, if there was one, and holds none of the values. */
  envDigest?: string;
  /** What its runners said of their tests. Absent for an ordinary check whose output names none. */
  tests?: TestsSummary;
}

/** Each list has the first few names; its count tells how many there are. */
export interface TestsSummary {
  /** How many passed or failed. Plain `go test` counts packages. */
  ran: number;
  failed: number;
  /** They fail now, and are not known to have failed before any work. */
  newFailures: string[];
  newFailureCount?: number;
  sinceLastRun?: {
    failing: string[];
    failingCount: number;
    passing: string[];
    passingCount: number;
    /** Some of `passing` may have been removed or skipped, and not mended. */
    mayBeGone?: boolean;
  };
  /** The file in the notebook's `test-names/` that has all the names. */
  record?: string;
  /** It was judged as a `no-new-failures:`. Only then has it any of the keys below. */
  allowsKnownFailures?: boolean;
  /** How many of the failures were there before any work. */
  known?: number;
  /** They ran before any work, and now are gone or skipped. The list is empty if the runner only counts them. */
  missing?: string[];
  missingCount?: number;
  /** Old failures behind which some tests have never been seen to run, in words. */
  blindSpots?: string[];
  blindSpotCount?: number;
  /** Why it fails, though no new failure was read. */
  objection?: string;
  /** Why it knows of no failure, and so counts as an ordinary check. */
  ordinary?: 'unreadable' | 'unreadable-before' | 'no-baseline' | 'baseline-lost';
}

export interface NoTests {
  runners: string[];
  /** The user told them to pass then, so the check passes with a warning. */
  allowed: boolean;
}

/** The spend of this turn alone, never a conversation's running total. */
export interface TurnUsage {
  tokens: number;
  costUsd: number;
}

/** What is needed to resume a CLI's conversation. */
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
  /** The model is unknown, or this account may not use it. */
  | 'model'
  /** The provider declined the request for its content. */
  | 'refusal'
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

export interface AgentIdentity {
  name: string;
  /** Tells apart two setups of one CLI, such as two models or logins, each with a usage limit of its own. */
  key: string;
  model?: string;
  /** Its place among the role's fallbacks, from 1. */
  fallback?: number;
}

/** Why an agent gets no turn for now. */
export interface Wait {
  /** 0 once it is over. */
  until: number;
  why: string;
  /** In a row, which sets the next backoff. */
  usageLimits: number;
  /** When it was learned. */
  at?: number;
  /** When the tries began, if nobody has said when they can succeed. */
  since?: number;
  /** Turns in a row for which the provider was out of reach. It is long from the miss limit on. */
  outage?: { failures: number; isLong: boolean };
  /** No time will mend it, so the agent is passed over until the user resumes. */
  isGivenUp?: boolean;
}

/** Leave to run one turn. */
export interface Grant {
  /** The dollars reserved for it, if there is a limit on cost. */
  budgetUsd?: number;
  /** They are only a part of what is left, so the work can go on when they run out. */
  isShare?: boolean;
}
