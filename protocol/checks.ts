import { quoted } from './quote.ts';
import type { CheckResult, NoTests, TestsSummary } from './stored/values.ts';
import { plural } from './text.ts';

export type { CheckResult, NoTests, TestsSummary };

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
export function checkNote({ noTests, tests }: Pick<CheckResult, 'noTests' | 'tests'>): string {
  const empty = noTests && `${noTests.allowed ? 'warning: ' : ''}${describeNoTests(noTests)}`;
  const note = [empty, describeTests(tests)].filter(Boolean).join('; ');
  return note && ` (${note})`;
}

export const WHY_ORDINARY: Record<NonNullable<TestsSummary['ordinary']>, string> = {
  unreadable: 'no test names can be read from its output',
  'unreadable-before': 'no test names could be read from its output before any work',
  'no-baseline': 'it was added after work began, so it has no baseline',
  'baseline-lost': "its baseline in the notebook's test-names/ is lost",
};

export function describeMissing(count: number): string {
  return `${plural(count, 'test')} missing or newly skipped`;
}

/** How a `no-new-failures:` came to its verdict; empty for any other check. */
export function describeTests(tests: TestsSummary | undefined): string {
  if (!tests?.allowsKnownFailures) return '';
  const { known, newFailureCount, missingCount, objection, ordinary, blindSpots = [], blindSpotCount = 0 } = tests;
  const first = quoted(tests.newFailures[0] ?? '');
  const parts = [
    objection,
    ordinary && `warning: judged as an ordinary check, as ${WHY_ORDINARY[ordinary]}`,
    !ordinary &&
      newFailureCount &&
      `${plural(newFailureCount, 'new failure')}: ${first}${newFailureCount > 1 ? ' and more' : ''}`,
    known && `with ${plural(known, 'known failure')}`,
    missingCount && describeMissing(missingCount),
    blindSpotCount &&
      `warning: as before any work, ${blindSpots[0]}${blindSpotCount > 1 ? `, and ${blindSpotCount - 1} more` : ''}`,
  ];
  return parts.filter(Boolean).join('; ');
}

export type Scored = { passed: boolean; tests?: Pick<TestsSummary, 'known' | 'missingCount' | 'blindSpotCount'> };

/** What follows a count of the checks that pass; empty if these passed with nothing let through. */
export function knownFailuresNote(results: readonly Scored[]): string {
  const passing = results.filter(({ passed }) => passed);
  const known = passing.reduce((total, { tests }) => total + (tests?.known ?? 0), 0);
  const missing = passing.reduce((total, { tests }) => total + (tests?.missingCount ?? 0), 0);
  const hidesTests = passing.some(({ tests }) => tests?.blindSpotCount);
  const parts = [
    known && plural(known, 'known failure'),
    missing && describeMissing(missing),
    hidesTests && 'tests that an old failure keeps from running',
  ].filter(Boolean);
  return parts.length ? `, with ${parts.join(' and ')}` : '';
}

/** Whether the result holds for the check as the brief now words it. */
export function isJudgedAs(check: Check, { tests }: CheckResult): boolean {
  return Boolean(check.allowsKnownFailures) === Boolean(tests?.allowsKnownFailures);
}

export function checkScore(results: readonly { passed: boolean }[]): string {
  return `${results.filter((result) => result.passed).length}/${results.length}`;
}

/** A check's command for one line of text. Joined by spaces, the lines of a fenced one would read as another command. */
export function inline(command: string): string {
  return command.replaceAll('\n', ' ↵ ');
}
