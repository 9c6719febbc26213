import { describeMissing } from '../../protocol/checks.ts';
import { type CheckHistory, distinct } from '../checks/history.ts';
import { quotedCommand, someNames } from '../checks/wording.ts';
import { type Finding, flag } from './finding.ts';

/** The tests of a `no-new-failures:` that no longer run. The flag stands for as long as they do not. */
export function missingTests({ results }: CheckHistory): Finding[] {
  return distinct(results).flatMap(({ command, tests }) => {
    if (!tests?.missingCount) return [];
    const names = tests.missing?.length
      ? `: ${someNames(tests.missing, tests.missingCount)}`
      : ', by the counts of its runner, which does not name the tests that pass';
    const text = `The check ${quotedCommand(command)} has ${describeMissing(tests.missingCount)}`;
    return [flag('missing-tests', `${text} since before the first step${names}.`)];
  });
}
