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

const SECTION = /^⎯+ (Failed Suites|Failed Tests|Unhandled Errors)\b/;
const FAILURE = /^ FAIL {2}(.*)/;
/** Only the verbose reporter lists every test, each with its file. */
const LISTED = /^ [✓×] (.*)/;
const TIME = / \d{1,9}ms(?: \((?:retry|repeat) x\d{1,9}\)| \d{1,9} MB heap used){0,3}$/;
const TOTALS = /^ +Tests {2}(\d.*|no tests)/;

export function vitestNames(): NameReader {
  const finished: NamedTests[] = [];
  let tests = noTestsYet();
  let section = '';
  let hasBegun = false;

  function checkAllRan(summary: string): void {
    const all = Number(/\((\d{1,9})\)$/.exec(summary)?.[1]);
    if (countOf(summary, 'failed', 'passed', 'skipped', 'todo', 'expected') < all) {
      tests.doubts.push(stoppedEarly('Vitest', 'drop --bail, or see whether a worker crashed'));
    }
  }

  return {
    read(line) {
      if (/^ RUN {2}v\d/.test(line)) {
        if (hasBegun) finished.push(unfinished('Vitest'));
        [tests, hasBegun] = [noTestsYet(), true];
      }
      if (line.startsWith('No test files found')) hasBegun = false;
      section = SECTION.exec(line)?.[1] ?? section;
      const failure = FAILURE.exec(line)?.[1];
      if (failure && section === 'Failed Tests') tests.failed.push(plainName(failure));
      if (failure && section === 'Failed Suites') {
        tests.doubts.push(keptFromRunning(plainName(failure.split(' [ ')[0] ?? '')));
      }
      const listed = LISTED.exec(line)?.[1];
      if (listed?.includes(' > ')) tests.ranNames.push(plainName(listed.replace(TIME, '')));
      if (/^ +Errors {2}\d/.test(line)) finished.at(-1)?.doubts.push('Vitest caught an error outside any test');
      if (/^ +Test Files {2}/.test(line)) checkAllRan(line);
      const summary = TOTALS.exec(line)?.[1];
      if (!summary) return;
      checkAllRan(summary);
      const failedCount = countOf(summary, 'failed');
      finished.push({
        ...tests,
        ran: countOf(summary, 'failed', 'passed', 'expected'),
        skipped: countOf(summary, 'skipped'),
        failedCount,
        failed: oncePerTest(tests.failed, failedCount),
      });
      [tests, section, hasBegun] = [noTestsYet(), '', false];
    },
    end: () => [...finished, ...(hasBegun ? [unfinished('Vitest')] : [])],
  };
}

/** A project's name stands between bars, or with colours between spaces. */
function plainName(name: string): string {
  return name.replace(/^\|([^|]+)\| /, '$1 ').replace(/^ (\S+) {2}/, '$1 ');
}
