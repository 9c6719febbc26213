import { CARGO_STOPS, countOf, type NameReader, noTestsYet, unfinished } from './reader.ts';

const TARGET = /^ +(?:Running (?:unittests )?(\S+) \(([^()]+)\)|(Doc-tests \S+))$/;
const LISTED = /^test (\S.*) \.\.\.(?: |$)/;
const TOTALS = /^test result: (?:ok|FAILED)\. /;
const FAILED_TARGET = /^error: (?:doc)?test failed, to rerun pass [`'](.*)/;

export function cargoNames(): NameReader {
  const tests = noTestsYet();
  let target = '';
  let failures: string[] | undefined;
  /** The failures of the latest target, until cargo has named it. */
  let unclaimed: string[] = [];
  let [hasReported, isRunning, stoppedAtFailure] = [false, false, false];

  function claim(name: string): void {
    for (const test of unclaimed) tests.failed.push(name ? `${name} > ${test}` : test);
    unclaimed = [];
  }

  return {
    wantsEveryLine: () => failures !== undefined,
    read(line) {
      const [, file, program = '', docs] = TARGET.exec(line) ?? [];
      if (file || docs) {
        claim(target);
        target = docs ?? `${program.slice(program.lastIndexOf('/') + 1, program.lastIndexOf('-'))} ${file}`;
      }
      const failedTarget = FAILED_TARGET.exec(line)?.[1];
      if (failedTarget) {
        if (unclaimed.length === 0) tests.doubts.push(`${target || 'a test program'} crashed`);
        claim(target || failedTarget.slice(0, -1));
        [stoppedAtFailure, isRunning] = [true, false];
      } else if (/^error: \d+ targets? failed/.test(line)) stoppedAtFailure = false;
      else if (/^error: could not compile/.test(line)) tests.doubts.push('a crate does not compile');
      else if (/^running \d+ tests?$/.test(line)) {
        if (isRunning) tests.doubts.push('a test program crashed');
        isRunning = true;
      } else if (line === 'failures:') failures = [];
      else if (TOTALS.test(line)) {
        claim(target);
        tests.ran += countOf(line, 'passed', 'failed');
        tests.failedCount += countOf(line, 'failed');
        tests.skipped += countOf(line, 'ignored');
        unclaimed = failures ?? [];
        [failures, hasReported, isRunning] = [undefined, true, false];
      } else if (failures && line.startsWith('    ')) failures.push(stableName(line.trim()));
      // The first `failures:` is followed by what the tests printed, and only the second by their names.
      else if (failures && line.startsWith('---- ')) failures = undefined;
      else if (isRunning && !line.includes(' ... ignored')) {
        const name = LISTED.exec(line)?.[1];
        if (name) tests.ranNames.push(`${target} > ${stableName(name)}`);
      }
    },
    end() {
      claim(target);
      if (stoppedAtFailure) tests.doubts.push(CARGO_STOPS);
      return [...(hasReported ? [tests] : []), ...(isRunning ? [unfinished('cargo test')] : [])];
    },
  };
}

function stableName(name: string): string {
  return name.replace(/ - (?:should panic|compile fail|compile)$/, '').replace(/ \(line \d{1,9}\)$/, '');
}
