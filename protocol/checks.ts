import type { CheckResult, NoTests } from './stored/values.ts';

export type { CheckResult, NoTests };

/** A shell command from the brief that loopd runs itself. */
export interface Check {
  command: string;
  /** A `final-check:` runs only before the first step and at completion. */
  final: boolean;
  /** A `hidden-check:` is a final one that no prompt of the executor's shows. */
  hidden?: boolean;
  /** A `no-new-failures:` passes while only tests fail that failed before any work. */
  allowsKnownFailures?: boolean;
  /** The text of the success criterion that it proves; may be empty. */
  criterion: string;
}

export function keywordOf({ final, hidden, allowsKnownFailures }: Check): string {
  if (hidden) return 'hidden-check';
  return allowsKnownFailures ? 'no-new-failures' : final ? 'final-check' : 'check';
}

export function describeNoTests({ runners, allowed }: NoTests): string {
  const fact = `no test ran, according to ${runners.join(' and ')}`;
  return allowed ? `${fact}, which was told to pass with no tests` : fact;
}

/** What follows a check's name where only "passes" or "FAILS" is said of it; empty for most. */
export function noTestsNote({ noTests }: Pick<CheckResult, 'noTests'>): string {
  return noTests ? ` (${noTests.allowed ? 'warning: ' : ''}${describeNoTests(noTests)})` : '';
}

export function checkScore(results: readonly { passed: boolean }[]): string {
  return `${results.filter((result) => result.passed).length}/${results.length}`;
}

/** A check's command for one line of text. Joined by spaces, the lines of a fenced one would read as another command. */
export function inline(command: string): string {
  return command.replaceAll('\n', ' ↵ ');
}
