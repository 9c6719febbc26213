import { type Runner, reportOfCounts } from './runner.ts';

/** As a flag or a setting, which Vitest spells alike. */
export const PASS_WITH_NO_TESTS = /--pass-?with-?no-?tests(?![= ]false)|passWithNoTests["']?: ?true/i;

export const jest: Runner = {
  name: 'Jest',
  invocation: /\bjest\b/,
  toldToPass: PASS_WITH_NO_TESTS,
  settingsFiles: ['package.json', ...['js', 'cjs', 'mjs', 'ts', 'json'].map((ending) => `jest.config.${ending}`)],
  newReader: () => (line) => {
    if (line === 'No tests found, exiting with code 0') return 'none-allowed';
    if (/^No tests found(?:, exiting with code| related to files changed)/.test(line)) return 'none';
    return /^Tests: +(?:\d+ \w+, )*\d+ total$/.test(line) ? reportOfCounts(line) : undefined;
  },
};
