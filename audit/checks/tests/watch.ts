import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import { findReportFiles, readWritten } from '../../test-output/names/report-files.ts';
import { NameStream } from '../../test-output/names/stream.ts';
import { type TestRun, testRunOf } from '../../test-output/names/test-run.ts';
import { type ReadFile, reachOf } from '../reach.ts';

export interface TestWatch {
  printed: NameStream;
  /** Takes the copy of what went into the check's own pipes. */
  piped: NameStream;
  end(): Promise<TestRun | undefined>;
}

/** Called before a check starts, so that a report which is already there is never taken for its own. */
export async function watchTests(command: string, cwd: string, read: ReadFile, artifacts?: string): Promise<TestWatch> {
  const reach = await reachOf(command, read);
  const before = await findReportFiles(cwd, reach, artifacts);
  const [printed, piped] = [new NameStream(), new NameStream()];
  async function end(): Promise<TestRun | undefined> {
    const files = await readWritten(before, await findReportFiles(cwd, reach, artifacts));
    const roots = [resolve(cwd), await realpath(cwd).catch(() => cwd)];
    const [whole, shown] = [piped.end(), printed.end()];
    // The copy has what a `| tail` cut, and lacks what the runner wrote to stderr.
    const isInCopy = whole.xml !== '' || whole.runs.some(({ isUnfinished }) => !isUnfinished);
    if (!isInCopy) return testRunOf({ printed: shown, files, roots });
    const failures = ({ runs }: typeof whole) => runs.reduce((total, run) => total + run.failedCount, 0);
    const doubts = [...whole.doubts, ...shown.doubts];
    if (failures(shown) > failures(whole)) doubts.push('some failures were printed past the pipe: add 2>&1 before it');
    // Vitest gives its totals on stdout, and the names of its failures on stderr.
    const named = ({ runs }: typeof whole) => runs.reduce((total, run) => total + run.failed.length, 0);
    const isShownBetter = failures(shown) === failures(whole) && named(shown) > named(whole);
    return testRunOf({ printed: { ...(isShownBetter ? shown : whole), doubts }, files, roots });
  }
  return { printed, piped, end };
}
