import type { Runner } from './runner.ts';

const COUNT = /^(?:#|ℹ|<!--) (pass|fail) {1,2}(\d+)(?: -->)?$/;
const PASSED = /^(?:ok \d+ - |✔ )(.*)/;
const FILE_NAME = /^(?:\/.*|\S+)\.[cm]?[jt]sx?(?: \([\d.]+ms\))?$/;

/** `node --test`, with the TAP, spec or JUnit reporter. Other TAP producers end with the same counts. */
export const nodeTest: Runner = {
  name: 'node --test',
  invocation: /\b(?:node|tsx) .*--test\b/,
  nameFilter: /--test-(?:name-pattern|skip-pattern|only)\b/,
  newReader() {
    let [files, tests] = [0, 0];
    return (line) => {
      const name = PASSED.exec(line)?.[1];
      if (name && FILE_NAME.test(name)) files++;
      else if (name) tests++;
      const [, kind, count] = COUNT.exec(line) ?? [];
      if (kind !== 'pass') return Number(count) > 0 ? 'ran' : undefined;
      // A file in which no test ran counts as one test that passed.
      const onlyFiles = tests === 0 && files === Number(count);
      [files, tests] = [0, 0];
      return count === '0' ? 'none' : onlyFiles ? 'only-files' : 'ran';
    };
  },
};
