/** A shell command from the brief that loopd runs itself. */
export interface Check {
  command: string;
  /** A `final-check:` runs only before the first step and at completion. */
  final: boolean;
  /** The text of the success criterion that it proves; may be empty. */
  criterion: string;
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
}

export interface NoTests {
  runners: string[];
  /** The user told them to pass then, so the check passes with a warning. */
  allowed: boolean;
}

export function describeNoTests({ runners, allowed }: NoTests): string {
  const fact = `no test ran, according to ${runners.join(' and ')}`;
  return allowed ? `${fact}, which was told to pass with no tests` : fact;
}

/** What follows a check's name where only "passes" or "FAILS" is said of it; empty for most. */
export function noTestsNote({ noTests }: Pick<CheckResult, 'noTests'>): string {
  return noTests ? ` (${noTests.allowed ? 'warning: ' : ''}${describeNoTests(noTests)})` : '';
}

export function checkScore(results: readonly CheckResult[]): string {
  return `${results.filter((result) => result.passed).length}/${results.length}`;
}

/** A check's command for one line of text. Joined by spaces, the lines of a fenced one would read as another command. */
export function inline(command: string): string {
  return command.replaceAll('\n', ' ↵ ');
}
