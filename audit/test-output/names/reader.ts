/** What a runner said of the tests in one run. Tests that share a name are listed once each. */
export interface NamedTests {
  /** How many passed or failed. */
  ran: number;
  failedCount: number;
  skipped: number;
  failed: string[];
  /** The tests that passed or failed, as far as the runner lists them. It may word them otherwise than in `failed`. */
  ranNames: string[];
  /** Why more may be wrong than `failed` says. */
  doubts: string[];
  /** The runner began and gave no totals. */
  isUnfinished?: boolean;
  /** It counts packages in place of the tests that passed. */
  isByPackage?: boolean;
}

export interface NameReader {
  /** Takes a line with its indent, but with no colour and no workspace prefix. */
  read(line: string): void;
  /** While this holds it also gets the lines that have no cue. */
  wantsEveryLine?(): boolean;
  end(): NamedTests[];
}

export function noTestsYet(): NamedTests {
  return { ran: 0, failedCount: 0, skipped: 0, failed: [], ranNames: [], doubts: [] };
}

export function unfinished(runner: string): NamedTests {
  return { ...noTestsYet(), isUnfinished: true, doubts: [`${runner} ended before it gave its totals`] };
}

const OUTSIDE_A_TEST = ' failed outside a test, which may hide the tests in it';

export function keptFromRunning(name: string): string {
  return name + OUTSIDE_A_TEST;
}

/** It is what cargo does unless it is told otherwise. */
export const CARGO_STOPS = stoppedEarly('cargo test', 'add --no-fail-fast');

/** Whether the doubt says which tests are out of sight, so that the same one in two runs is about the same tests. */
export function namesWhatItHides(doubt: string): boolean {
  return doubt.endsWith(OUTSIDE_A_TEST) && !['a file', 'a suite'].some((what) => doubt.endsWith(keptFromRunning(what)));
}

export function stoppedEarly(runner: string, wayOut: string): string {
  return `${runner} stops at a failure, so later tests may not have run: ${wayOut}`;
}

/** Adds up the counts of some kinds in a summary such as `2 failed, 1 skipped`. */
export function countOf(summary: string, ...kinds: string[]): number {
  const counts = [...summary.matchAll(/(?<!\d)(\d{1,9}) ([a-z]{1,20})/g)];
  return counts.reduce((total, [, count, kind = '']) => total + (kinds.includes(kind) ? Number(count) : 0), 0);
}

/** Jest and Vitest name a test once for each of its errors. */
export function oncePerTest(failed: string[], count: number): string[] {
  const distinct = [...new Set(failed)];
  return distinct.length === count ? distinct : failed;
}
