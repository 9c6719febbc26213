import { isComplete } from '../pairing/state-file.ts';
import type { RunEnding, RunOrders } from '../stored/backlog.ts';
import type { Entry, Look } from './queue.ts';
import type { Halt } from './run-state.ts';

/** What the queue calls for. */

export interface Moment {
  orders: RunOrders;
  halt: Halt | undefined;
  now: number;
  isPaused: boolean;
  noWait: boolean;
}

/** The tickets that may get a daemon, in order. At a limit, what is complete still lands, as that takes no agent. */
export function startable(queue: readonly Entry[], all: ReadonlyMap<string, Look>, moment: Moment): string[] {
  const { orders, halt, now, isPaused } = moment;
  if (isPaused || now < (orders.at?.time ?? 0)) return [];
  const onlyLands = ({ file, present }: Look) =>
    isComplete(file) && !file.as_ticket?.unread && present.notes.length === 0;
  return queue.flatMap(({ name, phase }) =>
    phase === 'ready' && (!halt || onlyLands(all.get(name) as Look)) ? name : [],
  );
}

/** For a run that has no daemon and can start none. Undefined while it should stay up. */
export function endingOf(queue: readonly Entry[], { orders, halt, now, noWait }: Moment): RunEnding | undefined {
  const isEarly = now < (orders.at?.time ?? 0);
  if (!isEarly && halt?.kind !== 'paused' && queue.every(({ phase }) => phase === 'done')) return 'complete';
  if (halt) return halt.kind === 'paused' ? (noWait ? 'waiting' : undefined) : halt.kind;
  const goesOn = (entry: Entry) => entry.phase === 'working' || (entry.phase === 'timed' && !entry.isQuestion);
  return noWait && !isEarly && !queue.some(goesOn) ? 'waiting' : undefined;
}

/** The next instant at which something happens with nobody's help. */
export function nextDue(queue: readonly Entry[], { orders, now }: Moment, others: readonly number[]): number {
  const timers = queue.flatMap((entry) => (entry.phase === 'timed' ? entry.until : []));
  const all = [orders.at?.time ?? 0, orders.until?.time ?? 0, ...timers, ...others];
  return all.reduce((first, at) => (at > now && at < first ? at : first), Infinity);
}
