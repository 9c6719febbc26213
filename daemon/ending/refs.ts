import { type Ref, refsBelow } from '../../git/prune.ts';
import type { Repository } from '../../git/repository.ts';
import { readState } from '../../notebooks/history.ts';
import type { Place } from '../../notebooks/paths.ts';

/** Where git keeps what loopd has stored of a pairing. */

/** `gc` leaves these, so that a way back which loopd has printed stays open. */
export const keptWork = (id: string) => `refs/loopd-discarded/${id}`;

/** No pairing has a dot in its name. */
export const discardedCheckpoints = (id: string) => `refs/loopd/discarded.d/${id}/`;

/**
 * Two projects in one repository, or two notebooks, may use one name and so one folder of refs. Another's baseline
 * gives that away, and then only the checkpoints that this journal names count as this pairing's.
 */
export async function checkpointRefs(repository: Repository, { pairing, dir }: Place): Promise<Ref[]> {
  const refs = await refsBelow(repository, `refs/loopd/${pairing}/`);
  const known = new Set<unknown>();
  readState(dir, (fact) => {
    for (const value of Object.values(fact)) if (typeof value === 'string' && value.length <= 64) known.add(value);
  });
  const isShared = refs.some(({ name, id }) => name.includes('/baseline-') && !known.has(id));
  return isShared ? refs.filter(({ id }) => known.has(id)) : refs;
}
