import { keptFromRunning, type NameReader, noTestsYet, unfinished } from './reader.ts';

const RESULT = /^ *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/;
const PACKAGE = /^(ok|FAIL) *\t(\S+)\s(.*)/;
const JSON_EVENT = /^\{"(?:Time|Action|ImportPath)":/;

interface Package {
  results: { verdict: string; name: string }[];
  /** A test program that reaches its end says PASS or FAIL on a line of its own. */
  hasEnded: boolean;
  isVerbose: boolean;
}

export function goNames(): NameReader {
  const tests = noTestsYet();
  /** Only -json mixes the lines of packages, and it says whose each is. */
  const open = new Map<string, Package>();
  let hasReported = false;

  function finish(name: string, hasFailed: boolean, note: string, { results, hasEnded, isVerbose }: Package): void {
    hasReported = true;
    const failed = results.filter(({ verdict }) => verdict === 'FAIL');
    if (hasFailed && (!hasEnded || failed.length === 0)) tests.doubts.push(keptFromRunning(name));
    for (const test of failed) tests.failed.push(`${name} > ${test.name}`);
    for (const test of isVerbose ? results : []) {
      if (test.verdict === 'SKIP') tests.skipped++;
      else tests.ranNames.push(`${name} > ${test.name}`);
    }
    if (isVerbose || note.includes('[no tests to run]') || note.endsWith(' failed]')) return;
    tests.isByPackage = true;
    tests.ranNames.push(name);
  }

  function readLine(line: string, key: string): void {
    const [, verdict, name = ''] = RESULT.exec(line) ?? [];
    const [, outcome, path = '', note = ''] = PACKAGE.exec(line) ?? [];
    const isStart = line.startsWith('=== RUN ');
    if (!verdict && !outcome && !isStart && line !== 'FAIL') return;
    const current = open.get(key) ?? { results: [], hasEnded: false, isVerbose: false };
    open.set(key, current);
    current.isVerbose ||= isStart;
    current.hasEnded = line === 'FAIL' || (current.hasEnded && Boolean(outcome));
    if (verdict) current.results.push({ verdict, name });
    if (!outcome) return;
    finish(path, outcome === 'FAIL', note, current);
    open.delete(key);
  }

  return {
    read(line) {
      if (!JSON_EVENT.test(line)) return readLine(line, '');
      try {
        const { Output, Package } = JSON.parse(line);
        if (typeof Output === 'string') readLine(Output.trimEnd(), String(Package));
      } catch {
        // A line that was cut for its length holds what a test printed.
      }
    },
    end: () => [
      ...(hasReported ? [{ ...tests, ran: tests.ranNames.length, failedCount: tests.failed.length }] : []),
      ...([...open.values()].some(({ results }) => results.length) ? [unfinished('go test')] : []),
    ],
  };
}
