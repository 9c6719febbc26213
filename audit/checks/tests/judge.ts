import type { Check, CheckResult, TestsSummary } from '../../../protocol/checks.ts';
import { oneLine, plural } from '../../../protocol/text.ts';
import { CARGO_STOPS, namesWhatItHides } from '../../test-output/names/reader.ts';
import type { TestRun } from '../../test-output/names/test-run.ts';
import { resultOf } from '../history.ts';
import type { ReadFile } from '../reach.ts';
import { cutOffTest, failingOnlyIn, type Missing, missingTests, NO_TESTS } from './compare.ts';
import { isBaselineRecord, loadRecord, saveRecord } from './records.ts';

export interface TestHistory {
  /** Keeps the names of the tests of each run. */
  folder: string;
  /** The results from before any work; null while these are being made. */
  baseline: readonly CheckResult[] | null;
}

export interface Judging {
  check: Check;
  /** As an ordinary check. */
  result: CheckResult;
  now: TestRun | undefined;
  last: CheckResult | undefined;
  history: TestHistory;
  read: ReadFile;
}

const MOST_NAMES = 10;
/** From here on an exit code is that of `timeout`, of the shell or of a signal. */
const FIRST_FOREIGN_EXIT = 124;

/** Adds what became of the tests to a check's result, and gives a `no-new-failures:` its verdict. */
export async function judgeTests(judging: Judging): Promise<CheckResult> {
  const { check, result, now, last, history } = judging;
  const { folder, baseline } = history;
  if (!now && !check.allowsKnownFailures) return result;
  const first = baseline && resultOf(baseline, check.command);
  const hasBaseline = isBaselineRecord(first?.tests?.record);
  const before = baseline ? (hasBaseline ? loadRecord(folder, first?.tests?.record) : undefined) : now;
  const run = now ?? NO_TESTS;
  const newFailures = failingOnlyIn(run, before ?? NO_TESTS);
  const tests: TestsSummary = {
    ran: run.ran,
    failed: run.failedCount,
    newFailures: few(newFailures),
    ...(newFailures.length > 0 && { newFailureCount: newFailures.length }),
    ...(now && { ...sinceLastRun(now, last, folder), record: saveRecord(folder, now, !baseline) }),
  };
  if (!check.allowsKnownFailures) return { ...result, tests };

  tests.allowsKnownFailures = true;
  if (!before) {
    const wasUnreadable = !baseline || (first && !first.tests?.record);
    tests.ordinary = hasBaseline
      ? 'baseline-lost'
      : !wasUnreadable
        ? 'no-baseline'
        : now
          ? 'unreadable-before'
          : 'unreadable';
    const hasLostAll = hasBaseline && Boolean(first?.tests?.ran) && run.ran === 0;
    if (hasLostAll) tests.objection = ALL_LOST;
    return { ...result, passed: result.passed && !hasLostAll && run.failedCount === 0, tests };
  }
  // A run that broke off has lost no test; it fails for that.
  const missing = now || result.exitCode === 0 ? missingTests(before, run) : undefined;
  if (missing?.count) Object.assign(tests, { missing: few(missing.names), missingCount: missing.count });
  // What hid some tests before any work, and hides no more of them now, is an old failure like any other.
  const isOld = (doubt: string) =>
    run.ran > 0 &&
    (doubt === CARGO_STOPS || (!missing?.count && namesWhatItHides(doubt) && before.doubts.includes(doubt)));
  const found = newFailures.length ? undefined : await objectionTo(judging, before, missing, isOld);
  const objection = found && !isOld(found) ? found : undefined;
  const blindSpots = [...new Set([...run.doubts, ...(found ? [found] : [])])].filter(isOld);
  if (blindSpots.length > 0) Object.assign(tests, { blindSpots: few(blindSpots), blindSpotCount: blindSpots.length });
  if (objection) tests.objection = oneLine(objection, 300);
  const known = Math.min(
    run.failedCount - newFailures.length,
    before.failed.length + before.alsoFailed.length,
    before.failedCount,
  );
  if (known > 0) tests.known = known;
  const passed = newFailures.length === 0 && !objection && (result.passed || run.failedCount + blindSpots.length > 0);
  return { ...result, passed, tests };
}

const ALL_LOST = 'none of the tests that ran before any work ran now';

/** Why a run without a new failure does not show that there is none. */
async function objectionTo(
  judging: Judging,
  before: TestRun,
  missing: Missing | undefined,
  isOld: (doubt: string) => boolean,
): Promise<string | undefined> {
  const { check, result, now, read } = judging;
  const { exitCode, timedOut } = result;
  if (exitCode === null) return timedOut ? 'it ran out of time' : 'it was killed';
  if (!now) return missing?.isAll ? ALL_LOST : exitCode ? 'it ended without a report of its tests' : undefined;
  const doubt = now.doubts.find((each) => !isOld(each));
  if (doubt) return doubt;
  if (missing?.isAll) return ALL_LOST;
  if (now.failedCount + now.doubts.length === 0)
    return exitCode === 0 ? undefined : `it ended with exit ${exitCode}, though no test failed`;
  if (now.failedCount > before.failedCount) {
    return `${plural(now.failedCount, 'test fails', 'tests fail')}, and only ${before.failedCount} did before any work`;
  }
  // Mocha exits with the number of its failures.
  if (exitCode >= FIRST_FOREIGN_EXIT && exitCode !== Math.min(now.failedCount, 255)) {
    return `exit ${exitCode} is not that of a test runner`;
  }
  if (exitCode !== 0 && now.reports < before.reports) return 'a runner that gave its totals before any work gave none';
  const cutOff = missing && now.skipped <= before.skipped && (await cutOffTest(missing, now, read));
  if (cutOff) return `the test "${cutOff}" is still in its file and did not run, so that file may have crashed`;
  const { commandDoubt } = await import('./command-doubts.ts');
  return commandDoubt(check.command, read, exitCode);
}

function sinceLastRun(now: TestRun, last: CheckResult | undefined, folder: string): Partial<TestsSummary> {
  const earlier =
    loadRecord(folder, last?.tests?.record) ?? (last?.passed && !last.tests?.failed ? NO_TESTS : undefined);
  if (!earlier) return {};
  const failing = failingOnlyIn(now, earlier);
  // In a run that broke off, a test that is not named may never have run.
  const passing = now.doubts.length ? [] : failingOnlyIn(earlier, now);
  if (failing.length + passing.length === 0) return {};
  const mayBeGone = passing.length > 0 && (now.isByPackage || missingTests(earlier, now).count > 0);
  return {
    sinceLastRun: {
      failing: few(failing),
      failingCount: failing.length,
      passing: few(passing),
      passingCount: passing.length,
      ...(mayBeGone && { mayBeGone }),
    },
  };
}

function few(names: readonly string[]): string[] {
  return names.slice(0, MOST_NAMES).map((name) => oneLine(name, 200));
}
