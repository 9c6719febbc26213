import { join } from 'node:path';
import { inGitScope } from '../../git/scope.ts';
import { readIfPresent, writeAtomic } from '../../notebooks/files.ts';
import { hasFinished, type PairingState } from '../../protocol/pairing/state.ts';
import { reportText } from '../../protocol/report/markdown.ts';
import { reportOf } from '../../protocol/report/report.ts';
import type { Site } from '../context.ts';
import { untilStopped } from '../interruption.ts';
import type { Pairing } from '../pairing.ts';
import { recordWholeChange } from './whole-change.ts';

/** After a STOP or a signal, git gets this long. Then the report has the files as of an earlier step, and says so. */
const HURRIED_MS = 1000;

/** Writes report.md from the state as it is. */
export function saveReport({ place, state }: Pairing): void {
  if (!state.brief) return;
  const [path, text] = [join(place.dir, 'report.md'), reportText(reportOf(place.pairing, state))];
  if (readIfPresent(path) !== text) writeAtomic(path, text, { sync: false });
}

/** Whether the work may have changed since the whole change was put on record. */
export function needsExamining(state: PairingState): boolean {
  const { step, change, tree, discard, isCollected } = state;
  if (!tree || discard || isCollected || (change && (hasFinished(state) || state.sentBack))) return false;
  return change ? change.checkpoint !== tree || Boolean(step?.attempts && !step.after) : Boolean(state.lastBefore);
}

export async function examineForReport(site: Site, signal: AbortSignal, isHurried = false): Promise<void> {
  const { pairing, workspace } = site;
  if (!needsExamining(pairing.state)) return;
  const examine = () => recordWholeChange(site);
  if (isHurried) await inGitScope({ signal: AbortSignal.timeout(HURRIED_MS), env: workspace.gitEnv }, examine);
  else await untilStopped(site, signal, examine);
}
