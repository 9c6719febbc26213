import { isComplete, type StateFile } from '../pairing/state-file.ts';
import { judgeTicket, type Present, type Standing } from './standing.ts';

/** The tickets in their order, and which of them hold up which. */

export interface Look {
  name: string;
  file: StateFile;
  present: Present;
}

export type Entry = { name: string } & (Standing | { phase: 'held-up'; why: string });

export function inQueueOrder<Item extends { name: string; file: StateFile }>(items: readonly Item[]): Item[] {
  const addedAt = ({ file }: Item) => Date.parse(file.as_ticket?.added_at ?? '');
  return items
    .filter(({ file }) => file.as_ticket)
    .sort((a, b) => addedAt(a) - addedAt(b) || (a.name < b.name ? -1 : 1));
}

/** `all` has every pairing of the project, since a ticket may come after one that is no ticket. */
export function judgeInQueue(look: Look, all: ReadonlyMap<string, Look>, mustLand: boolean, now: number): Entry {
  const { name, file, present } = look;
  const standing = judgeTicket(file, present, mustLand, now);
  // One that has begun goes on, but it does not land ahead of those whose work it carries.
  const waitsToLand = mustLand && isComplete(file) && !file.landed;
  if (standing.phase !== 'ready' || (file.worktree && !waitsToLand)) return { name, ...standing };
  const after = file.as_ticket?.after ?? [];
  const gone = after.find((other) => !all.has(other));
  if (gone && !file.worktree) return { name, phase: 'needs-you', why: lostPredecessor(name, gone) };
  const awaited = after.filter((other) => {
    const { file, present } = all.get(other) ?? {};
    if (!file || !present) return false;
    if (!file.as_ticket) return present.hasDaemon || !(isComplete(file) || file.landed);
    return judgeTicket(file, present, mustLand, now).phase !== 'done';
  });
  return awaited.length ? { name, phase: 'held-up', why: awaited.join(', ') } : { name, ...standing };
}

export function lostPredecessor(name: string, gone: string): string {
  return `it comes after ${gone}, which is gone. Add ${gone} anew, or add ${name} again to go on without it`;
}

/** The names that would lead from `name` back to itself. */
export function findCycle(name: string, afterOf: (name: string) => readonly string[]): string[] | undefined {
  const visited = new Set<string>();
  const follow = (trail: string[]): string[] | undefined => {
    for (const next of afterOf(trail.at(-1) as string)) {
      if (next === name) return [...trail, next];
      if (visited.has(next)) continue;
      visited.add(next);
      const cycle = follow([...trail, next]);
      if (cycle) return cycle;
    }
    return undefined;
  };
  return follow([name]);
}
