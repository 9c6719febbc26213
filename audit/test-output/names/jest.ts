import {
  countOf,
  keptFromRunning,
  type NamedTests,
  type NameReader,
  noTestsYet,
  oncePerTest,
  stoppedEarly,
  unfinished,
} from './reader.ts';

/** With colours the word has a space on either side. Go's `FAIL` is followed by a tab. */
const FILE = /^(?:(PASS|FAIL) | (PASS|FAIL) {2})(\S.*)/;
const FILE_TIME = / \(\d[^()]{0,60}\)$/;
const LISTED = /^ {2,}[✓✕] (.*)/;
const TEST_TIME = / \(\d{1,9} m?s\)$/;
const NO_TEST = /^(?:Console$|Validation Warning|Deprecation Warning|Cannot log after tests are done)/;

export function jestNames(): NameReader {
  const finished: NamedTests[] = [];
  let tests = noTestsYet();
  let file: { name: string; hasFailed: boolean } | undefined;
  let [isRecap, hasFileTotals, hasTests] = [false, false, false];
  const failedFiles = new Set<string>();

  function finish(summary: string): void {
    const failedCount = countOf(summary, 'failed');
    finished.push({
      ...tests,
      ran: countOf(summary, 'failed', 'passed'),
      skipped: countOf(summary, 'skipped'),
      failedCount,
      failed: oncePerTest(tests.failed, failedCount),
    });
    [tests, file, isRecap, hasFileTotals, hasTests] = [noTestsYet(), undefined, false, false, false];
    failedFiles.clear();
  }

  return {
    read(line) {
      if (/^Test Suites: \d/.test(line)) {
        hasFileTotals = true;
        const [, ran, all] = /\b(\d{1,9}) of (\d{1,9}) total/.exec(line) ?? [];
        if (Number(ran) + countOf(line, 'skipped') < Number(all))
          tests.doubts.push(stoppedEarly('Jest', 'drop --bail'));
        if (countOf(line, 'failed') > failedFiles.size) tests.doubts.push(keptFromRunning('a file'));
      } else if (hasFileTotals && /^Tests: +\d/.test(line)) finish(line);
      else if (line === 'Summary of all failing tests') {
        // It repeats what came before, and is all that the summary reporter prints.
        [isRecap, tests.failed] = [true, []];
      }
      const [, plain, coloured, name] = FILE.exec(line) ?? [];
      if (name) {
        const path = name.replace(FILE_TIME, '').replace(/ {2,}/g, ' ').replace(/^\.\//, '');
        file = { name: path, hasFailed: (plain ?? coloured) === 'FAIL' };
      }
      if (!file) return;
      const listed = LISTED.exec(line)?.[1];
      if (listed && !isRecap) tests.ranNames.push(`${file.name} > ${listed.replace(TEST_TIME, '')}`);
      const title = line.startsWith('  ● ') ? line.slice(4) : '';
      if (!title || !file.hasFailed || NO_TEST.test(title)) return;
      hasTests = true;
      failedFiles.add(file.name);
      if (title === 'Test suite failed to run') tests.doubts.push(keptFromRunning(file.name));
      else tests.failed.push(`${file.name} > ${title.replaceAll(' › ', ' > ')}`);
    },
    end: () => [...finished, ...(hasTests ? [unfinished('Jest')] : [])],
  };
}
