import { type Runner, reportOfCounts } from './runner.ts';

const SUMMARY =
  /^(?:=+ )?(no tests ran|\d+ [a-z ]+(?:, \d+ [a-z ]+)*) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$/;
/** Other tools end on such counts too, as in `12 converted, 1 skipped in 0.3s`, so these must be pytest's very words. */
const NOTHING_RAN =
  /^(?:=+ )?(?:no tests ran|(?:[1-9]\d* (?:skipped|deselected|warnings?|errors?)(?:, )?)+) in \d+\.\d\d(?!\d)/;
/** All that `-qq` prints. */
const PROGRESS = /^([.sxXFE]+) +\[ *\d+%\]$/;

export const pytest: Runner = {
  name: 'pytest',
  invocation: /\bpy\.?test\b/,
  buildOnly: /--(?:setup-plan|setup-only|fixtures)\b/,
  // It exits 5 when it finds no test, and has no option of its own against that.
  toldToPass:
    /(?:\$(?:\?|\w+|\{\w+\})"?|exitstatus) ?(?:[=!]?=|-eq|-ne) ?["']?5\b|case .{0,40}\b5(?:\|0)?\)|suppress-no-test-exit-code|NO_TESTS_COLLECTED/s,
  settingsFiles: ['conftest.py', 'tests/conftest.py', 'pytest.ini', 'pyproject.toml', 'setup.cfg', 'tox.ini'],
  newReader: () => (line) => {
    const marks = PROGRESS.exec(line)?.[1];
    if (marks) return /[^s]/.test(marks) ? 'ran' : 'none';
    const counts = SUMMARY.exec(line)?.[1];
    if (!counts) return undefined;
    return reportOfCounts(counts) === 'ran' ? 'ran' : NOTHING_RAN.test(line) ? 'none' : undefined;
  },
};
