import { type CheckResult, describeNoTests, describeTests, inline, knownFailuresNote } from '../../protocol/checks.ts';
import { quoted } from '../../protocol/quote.ts';
import type { CheckHistory } from './history.ts';

export function quotedCommand(command: string): string {
  return quoted(inline(command));
}

export function someNames(names: readonly string[], count = names.length): string {
  const shown = names.map((name) => quoted(name, 200)).join(', ');
  return count > names.length ? `${shown} and ${count - names.length} more` : shown;
}

export function verdict(result: CheckResult): string {
  const tests = describeTests(result.tests);
  if (!tests) return plainVerdict(result);
  return result.passed || result.tests?.ordinary ? `${plainVerdict(result)}, ${tests}` : `FAILS: ${tests}`;
}

function plainVerdict({ passed, timedOut, exitCode, noTests }: CheckResult): string {
  if (noTests) return `${passed ? 'passes, with a warning' : 'FAILS'}: ${describeNoTests(noTests)}`;
  if (passed) return 'passes';
  return timedOut
    ? 'FAILS: it ran out of time'
    : exitCode === null
      ? 'FAILS: it was killed'
      : `FAILS with exit ${exitCode}`;
}

/** When the previous results held. After an edit between the steps, nobody knows how this step found them. */
export function lastRun({ editedBetween }: CheckHistory): string {
  return editedBetween?.length ? 'when it last ran' : 'before this step';
}

export function atBaseline(first: CheckResult | undefined): string {
  return `before the first step: ${first ? (first.passed ? `passed${knownFailuresNote([first])}` : 'failed') : 'not run'}`;
}
