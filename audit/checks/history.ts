import type { CheckResult } from '../../protocol/checks.ts';

export interface CheckHistory {
  /** Before the first step. */
  baseline: readonly CheckResult[];
  /** Before this step; empty when that is unknown, as after a rewind. */
  previous: readonly CheckResult[];
  /** Files that changed after `previous` was run and before this step began. */
  editedBetween?: readonly string[];
  results: readonly CheckResult[];
  knownFlaky: readonly string[];
}

/** The checks that passed before this step and now fail, the flaky ones aside. */
export function brokenChecks(history: CheckHistory): CheckResult[] {
  return distinct(history.results).filter(
    ({ command, passed }) =>
      !passed && resultOf(history.previous, command)?.passed && !history.knownFlaky.includes(command),
  );
}

export function resultOf(results: readonly CheckResult[], command: string): CheckResult | undefined {
  return results.find((result) => result.command === command);
}

export function distinct(results: readonly CheckResult[]): CheckResult[] {
  return [...new Map(results.map((result) => [result.command, result])).values()];
}
