import type { Report, Runner } from './runner.ts';

const PACKAGE_PASSED = /^ok\s+\S+\s+(?:[\d.]+s|\(cached\))/;
/** With -cover, a package without test files gets only its coverage. */
const NO_TEST_FILES = /^\?\s+\S+\s+\[no test files\]$|^\S+\s+coverage: 0\.0% of statements$/;
const TEST_RAN = /^--- (?:PASS|FAIL): |^Benchmark\S*\s+\d+\s/;
const JSON_OUTPUT = /^\{"(?:Time|Action)":.*"Output":"/;

export const goTest: Runner = {
  name: 'go test',
  invocation: /\bgo test\b/,
  buildOnly: /-run[= ]["']?(?:\^\${1,2}|\$\^)["']?(?:\s|$)|\s-(?:c|list|count[= ]0|exec[= ]true)\b/,
  reportsPerPackage: true,
  newReader() {
    // The line of a package that passed does not always say that nothing ran in it; an earlier line then does.
    let sawNothingRun = false;
    return (raw): Report | undefined => {
      const line = JSON_OUTPUT.test(raw) ? outputOf(raw) : raw;
      if (TEST_RAN.test(line)) return 'ran';
      if (NO_TEST_FILES.test(line)) return 'none';
      if (line === 'testing: warning: no tests to run' || line.startsWith('--- SKIP: ')) sawNothingRun = true;
      if (!PACKAGE_PASSED.test(line)) return undefined;
      const isEmpty = sawNothingRun || line.includes('[no tests to run]');
      sawNothingRun = false;
      return isEmpty ? 'none' : 'ran';
    };
  },
};

/** An event of `go test -json` holds a line of the usual output. */
function outputOf(event: string): string {
  try {
    return String(JSON.parse(event).Output).trim();
  } catch {
    return '';
  }
}
