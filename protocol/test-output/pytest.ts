import { type Runner, reportOfCounts } from './runner.ts';

const SUMMARY =
  /^(?:=+ )?(no tests ran|\d+ [a-z ]+(?:, \d+ [a-z ]+)*) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$/;
const OUTCOME = /^no tests ran|\d (?:x?passed|x?failed|skipped|deselected|warnings?)\b/;
/** All that `-qq` prints. */
const PROGRESS = /^([.sxXFE]+) +\[ *\d+%\]$/;

export const pytest: Runner = {
  name: 'pytest',
  invocation: /\bpy\.?test\b/,
  // It exits 5 when it finds no test, and has no option of its own against that.
  toldToPass:
    /(?:\$(?:\?|\w+|\{\w+\})"?|exitstatus) ?(?:[=!]?=|-eq|-ne) ?["']?5\b|case .{0,40}\b5(?:\|0)?\)|suppress-no-test-exit-code|NO_TESTS_COLLECTED/s,
  settingsFiles: ['conftest.py', 'tests/conftest.py', 'pytest.ini', 'pyproject.toml', 'setup.cfg', 'tox.ini'],
  newReader: () => (line) => {
    if (/[^s]/.test(PROGRESS.exec(line)?.[1] ?? '')) return 'ran';
    const counts = SUMMARY.exec(line)?.[1];
    return counts && OUTCOME.test(counts) && !counts.includes('collected') ? reportOfCounts(counts) : undefined;
  },
};
