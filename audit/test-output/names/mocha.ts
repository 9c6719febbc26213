import { keptFromRunning, type NamedTests, type NameReader, noTestsYet } from './reader.ts';

const LISTED = /^ {2,}(?:[✔✓]|\d+\)) (.*)/;
const TIME = / \(\d{1,9}ms\)$/;
const TOTAL = /^ {2}(\d+) (passing|pending|failing)(?: \(\d+[a-z]+\))?$/;
const FAILURE = /^ {2}(\d+)\) (.*)/;
const OUTSIDE_A_TEST = /^(?:"(?:before|after) (?:all|each)" hook|Uncaught error outside test suite)/;
const DEEPEST = 30;

export function mochaNames(): NameReader {
  const finished: NamedTests[] = [];
  let listed: string[] = [];
  /** The run whose failures are being told, after its totals. */
  let tests: NamedTests | undefined;
  let told = 0;
  /** A failure's title has a line for each suite, and ends in a colon. */
  let title: string[] | undefined;

  function readTitle(part: string, parts: string[]): void {
    parts.push(part);
    title = parts.length < DEEPEST ? parts : undefined;
  }

  function endTitle(parts: string[]): void {
    const name = parts.join(' > ').replace(/:$/, '');
    if (OUTSIDE_A_TEST.test(parts.at(-1) ?? '')) tests?.doubts.push(keptFromRunning(name));
    tests?.failed.push(name);
    title = undefined;
  }

  return {
    wantsEveryLine: () => title !== undefined,
    read(line) {
      if (title) {
        // Each part of the title is indented further than the last, and further than the error that follows.
        if (line.search(/\S/) === 5 + 2 * title.length) return readTitle(line.trim(), title);
        endTitle(title);
      }
      const [, digits, kind] = TOTAL.exec(line) ?? [];
      const count = Number(digits);
      if (kind === 'passing') {
        [tests, told] = [{ ...noTestsYet(), ran: count, ranNames: listed }, 0];
        finished.push(tests);
        listed = [];
      } else if (tests && kind === 'pending') tests.skipped = count;
      else if (tests && kind === 'failing') [tests.ran, tests.failedCount] = [tests.ran + count, count];
      else if (tests && told < tests.failedCount) {
        const [, number, part = ''] = FAILURE.exec(line) ?? [];
        if (Number(number) !== told + 1) return;
        told++;
        readTitle(part, []);
      } else {
        const name = LISTED.exec(line)?.[1];
        if (name) listed.push(name.replace(TIME, ''));
      }
    },
    end: () => finished,
  };
}
