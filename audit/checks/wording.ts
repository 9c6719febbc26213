import { type CheckResult, describeNoTests, inline } from '../../protocol/checks.ts';
import { quoted } from '../../protocol/quote.ts';
import type { CheckHistory } from './history.ts';

export function quotedCommand(command: string): string {
  return quoted(inline(command));
}

export function verdict({ passed, timedOut, exitCode, noTests }: CheckResult): string {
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
  return `before the first step: ${first ? (first.passed ? 'passed' : 'failed') : 'not run'}`;
}
