import { errorMessage } from '../../protocol/errors.ts';
import { quoted } from '../../protocol/quote.ts';
import type { ServiceStatus, Surroundings } from '../../protocol/stored/pairing-records.ts';
import { isWithin } from '../../protocol/text.ts';
import { type DiffPart, withDiff } from '../diff/file.ts';
import { auditClaims, type ClaimInput } from '../findings/claimed-files.ts';
import { failingChecks } from '../findings/failing-checks.ts';
import { byWeight, type Finding, flag } from '../findings/finding.ts';
import { largeFilesWritten, unignoredPackages } from '../findings/left-out-files.ts';
import { outsideTheDiff, servicesDown } from '../findings/outside-the-diff.ts';
import { findTampering } from '../findings/tampering.ts';
import { isSource } from './diff-text.ts';
import { type ChangesText, diffText, type StepChecks, stepText } from './step-text.ts';

export interface StepInput extends StepChecks, ClaimInput {
  before: string | null;
  after: string | null;
  /** Tool calls that the agent's CLI refused. */
  denied: readonly string[];
  /** Those of `generatedPaths` that this step's checks were the first to write. */
  newOutputs?: readonly string[];
  surroundings?: Surroundings;
  services?: readonly ServiceStatus[];
  seq?: number;
  /** Files that git neither tracks nor ignores, and that may be older than the step. */
  untracked?: readonly string[];
  /** Where the whole diff is written. */
  diffPath: string;
}

export interface StepEvidence {
  /** Markdown for the architect's prompt. */
  text: string;
  findings: Finding[];
  /** The texts of the first flags, for the journal. */
  flags: string[];
  /** How many files changed, generated ones aside; null when that is unknown. */
  changed: number | null;
  /** The paths that `text` lists. */
  listed?: string[];
}

const MOST_FLAGS = 30;

/** What one step really did, as far as loopd can establish it. */
export async function stepEvidence(input: StepInput): Promise<StepEvidence> {
  const { checkpoints, before, after } = input;
  if (!checkpoints) return withoutDiff(input, 'The project is not in a git repository', { surprising: false });
  if (!before || !after) return withoutDiff(input, 'A checkpoint of this step is missing', { surprising: true });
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
      const changes = (room: number) => diffText(diff, shown, input.diffPath, room);
      const listed = shown.map(({ path }) => path);
      const added = diff.parts.filter(({ status }) => status === 'added').map(({ path }) => path);
      const untracked = [...(input.untracked ?? []), ...added];
      return { ...compose({ ...input, untracked }, [...tampering, ...findings], own.length, changes), listed };
    });
  } catch (error) {
    const cause = `The checkpoints of this step cannot be compared (${quoted(errorMessage(error), 300)})`;
    return withoutDiff(input, cause, { surprising: true });
  }
}

function withoutDiff(input: StepInput, cause: string, { surprising }: { surprising: boolean }): StepEvidence {
  const lack =
    `${cause}, so there is no diff. loopd cannot tell which files changed, or whether tests or checks were ` +
    'weakened: read the files yourself.';
  const missing = surprising ? [flag('missing-diff', `${cause}.`)] : [];
  return compose(input, [...missing, ...auditClaims(input, null).findings], null, () => lack);
}

function compose(input: StepInput, inFiles: Finding[], changed: number | null, changes: ChangesText): StepEvidence {
  const { reply, before, after, denied, surroundings } = input;
  const treeUnchanged = Boolean(before) && before === after;
  const findings = [
    ...failingChecks(input, reply, treeUnchanged),
    ...outsideTheDiff(denied, surroundings),
    ...servicesDown(input.services),
    ...largeFilesWritten(input.largeFiles ?? [], input.seq),
    ...unignoredPackages(input.untracked ?? []),
    ...inFiles,
  ];
  const flags = byWeight(findings).flags.map(({ text }) => text);
  const more = flags.length > MOST_FLAGS ? [`… and ${flags.length - MOST_FLAGS} more flags`] : [];
  const text = stepText(findings, input, changes);
  return { text, findings, flags: [...flags.slice(0, MOST_FLAGS), ...more], changed };
}
