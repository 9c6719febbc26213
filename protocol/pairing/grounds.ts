import type { Grounds as Said } from '../message/grounds.ts';
import type { Grounds } from '../stored/pairing-records.ts';
import type { PairingState } from './state.ts';
import type { StateUpdate } from './update.ts';

/** What the architect says with a COMPLETE. A second one on the same work adds to it. */

const MOST_NOTES = 20;
/** The architect is told of this note only when a hook has refused a landing. */
const COMMIT_SUBJECT = /^commit subject: (.{1,200})/i;

export function keepGrounds(update: StateUpdate, said: Said): void {
  const { met: earlier = [], notes: known = [], isOutdated } = standingGrounds(update.state) ?? {};
  const criteria = update.state.brief?.criteria ?? [];
  const met = new Map((isOutdated ? [] : earlier).map((ground) => [ground.criterion, ground]));
  for (const { criterion, saw } of said.met) {
    const text = criteria[criterion - 1]?.text;
    if (text !== undefined) met.set(criterion, { criterion, text, saw });
  }
  const subject = said.notes.map((note) => COMMIT_SUBJECT.exec(note)?.[1]).findLast(Boolean);
  if (subject) update.record({ type: 'commit-subject', subject: subject.replace(/^["`](.*)["`]\.?$/, '$1') });
  const fresh = said.notes.filter((note) => !known.includes(note) && !COMMIT_SUBJECT.test(note));
  update.record({
    type: 'grounds',
    grounds: { met: [...met.values()], notes: [...known, ...fresh].slice(-MOST_NOTES) },
  });
  for (const note of fresh) update.log('architect', 'note', note);
}

/** The brief may have been edited since, so each goes by the text of its criterion. */
export function standingGrounds({ grounds, brief }: PairingState): Grounds | null {
  const criteria = brief?.criteria ?? [];
  const met = grounds?.met.flatMap((ground) => {
    const isInPlace = criteria[ground.criterion - 1]?.text === ground.text;
    const criterion = isInPlace ? ground.criterion : criteria.findIndex(({ text }) => text === ground.text) + 1;
    return criterion ? [{ ...ground, criterion }] : [];
  });
  return grounds && { ...grounds, met: met ?? [] };
}

export function outdateGrounds(update: StateUpdate): void {
  const { grounds } = update.state;
  if (grounds && !grounds.isOutdated) update.record({ type: 'grounds', grounds: { ...grounds, isOutdated: true } });
}
