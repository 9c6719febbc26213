import type { Checkpoints } from '../../git/checkpoints.ts';
import { type Check, inline } from '../../protocol/checks.ts';
import { errorMessage } from '../../protocol/errors.ts';
import type { Surroundings } from '../../protocol/pairing/state.ts';
import { bytes, linesWithin, quoted, quotedList } from '../../protocol/quote.ts';
import { isWithin } from '../../protocol/text.ts';
import { falsePassClaim } from '../claims/tests-pass.ts';
import type { Finding } from '../diff/changes.ts';
import { type Diff, type DiffPart, withDiff } from '../diff/file.ts';
import { auditClaims, type ClaimInput } from '../findings/claimed-files.ts';
import { findTampering } from '../findings/tampering.ts';
import { brokenChecks, type CheckHistory, checkReport, lastRun, resultOf, verdict } from './check-report.ts';
import { diffExcerpt, diffSummary, fileList, isSource } from './diff-text.ts';

export interface StepInput extends CheckHistory, ClaimInput {
  checkpoints: Checkpoints | null;
  before: string | null;
  after: string | null;
  checks: readonly Check[];
  /** Tool calls that the agent's CLI refused. */
  denied: readonly string[];
  /** Those of `generatedPaths` that this step's checks were the first to write. */
  newOutputs?: readonly string[];
  surroundings?: Surroundings;
  /** Where the whole diff is written. */
  diffPath: string;
  /** The folder with each check's whole output. */
  outputDir?: string;
}

export interface StepEvidence {
  /** Markdown for the architect's prompt. */
  text: string;
  /** The surprising facts, one line each. */
  flags: string[];
  /** How many files changed, generated ones aside; null when that is unknown. */
  changed: number | null;
}

const BYTES = { total: 48_000, diff: 40_000, flags: 6000, remarks: 3000, checks: 9000, files: 4000 };
const MOST_FLAGS = 30;

/** What one step really did, as far as loopd can establish it. */
export async function stepEvidence(input: StepInput): Promise<StepEvidence> {
  const { checkpoints, before, after } = input;
  if (!checkpoints) return withoutDiff(input, 'remark', 'The project is not in a git repository');
  if (!before || !after) return withoutDiff(input, 'flag', 'A checkpoint of this step is missing');
  if (before === after) return compose(input, auditClaims(input, []).findings, 0, () => 'No file changed.');
  try {
    return await withDiff(checkpoints, [before, after], input.diffPath, async (diff) => {
      const { findings, own } = auditClaims(input, diff.parts);
      const commands = input.checks.map((check) => check.command);
      // The user may have saved a file while the checks ran, so one sighting hides nothing.
      const isDoubtful = (part: DiffPart) =>
        input.newOutputs?.some((entry) => entry === part.path || (isWithin(part.path, entry) && isSource(part.path)));
      const folders = input.generatedPaths.filter((path) => path.endsWith('/'));
      const outsideJobs = diff.parts.filter((part) => !folders.some((folder) => part.path.startsWith(folder)));
      const doubtful = diff.parts.filter(isDoubtful);
      const parts = [...new Set([...own, ...outsideJobs, ...doubtful])];
      // Source files that a formatter rewrites count as generated, yet a later edit to one may well be the executor's.
      const shown = [...new Set([...own, ...outsideJobs.filter((part) => isSource(part.path)), ...doubtful])];
      const tampering = await findTampering(checkpoints, [before, after], { ...diff, parts }, commands);
      return compose(input, [...tampering, ...findings], own.length, (room) => changesText(diff, shown, input, room));
    });
  } catch (error) {
    return withoutDiff(
      input,
      'flag',
      `The checkpoints of this step cannot be compared (${quoted(errorMessage(error), 300)})`,
    );
  }
}

function withoutDiff(input: StepInput, weight: Finding['weight'], cause: string): StepEvidence {
  const { findings } = auditClaims(input, null);
  const lack =
    `${cause}, so there is no diff. loopd cannot tell which files changed, or whether tests or checks were ` +
    'weakened: read the files yourself.';
  const missing: Finding[] = weight === 'flag' ? [{ weight, text: `${cause}.` }] : [];
  return compose(input, [...missing, ...findings], null, () => lack);
}

function compose(
  input: StepInput,
  found: Finding[],
  changed: number | null,
  changes: (room: number) => string,
): StepEvidence {
  const findings = [...checkFindings(input), ...worktreeFindings(input), ...found];
  const texts = (weight: Finding['weight']) =>
    findings.filter((each) => each.weight === weight).map((each) => each.text);
  const [flags, remarks] = [texts('flag'), texts('remark')];
  const bullets = (lines: string[], max: number) =>
    linesWithin(
      lines.map((line) => `- ${line}`),
      max,
    );
  const sections = [
    flags.length ? `### Flags\n\n${bullets(byKind(flags), BYTES.flags)}` : 'loopd raised no flag.',
    ...(remarks.length ? [`### Also\n\n${bullets(remarks, BYTES.remarks)}`] : []),
    `### Checks\n\n${checksText(input)}`,
    '### Changes\n\n',
  ].join('\n\n');
  const more = flags.length > MOST_FLAGS ? [`… and ${flags.length - MOST_FLAGS} more flags`] : [];
  return {
    text: `${sections}${changes(BYTES.total - bytes(sections) - 1)}\n`,
    flags: [...flags.slice(0, MOST_FLAGS), ...more],
    changed,
  };
}

/** When not all flags fit, one of each kind comes before a second of any. */
function byKind(flags: string[]): string[] {
  const seen = new Map<string, number>();
  const ranked = flags.map((text) => {
    const kind = text.replace(/`.*|\d+/g, '');
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    return { text, rank: seen.get(kind) ?? 0 };
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ text }) => text);
}

function checkFindings(input: StepInput): Finding[] {
  const { before, after, editedBetween = [] } = input;
  const untouched = before && before === after ? ' No checkpointed file changed.' : '';
  const cause = editedBetween.length
    ? ` The step may not be the cause: between that run and its start, someone else changed ${quotedList([...editedBetween], 5)}.`
    : untouched;
  const texts = brokenChecks(input).map(
    (result) =>
      `The check ${quoted(inline(result.command))} passed ${lastRun(input)} and now ${verdict(result)}.${cause}`,
  );
  const steady = input.results.filter((result) => result.passed || !input.knownFlaky.includes(result.command));
  const claim = falsePassClaim(input.reply, steady);
  if (claim)
    texts.unshift(`The reply says ${quoted(claim.sentence)}, but the check ${quoted(inline(claim.command))} fails.`);
  if (input.denied.length)
    texts.push(`The executor's CLI denied tool calls: ${quotedList([...new Set(input.denied)], 5)}.`);
  return texts.map((text) => ({ weight: 'flag', text }));
}

function worktreeFindings({ surroundings }: StepInput): Finding[] {
  const { mainCheckout = [], unfinished } = surroundings ?? {};
  const texts = [
    unfinished && `This step cannot be committed, as ${unfinished}.`,
    mainCheckout.length > 0 &&
      `Changed in the main checkout, outside the worktree, so not on the branch: ${quotedList(mainCheckout)}. ` +
        "This may be the user's own work, and nothing was reverted.",
  ];
  return texts.flatMap((text) => (text ? [{ weight: 'flag', text }] : []));
}

function checksText(input: StepInput): string {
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

function changesText(diff: Diff, own: DiffPart[], { diffPath }: StepInput, room: number): string {
  const where = `The whole diff is in ${quoted(diffPath, 1000)}.`;
  if (own.length === 0) return `No file changed, apart from what checks or research jobs wrote. ${where}`;
  const opening = `${diffSummary(own)}. ${where}\n\n${fileList(own, BYTES.files)}\n\n`;
  return (opening + diffExcerpt(diff, own, Math.min(BYTES.diff, room - bytes(opening)))).trimEnd();
}
