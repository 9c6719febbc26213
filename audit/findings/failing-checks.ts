import { quoted, quotedList } from '../../protocol/quote.ts';
import { brokenChecks, type CheckHistory } from '../checks/history.ts';
import { lastRun, quotedCommand, verdict } from '../checks/wording.ts';
import { falsePassClaim } from '../claims/tests-pass.ts';
import { type Finding, flag } from './finding.ts';
import { missingTests } from './missing-tests.ts';

/** A failing check that the reply says passes, the checks that newly fail, and the tests that no longer run. */
export function failingChecks(history: CheckHistory, reply: string, treeUnchanged: boolean): Finding[] {
  const { results, knownFlaky, editedBetween = [] } = history;
  const untouched = treeUnchanged ? ' No checkpointed file changed.' : '';
  const cause = editedBetween.length
    ? ` The step may not be the cause: between that run and its start, someone else changed ${quotedList(editedBetween, 5)}.`
    : untouched;
  const broken = brokenChecks(history).map((result) => {
    const check = `The check ${quotedCommand(result.command)}`;
    return flag('broken-check', `${check} passed ${lastRun(history)} and now ${verdict(result)}.${cause}`);
  });
  const steady = results.filter((result) => result.passed || !knownFlaky.includes(result.command));
  const claim = falsePassClaim(reply, steady);
  if (!claim) return [...broken, ...missingTests(history)];
  const text = `The reply says ${quoted(claim.sentence)}, but the check ${quotedCommand(claim.command)} fails.`;
  return [flag('false-pass-claim', text), ...broken, ...missingTests(history)];
}
