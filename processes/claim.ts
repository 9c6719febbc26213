import type { ProcessRow } from './table.ts';

/** A session that loopd itself opened. Its id is the pid of its first process. */
export interface Family {
  pid: number;
  /** No member is older than this. */
  began: number;
  /** The first process started no later than this, so a later one with its pid is a stranger. */
  leaderStart: number;
}

/** Which processes belong to a run or an owner. */
export interface Claim {
  marker: string;
  families: readonly Family[];
  /** Start times by pid of those found so far: one that wiped its environment stays known when its parent dies. */
  found: Map<number, number>;
  /** The pids that were in use when it began. They settle what the clock is too coarse for. */
  earlier?: { pids: ReadonlySet<string>; until: number };
}

/**
 * The marked processes, their descendants, and whatever shares a session that one of them opened. No process that
 * began before the run is ever among them, whatever links it to one that is.
 */
export function selectOwned(rows: readonly ProcessRow[], claim: Claim, self: number): ProcessRow[] {
  const byPid = new Map(rows.map((row) => [row.pid, row]));
  const isOlder = (row: ProcessRow, began: number) =>
    row.start < began || (claim.earlier?.pids.has(`${row.pid}`) === true && row.start <= claim.earlier.until);
  // Both maps give the time at which the run behind the process or session began.
  const owned = new Map<number, number>();
  const families = new Map<number, number>();
  for (const { pid, began, leaderStart } of claim.families) {
    if ((byPid.get(pid)?.start ?? leaderStart) <= leaderStart) families.set(pid, began);
  }
  const links = (row: ProcessRow) => [
    row.marked ? (row.runBegan ?? row.start) : undefined,
    families.get(row.family),
    row.start >= (byPid.get(row.parent)?.start ?? 0) ? owned.get(row.parent) : undefined,
    claim.found.get(row.pid) === row.start ? row.start : undefined,
  ];

  // A server may run work with its client's environment, so a marked member alone does not make a session ours.
  const openedByRun = (family: number, began: number) => {
    if (family <= 1 || family === byPid.get(self)?.family) return false;
    if (byPid.has(family)) return owned.has(family);
    const members = rows.filter((row) => row.family === family);
    const isServer = ({ pid }: ProcessRow) =>
      !owned.has(pid) && members.some((row) => row.parent === pid && owned.has(row.pid));
    return !claim.earlier?.pids.has(`${family}`) && !members.some((row) => isOlder(row, began) || isServer(row));
  };

  for (let size = -1; size !== owned.size + families.size; ) {
    size = owned.size + families.size;
    for (const row of rows) {
      if (row.pid === self || owned.has(row.pid)) continue;
      const began = links(row).find((time) => time !== undefined && !isOlder(row, time));
      if (began !== undefined) owned.set(row.pid, began);
    }
    for (const { pid, family } of rows) {
      const began = owned.get(pid);
      if (began !== undefined && !families.has(family) && openedByRun(family, began)) families.set(family, began);
    }
  }
  return rows.filter((row) => owned.has(row.pid));
}
