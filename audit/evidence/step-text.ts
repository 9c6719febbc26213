import { type Check, inline } from '../../protocol/checks.ts';
import { bytes, linesWithin, quoted, quotedList } from '../../protocol/quote.ts';
import { fenced } from '../../protocol/text.ts';
import { type CheckHistory, resultOf } from '../checks/history.ts';
import type { Diff, DiffPart } from '../diff/file.ts';
import { byWeight, eachKindFirst, type Finding } from '../findings/finding.ts';
import { checkReport } from './check-report.ts';
import { diffSummary, fileList, hasHunks, wholeDiffs } from './diff-text.ts';

export interface StepChecks extends CheckHistory {
  checks: readonly Check[];
  /** The folder with each check's whole output. */
  outputDir?: string;
}

/** Describes a step's changes within `room` bytes. */
export type ChangesText = (room: number) => string;

const BYTES = { total: 32_000, diff: 12_000, flags: 6000, remarks: 3000, checks: 9000, files: 4000 };

/** A step's evidence as Markdown. The changes get the room that the findings and the checks leave. */
export function stepText(findings: readonly Finding[], checks: StepChecks, changes: ChangesText): string {
  const { flags, remarks } = byWeight(findings);
  const bullet = ({ text }: Finding) => `- ${text}`;
  const sections = [
    flags.length
      ? `### Flags\n\n${linesWithin(eachKindFirst(flags).map(bullet), BYTES.flags)}`
      : 'loopd raised no flag.',
    ...(remarks.length ? [`### Also\n\n${linesWithin(remarks.map(bullet), BYTES.remarks)}`] : []),
    `### Checks\n\n${checksText(checks)}`,
    '### Changes\n\n',
  ].join('\n\n');
  return `${sections}${changes(BYTES.total - bytes(sections) - 1)}\n`;
}

function checksText(input: StepChecks): string {
  if (input.checks.length + input.results.length === 0) return 'The brief has no check, so loopd ran none.';
  const later = input.checks.filter((check) => check.final && !resultOf(input.results, check.command));
  const failed = input.results.some((result) => !result.passed || result.flaky);
  const commands = later.map((check) => check.command);
  return [
    ...(input.results.length ? [checkReport(input, BYTES.checks)] : later.length ? [] : ['No check ran.']),
    ...(input.outputDir && failed ? [`The whole output is in ${quoted(input.outputDir, 1000)}.`] : []),
    ...(later.length ? [`Run only at completion: ${quotedList(commands.map(inline), 4)}.`] : []),
  ].join('\n\n');
}

export function diffText(diff: Diff, own: DiffPart[], diffPath: string, room: number): string {
  const where = `The whole diff is in ${quoted(diffPath, 1000)}.`;
  if (own.length === 0) return `No file changed, apart from what checks or research jobs wrote. ${where}`;
  const shown = wholeDiffs(diff, own, Math.min(BYTES.diff, room - BYTES.files - bytes(where) - 300));
  const isLeftOut = (part: DiffPart) => hasHunks(part) && !shown.has(part);
  const pointer = (part: DiffPart) =>
    isLeftOut(part) && part.status !== 'added' ? `, diff from line ${part.line}` : '';
  const leftOut = own.filter(isLeftOut).length;
  const advice = leftOut ? ` Only listed here: ${leftOut}. Open a new file itself, and read an edit in that diff.` : '';
  return [
    `${diffSummary(own)}. ${where}${advice}`,
    fileList(own, BYTES.files, pointer),
    ...(shown.size ? [fenced(own.map((part) => shown.get(part) ?? '').join(''), 'diff')] : []),
  ].join('\n\n');
}
