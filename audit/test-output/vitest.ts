import { PASS_WITH_NO_TESTS } from './jest.ts';
import { type Runner, reportOfCounts } from './runner.ts';

export const vitest: Runner = {
  name: 'Vitest',
  invocation: /\bvitest\b/,
  toldToPass: PASS_WITH_NO_TESTS,
  settingsFiles: ['vitest', 'vite'].flatMap((name) => ['ts', 'mts', 'js', 'mjs'].map((end) => `${name}.config.${end}`)),
  newReader: () => (line) => {
    if (line === 'No test files found, exiting with code 0') return 'none-allowed';
    if (line.startsWith('No test files found, exiting with code')) return 'none';
    return /^Tests {2}(?:no tests|\d.* \(\d+\))$/.test(line) ? reportOfCounts(line) : undefined;
  },
};
