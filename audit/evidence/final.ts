import { join } from 'node:path';
import type { Checkpoints } from '../../git/checkpoints.ts';
import { withScratch } from '../../git/shadow.ts';
import type { CheckResult } from '../../protocol/checks.ts';
import { errorMessage } from '../../protocol/errors.ts';
import { bytes, linesWithin, quoted } from '../../protocol/quote.ts';
import { isWithin } from '../../protocol/text.ts';
import { distinct, resultOf } from '../checks/history.ts';
import { atBaseline, quotedCommand, verdict } from '../checks/wording.ts';
import { withDiff } from '../diff/file.ts';
import { byWeight } from '../findings/finding.ts';
import { findTampering } from '../findings/tampering.ts';
import { outputBlocks } from './check-report.ts';
import { diffSummary, fileList } from './diff-text.ts';

export interface FinalInput {
  checkpoints: Checkpoints | null;
  start: string | null;
  end: string | null;
  baseline: readonly CheckResult[];
  results: readonly CheckResult[];
  /** What checks and research jobs wrote. */
  generatedPaths?: readonly string[];
}

const BYTES = { total: 12_000, findings: 2500, files: 3000, checks: 1500 };

/** The whole pairing at a glance, so that a suite which went green by shrinking shows. */
export async function finalEvidence(input: FinalInput): Promise<string> {
  const results = distinct(input.results);
  const first = (command: string) => resultOf(input.baseline, command);
  const lines = results.map(
    (result) => `- ${quotedCommand(result.command)} ${verdict(result)} (${atBaseline(first(result.command))})`,
  );
  const opening = [
    '### The whole pairing',
    await wholeDiff(input),
    '### The checks before and after',
    results.length ? linesWithin(lines, BYTES.checks) : 'No check ran.',
  ].join('\n\n');
  const outputs = results.flatMap(({ command, output }) => [
    { title: `${quotedCommand(command)} before the first step:`, output: first(command)?.output ?? '' },
    { title: `${quotedCommand(command)} now:`, output },
  ]);
  return `${[opening, ...outputBlocks(outputs, BYTES.total - bytes(opening) - 1)].join('\n\n')}\n`;
}

async function wholeDiff(input: FinalInput): Promise<string> {
  const { checkpoints, start, end, baseline, results, generatedPaths = [] } = input;
  if (!checkpoints || !start || !end) return 'There are no git checkpoints to compare, so there is no diff.';
  if (start === end) return 'No file differs from before the first step.';
  const commands = [...baseline, ...results].map((result) => result.command);
  try {
    return await withScratch((scratch) =>
      withDiff(checkpoints, [start, end], join(scratch, 'diff'), async (diff) => {
        const { flags, remarks } = byWeight(await findTampering(checkpoints, [start, end], diff, commands));
        const lines = [...flags, ...remarks].map(({ text }) => `- ${text}`);
        const generated = generatedPaths.filter((entry) => diff.parts.some(({ path }) => isWithin(path, entry)));
        return [
          ...(lines.length ? [linesWithin(lines, BYTES.findings)] : []),
          `${diffSummary(diff.parts)}. To see it all: \`git diff ${start.slice(0, 12)} ${end.slice(0, 12)}\``,
          fileList(diff.parts, BYTES.files),
          ...(generated.length ? [`Checks or research jobs wrote: ${quoted(generated.join(', '), 600)}`] : []),
        ].join('\n\n');
      }),
    );
  } catch (error) {
    return `The checkpoints cannot be compared (${quoted(errorMessage(error), 300)}), so there is no diff.`;
  }
}
