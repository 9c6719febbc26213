import { writeControl } from '../notebooks/control.ts';
import { STEERING } from '../notebooks/lock.ts';
import type { Place } from '../notebooks/paths.ts';
import { BriefGate } from './gate.ts';
import { AlreadyRunning, hasJournal, withPairing } from './open.ts';
import { obeyStop, takeCommands, takeNotes } from './steering.ts';

/** With no daemon up, a command takes the lock and records its own effect. It wakes nobody. */

export function judgeCommands(place: Place): Promise<void> {
  return withPairing(place, STEERING, async ({ pairing }) => {
    const gate = new BriefGate(pairing);
    takeNotes(pairing);
    await gate.pass();
    if (await takeCommands({ pairing, gate })) writeControl(place.dir, 'RUN');
  }).catch((error) => {
    // The daemon that has just started takes them.
    if (!(error instanceof AlreadyRunning)) throw error;
  });
}

/** Also ends what a dead daemon left running. False if that is left to a daemon, or to a pair that runs by hand. */
export async function recordStop(place: Place): Promise<boolean> {
  if (!hasJournal(place)) return false;
  return withPairing(place, STEERING, async ({ pairing }) => {
    obeyStop(pairing);
    // An edit of the brief that the dead daemon never saw may be the executor's.
    await new BriefGate(pairing).pass();
    if (pairing.state.running?.external === false) pairing.dispatch({ type: 'turn-lost' });
    // A script may count on the next start to obey a STOP that was given while no daemon ran.
    writeControl(place.dir, 'STOP');
    return true;
  }).catch((error) => {
    if (error instanceof AlreadyRunning) return false;
    throw error;
  });
}
