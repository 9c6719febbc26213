import { setTimeout as sleep } from 'node:timers/promises';
import { oneLine } from '../protocol/text.ts';
import { type Claim, selectOwned } from './claim.ts';
import { currentStart, type ProcessRow, processClock, programName, readProcesses } from './table.ts';

/** A process that a sweep has signalled. */
export interface Leftover {
  pid: number;
  program: string;
}

const TERM_GRACE_MS = 1500;
/** A process in uninterruptible sleep dies only when it wakes; it has its SIGKILL by then. */
const KILL_WAIT_MS = 2000;
const UNREADABLE_WAIT_MS = 250;
/** Within this many ticks of `processClock` a pid is not used twice, so the earlier ones need not be read. */
const SHORT_RUN = 100;

/** Ends every process of a claim, SIGTERM first, and returns them. With none it does not wait. */
export async function sweep(claim: Claim, onFound?: (leftover: Leftover) => void): Promise<Leftover[]> {
  const began = performance.now();
  const asked = new Map<string, Leftover>();
  for (let pause = 1; ; pause = Math.min(pause * 2, 50)) {
    const { owned, unreadable } = findAndRememberOwned(claim);
    const waited = performance.now() - began;
    if (owned.length === 0 && (!unreadable || waited > UNREADABLE_WAIT_MS)) break;
    const fresh = owned.filter((row) => !asked.has(`${row.pid}/${row.start}`));
    // All are named first, since ending one may end others.
    for (const row of fresh) {
      const leftover = { pid: row.pid, program: programName(row) };
      asked.set(`${row.pid}/${row.start}`, leftover);
      onFound?.(leftover);
    }
    const signal = waited >= TERM_GRACE_MS ? 'SIGKILL' : 'SIGTERM';
    for (const { pid, start } of signal === 'SIGKILL' ? owned : fresh) {
      if ((currentStart(pid) ?? start) === start) send(pid, signal);
    }
    if (waited > TERM_GRACE_MS + KILL_WAIT_MS) break;
    await sleep(pause);
  }
  return [...asked.values()];
}

/** Finds a claim's live processes, and remembers them in it. */
export function findAndRememberOwned(claim: Claim): { owned: ProcessRow[]; unreadable: boolean } {
  const { earlier, marker } = claim;
  const skip = earlier && processClock() - earlier.until < SHORT_RUN ? earlier.pids : undefined;
  let rows = readProcesses(marker, skip);
  let owned = selectOwned(rows, claim, process.pid);
  // Whose a session is can only be told with its older members in view.
  if (skip?.size && owned.length) {
    rows = readProcesses(marker);
    owned = selectOwned(rows, claim, process.pid);
  }
  for (const { pid, start } of owned) claim.found.set(pid, start);
  // The id of a session that has emptied is free for a stranger's.
  claim.families = claim.families.filter(({ pid }) => owned.some((row) => row.family === pid));
  return { owned, unreadable: rows.some((row) => row.marked === undefined) };
}

/** A negative pid is a process group. The target may have ended already, or be another user's after a sudo. */
export function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {}
}

/** For the log: "vite (pid 12), esbuild (pid 13)". */
export function describeLeftovers(leftovers: readonly Leftover[]): string {
  const pids = new Map<string, Set<number>>();
  for (const { pid, program } of leftovers) pids.set(program, (pids.get(program) ?? new Set()).add(pid));
  const names = [...pids].map(([program, all]) => {
    return `${oneLine(program, 60)} (${all.size === 1 ? `pid ${[...all][0]}` : `${all.size} processes`})`;
  });
  return names.slice(0, 10).join(', ') + (names.length > 10 ? ` and ${names.length - 10} more` : '');
}
