import type { Checkpoints } from '../../git/checkpoints.ts';
import type { CheckResult } from '../../protocol/checks.ts';
import { errorMessage } from '../../protocol/errors.ts';
import { linesWithin, quoted } from '../../protocol/quote.ts';
import { isWithin } from '../../protocol/text.ts';
import { distinct, resultOf } from '../checks/history.ts';
import { quotedCommand } from '../checks/wording.ts';
import { withDiff } from '../diff/file.ts';
import { byWeight } from '../findings/finding.ts';
import { unignoredPackages } from '../findings/left-out-files.ts';
import { findTampering } from '../findings/tampering.ts';
import { diffSummary, fileList } from './diff-text.ts';
import { testCounts } from './test-counts.ts';

export interface FinalInput {
  checkpoints: Checkpoints | null;
  start: string | null;
  end: string | null;
  baseline: readonly CheckResult[];
  results: readonly CheckResult[];
  /** What checks and research jobs wrote. */
  generatedPaths?: readonly string[];
  /** Where the whole pairing's diff is written. */
  diffPath: string;
  /** The paths that the step's evidence lists already. */
  listed?: readonly string[];
}

const BYTES = { findings: 2500, files: 3000, checks: 1500 };

/** The whole pairing at a glance, so that a suite which went green by shrinking shows. It follows a step's evidence. */
export async function finalEvidence(input: FinalInput): Promise<string> {
  const counts = distinct(input.results).flatMap(({ command, output }) => {
    const [before, now] = [resultOf(input.baseline, command)?.output ?? '', output].map(testCounts);
    return before || now ? [`- ${quotedCommand(command)}: ${before || 'no count'} -> ${now || 'no count'}`] : [];
  });
  const tests = counts.length ? ['Tests counted before the first step -> now:', linesWithin(counts, BYTES.checks)] : [];
  return `${['### The whole pairing', await wholeDiff(input), ...tests].join('\n\n')}\n`;
}

async function wholeDiff(input: FinalInput): Promise<string> {
  const { checkpoints, start, end, baseline, results, diffPath, generatedPaths = [] } = input;
  if (!checkpoints || !start || !end) return 'There are no git checkpoints to compare, so there is no diff.';
  if (start === end) return 'No file differs from before the first step.';
  const commands = [...baseline, ...results].map((result) => result.command);
  const listed = new Set(input.listed);
  try {
    return await withDiff(checkpoints, [start, end], diffPath, async (diff) => {
      const added = diff.parts.filter(({ status }) => status === 'added').map(({ path }) => path);
      const tampering = await findTampering(checkpoints, [start, end], diff, commands);
      const { flags, remarks } = byWeight([...tampering, ...unignoredPackages(added)]);
      const lines = [...flags, ...remarks].map(({ text }) => `- ${text}`);
      const generated = generatedPaths.filter((entry) => diff.parts.some(({ path }) => isWithin(path, entry)));
      const others = diff.parts.filter(({ path }) => !listed.has(path));
      const besides = others.length > 0 && others.length < diff.parts.length ? ' Besides the files listed above:' : '';
      return [
        ...(lines.length ? [linesWithin(lines, BYTES.findings)] : []),
        `${diffSummary(diff.parts)} since before the first step. That diff is in ${quoted(diffPath, 1000)}.${besides}`,
        ...(others.length ? [fileList(others, BYTES.files)] : []),
        ...(generated.length ? [`Checks or research jobs wrote: ${quoted(generated.join(', '), 600)}`] : []),
      ].join('\n\n');
    });
  } catch (error) {
    return `The checkpoints cannot be compared (${quoted(errorMessage(error), 300)}), so there is no diff.`;
  }
}
