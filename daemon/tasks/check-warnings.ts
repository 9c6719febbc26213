import { baselineTrouble } from '../../audit/checks/trouble.ts';
import { type CheckResult, describeNoTests, inline } from '../../protocol/checks.ts';
import { configOf } from '../../protocol/pairing/state.ts';
import { oneLine } from '../../protocol/text.ts';
import type { Pairing } from '../pairing.ts';

/** Says what its exit code does not tell of a check, as soon as that check has ended. */
export function warnAboutCheck(pairing: Pairing, result: CheckResult, isBaseline: boolean): void {
  const { state } = pairing;
  if (result.noTests && !result.skipped) {
    const text = `the check \`${oneLine(inline(result.command), 120)}\` ${result.passed ? 'passes, but' : 'has not passed:'}`;
    pairing.dispatch({ type: 'remark', tag: 'warning', text: `${text} ${describeNoTests(result.noTests)}` });
  }
  const setting = { timeoutMs: configOf(state).limits.check_time, inWorktree: Boolean(state.worktree) };
  const text = isBaseline && baselineTrouble(result, setting);
  if (!text) return;
  // After a crash the baseline runs again, while the architect's mail from the first run is still waiting.
  const tell = !state.mail.some(({ body }) => body === text);
  pairing.dispatch({ type: 'remark', tag: 'warning', text, tell });
}
