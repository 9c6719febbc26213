import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A deletion that has removed nothing for this long is over. */
const STILL_MS = 300;
const PATIENCE_MS = 10_000;
const ATTEMPTS = 3;

const settled = new Set<string>();

/**
 * Call it before putting back a file that has gone from `dir`: a new file in a folder that is being deleted makes
 * `rm -rf` and `git clean` fail. It blocks, so that no other part of the process writes there meanwhile.
 */
export function outwaitDeletion(dir: string): void {
  if (settled.has(dir)) return;
  // Elsewhere the parent may be a busy folder such as /tmp, which would never be still.
  const watched = [dir, join(dir, 'turns'), ...(dir.includes('/.loopd/') ? [dirname(dir)] : [])];
  const began = performance.now();
  let [seen, since] = ['', began];
  for (let now = began; now - since < STILL_MS && now - began < PATIENCE_MS; now = performance.now()) {
    if (!existsSync(dirname(dir))) break;
    const times = watched.map(changeTime).join();
    if (times !== seen) [seen, since] = [times, now];
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  }
  // One repair puts back many files, and waits once.
  settled.add(dir);
  queueMicrotask(() => settled.delete(dir));
}

/** Runs a write of several steps in `dir`, and begins it again if a deletion comes between two of them. */
export function despiteDeletion<T>(dir: string, write: () => T): T {
  for (let attempt = 1; ; attempt++) {
    try {
      return write();
    } catch (error) {
      const { code, syscall } = error as NodeJS.ErrnoException;
      // From `mkdir`, that code means a full or read-only disk.
      if (code !== 'ENOENT' || syscall === 'mkdir' || attempt === ATTEMPTS) throw error;
      settled.delete(dir);
      outwaitDeletion(dir);
    }
  }
}

function changeTime(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs;
}
