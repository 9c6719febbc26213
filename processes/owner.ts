import { spawn } from 'node:child_process';
import { rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { fileURLToPath } from 'node:url';
import { readIfPresent } from '../notebooks/files.ts';
import type { Family } from './claim.ts';
import { inheritedMarkers, markerName, markerText, markerValue } from './marker.ts';
import { removeScratchOf } from './scratch.ts';
import { describeLeftovers, type Leftover, sweep } from './sweep.ts';
import { processClock } from './table.ts';

/** Answers for every process that one daemon or job starts, also after its own death. */
export interface ProcessOwner {
  readonly token: string;
  /** The marker of a new run, and the variables that carry it. */
  mark(): { marker: string; began: number; env: Record<string, string | undefined> };
  /** Tells the reaper of a session, until the returned function is called. */
  watch(family: Family): () => void;
  /** Says what had to be ended after `run`, such as "the check". */
  noteLeftovers(run: string, leftovers: readonly Leftover[]): void;
  /** Ends whatever still runs, and dismisses the reaper. */
  close(): Promise<void>;
}

export interface OwnerOptions {
  /** Gets a line for the log whenever a run has left processes behind. */
  log?(line: string): void;
  /** The file in which the reaper names what it ends, for `reapDead`. */
  record?: string;
}

// The shell costs next to no memory. It keeps the last line that it was sent, the open sessions, and gets the end
// of its input when the owner dies, however it dies.
const WAIT_THEN_REAP = `trap '' HUP INT TERM
while read -r line; do [ "$line" = closed ] && exit; families=$line; done
exec "$@" $families`;

export function startOwner(token: string, { log, record = '' }: OwnerOptions = {}): ProcessOwner {
  const inherited = inheritedMarkers();
  const families = new Set<Family>();
  let runs = 0;
  let closed = false;
  let reaper: Socket | undefined = startReaper();

  function startReaper(): Socket {
    const script = fileURLToPath(new URL('./reaper.js', import.meta.url));
    const child = spawn('/bin/sh', ['-c', WAIT_THEN_REAP, 'loopd-reaper', process.execPath, script, token, record], {
      cwd: '/',
      env: { ...inherited, TMPDIR: process.env.TMPDIR },
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    // A reaper that was killed is replaced; one that could not start is tried again with the next run.
    child.on('error', () => {
      reaper = undefined;
    });
    child.on('exit', (_, signal) => {
      reaper = undefined;
      if (signal) report();
    });
    child.unref();
    return (child.stdin as Socket).on('error', () => {}).unref();
  }

  function report(): void {
    if (closed) return;
    reaper ??= startReaper();
    reaper.write(`${[...families].map(({ pid, began, leaderStart }) => `${pid}:${began}:${leaderStart}`).join(' ')}\n`);
  }

  function noteLeftovers(run: string, leftovers: readonly Leftover[]): void {
    if (leftovers.length) log?.(`ended what ${run} left running: ${describeLeftovers(leftovers)}`);
  }

  return {
    token,
    noteLeftovers,
    mark() {
      const began = processClock();
      const marker = markerText(token, ++runs);
      return { marker, began, env: { ...inherited, [markerName(token)]: markerValue(runs, began) } };
    },
    watch(family) {
      families.add(family);
      report();
      return () => {
        families.delete(family);
        report();
      };
    },
    async close() {
      const ended =
        runs > 0 ? await sweep({ marker: markerText(token), families: [...families], found: new Map() }) : [];
      if (!closed) reaper?.end('closed\n');
      closed = true;
      try {
        noteLeftovers('this run', ended);
      } catch {
        // The owner may be closing because its log cannot be written.
      }
    },
  };
}

/** Ends what the dead owner of this token left running, and returns how many processes that was. */
export async function reap(
  token: string,
  families: readonly Family[] = [],
  onFound?: (leftover: Leftover) => void,
): Promise<number> {
  const ended = await sweep({ marker: markerText(token), families, found: new Map() }, onFound);
  removeScratchOf(token);
  return ended.length;
}

/** Reaps after a lock's dead holders. Returns a line for the log on what this ended, or their reaper did before. */
export async function reapDead(
  lock: { reapEarlier(reap: (token: string) => Promise<unknown>): Promise<void> },
  record?: string,
): Promise<string | undefined> {
  const ended: Leftover[] = [];
  await lock.reapEarlier((token) => reap(token, [], (leftover) => ended.push(leftover)));
  const recorded = record && readIfPresent(record);
  if (recorded) {
    rmSync(record, { force: true });
    for (const line of recorded.split('\n')) {
      try {
        ended.push(JSON.parse(line));
      } catch {
        // The end of the file, or a line that the reaper is still writing.
      }
    }
  }
  return ended.length ? `ended what a dead loopd left running: ${describeLeftovers(ended)}` : undefined;
}
