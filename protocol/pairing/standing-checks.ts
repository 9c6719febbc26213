import { checkNote } from '../checks.ts';
import type { CheckResult } from '../stored/values.ts';
import type { PairingState } from './state.ts';

/** `isEarlier`: a final check, which has not run since the work last changed. */
export type StandingCheck = CheckResult & { isEarlier?: boolean };

/** The latest result of every check. A step runs no final check, and must not make a failing one drop out of the count. */
export function standingChecks({ brief, results, fullResults }: PairingState): StandingCheck[] {
  const waiting = (brief?.checks ?? []).filter(
    ({ final, command }) => final && !results.some((result) => result.command === command),
  );
  return [
    ...results,
    ...waiting.flatMap(({ command }) => {
      const earlier = fullResults.find((result) => result.command === command);
      return earlier ? [{ ...earlier, isEarlier: true }] : [];
    }),
  ];
}

/** One check as it is shown. `passed` is null if it has not run on this tree; `note` follows its command. */
export function standingOf(checks: readonly StandingCheck[], command: string) {
  const result = checks.find((each) => each.command === command);
  const note = checkNote(result ?? {}) + (result?.isEarlier ? ' (at its last run)' : '');
  return { passed: result?.passed ?? null, note };
}

/** Passing, and in all. Null if none has run on this tree, as after a rewind. */
export function countChecks(state: PairingState): [number, number] | null {
  const checks = standingChecks(state);
  return checks.length ? [checks.filter(({ passed }) => passed).length, checks.length] : null;
}
