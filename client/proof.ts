import { join } from 'node:path';
import { describeReview } from '../protocol/pairing/proof.ts';
import { isComplete, type StateFile } from '../protocol/pairing/state-file.ts';
import { quotedList } from '../protocol/quote.ts';
import { plural } from '../protocol/text.ts';
import type { TurnRole } from '../protocol/turn.ts';
import type { PairingStatus } from './status.ts';

/** What speaks for and against the work besides its checks, in the words that every front end uses. */

type Criterion = { text: string; commands: readonly string[] };

export function whoseTurn({ reviewing, turn }: StateFile): TurnRole {
  return reviewing ? 'reviewer' : turn;
}

/** A COMPLETE keeps its grounds when it is refused or rejected, and they then prove nothing. */
export function completeStands(found: StateFile): boolean {
  return isComplete(found) || found.hold?.kind === 'completion';
}

/** What to say under the criterion at `index`. Nothing for one with a check, or if no criterion has grounds. */
export function groundsFor(found: StateFile, { text, commands }: Criterion, index: number) {
  const met = completeStands(found) ? (found.grounds?.met ?? []) : [];
  if (commands.length > 0 || met.length === 0) return null;
  const ground = met.find((each) => each.criterion === index + 1 && each.text === text);
  return ground
    ? {
        isGiven: true,
        text: `the architect saw${found.grounds?.isOutdated ? ', before later edits' : ''}: ${ground.saw}`,
      }
    : { isGiven: false, text: 'the architect gave no grounds for this one' };
}

/** loopd's question about a review has them already. */
export function architectNotes(found: PairingStatus): string[] {
  const from = completeStands(found) ? '' : ', with a COMPLETE that has not been accepted';
  return found.asks_about_review
    ? []
    : (found.grounds?.notes ?? []).map((note) => `the architect notes${from}: ${note}`);
}

export function reviewVerdict({ review }: StateFile): string {
  return review ? `${describeReview(review)} (review ${review.number})` : '';
}

/** loopd's question about a review has them already. */
export function reviewFindings({ review, asks_about_review }: PairingStatus): string[] {
  return asks_about_review ? [] : (review?.findings ?? []);
}

export function ignoredFiles({ ignored_files: files = [] }: StateFile, most = 12): string {
  return files.length ? `git ignores ${quotedList(files, most)}, which the executor claimed and the work may need` : '';
}

/** Services end with the daemon, so without one only a problem is worth telling. `log` is relative to the notebook. */
export function serviceStandings({ services = [], running }: PairingStatus) {
  return services
    .filter(({ problem }) => running || problem)
    .map(({ name, port, problem }) => ({
      name,
      text: problem ? `${name} ${running ? 'is not up' : 'was not up at the end'}: it ${problem}` : `${name} is up at`,
      address: problem ? null : `http://localhost:${port}/`,
      log: problem ? join('turns', 'services', `${name}.log`) : null,
    }));
}

/** Labelled lines for a terminal. `reviewFolder` is that of the reviewer's turn, if it is known. */
export function proofRows(dir: string, found: PairingStatus, reviewFolder?: string): [string, string[]][] {
  const review = [
    reviewVerdict(found),
    ...reviewFindings(found).map((finding, index) => `FINDING ${index + 1}: ${finding}`),
    reviewFolder ? `its whole answer: ${join(reviewFolder, 'answer.md')}` : '',
  ];
  const services = serviceStandings(found).map(({ text, address, log }) =>
    log ? `${text} - see ${join(dir, log)}` : `${text} ${address}`,
  );
  return [
    ['notes', architectNotes(found)],
    ['review', found.review ? review.filter(Boolean) : []],
    ['ignored', [ignoredFiles(found)].filter(Boolean)],
    ['services', services],
  ];
}

/** All of it in a line, for a list of pairings. */
export function proofInBrief(found: PairingStatus): string {
  const { met = [], notes = [] } = found.grounds ?? {};
  const criteria = `${met.length} ${met.length === 1 ? 'criterion' : 'criteria'}`;
  return [
    found.review && describeReview(found.review),
    completeStands(found) && met.length > 0 && `the architect gave grounds for ${criteria}`,
    notes.length > 0 && `${plural(notes.length, 'note')} from the architect`,
    found.ignored_files?.length && `git ignores ${quotedList(found.ignored_files, 3)}`,
    ...serviceStandings(found).map(({ text, address }) => (address ? `${text} ${address}` : text)),
  ]
    .filter(Boolean)
    .join('; ');
}

/** Labelled lines on what speaks against the outcome. They come before all else. */
export function doubtRows(found: PairingStatus): [string, string[]][] {
  const { caveats = [], refused, detail } = found;
  const printed = refused?.output.trim().split('\n').filter(Boolean) ?? [];
  const shown = printed.length > 16 ? [...printed.slice(0, 3), '…', ...printed.slice(-12)] : printed;
  const cause = refused && !detail.includes(refused.cause) ? [refused.cause] : [];
  return [
    ['caveats', completeStands(found) || found.landed ? caveats.map(({ text }) => text) : []],
    ['refused', [...cause, ...shown.map((line) => `│ ${line}`)]],
  ];
}
