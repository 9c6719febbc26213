import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Repository } from '../../git/repository.ts';
import { throwIfCancelled } from '../../git/scope.ts';
import { lockWorkingTree } from '../../notebooks/lock.ts';
import type { Desk } from './bench.ts';

/** Landings in one branch take turns, so that each is checked against the one before. */
export async function inTurnFor<T>(
  { pairing, say }: Desk,
  { commonDir }: Repository,
  into: string,
  work: () => Promise<T>,
): Promise<T> {
  const [key, token] = [join(commonDir, 'loopd-landing', encodeURIComponent(into)), randomBytes(12).toString('hex')];
  for (let told = ''; ; await sleep(50)) {
    throwIfCancelled();
    const { lock, holder } = lockWorkingTree(key, `the pairing "${pairing.place.pairing}"`, token);
    if (lock) {
      await lock.reapEarlier(async () => {});
      return work().finally(lock.release);
    }
    if (told !== holder.token) say(`Waiting for ${holder.purpose} to land in ${into} (pid ${holder.pid})`);
    told = holder.token;
  }
}
