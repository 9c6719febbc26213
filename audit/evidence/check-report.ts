import { type CheckResult, checkScore, describeNoTests, inline } from '../../protocol/checks.ts';
import { bytes, fairShares, fenceable, lastBytes, linesWithin, quoted } from '../../protocol/quote.ts';
import { fenced, printable } from '../../protocol/text.ts';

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

/** Each check beside its earlier results, then the end of what the failing ones printed. */
export function checkReport(history: CheckHistory, budget: number): string {
  const broken = brokenChecks(history).map((result) => result.command);
  const rank = (result: CheckResult) =>
    broken.includes(result.command) ? 0 : !result.passed ? 1 : result.noTests ? 2 : 3;
  const results = distinct(history.results).sort((a, b) => rank(a) - rank(b));
  const lines = results.map((result) => {
    const [first, last] = [resultOf(history.baseline, result.command), resultOf(history.previous, result.command)];
    const notes = [
      result.flaky && 'flaky: it failed, then passed when run once more',
      result.skipped && 'not run again, since the tree is unchanged',
      !result.passed && history.knownFlaky.includes(result.command) && 'it has been flaky before',
      !result.passed && last && (last.passed ? `it passed ${lastRun(history)}` : 'it already failed before this step'),
      `before the first step: ${first ? (first.passed ? 'passed' : 'failed') : 'not run'}`,
    ];
    return `- ${quoted(inline(result.command))} ${verdict(result)} (${notes.filter(Boolean).join('; ')})`;
  });
  const list = `${checkScore(history.results)} pass.\n\n${linesWithin(lines, budget / 2)}`;
  const outputs = results
    .filter((result) => !result.passed)
    .map((result) => ({ title: `The end of the output of ${quoted(inline(result.command))}:`, output: result.output }));
  return [list, ...outputBlocks(outputs, budget - bytes(list))].join('\n\n');
}

/** When the previous results held. After an edit between the steps, nobody knows how this step found them. */
export function lastRun({ editedBetween }: CheckHistory): string {
  return editedBetween?.length ? 'when it last ran' : 'before this step';
}

/** Titled outputs, each cut at its start so that all fit into `budget` bytes. */
export function outputBlocks(outputs: { title: string; output: string }[], budget: number): string[] {
  const shown = outputs.filter(({ output }) => output.trim() !== '').slice(0, Math.max(0, Math.floor(budget / 700)));
  const texts = shown.map(({ output }) => fenceable(printable(output)));
  const frames = shown.reduce((total, { title }) => total + bytes(title) + 40, 0);
  const shares = fairShares(texts.map(bytes), budget - frames);
  return shown.map(({ title }, at) => `${title}\n${fenced(lastBytes(texts[at] ?? '', shares[at] ?? 0))}`);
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

export function resultOf(results: readonly CheckResult[], command: string): CheckResult | undefined {
  return results.find((result) => result.command === command);
}

export function distinct(results: readonly CheckResult[]): CheckResult[] {
  return [...new Map(results.map((result) => [result.command, result])).values()];
}
