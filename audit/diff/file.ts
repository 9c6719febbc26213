import { closeSync, openSync, readSync } from 'node:fs';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { Checkpoints, FileChange } from '../../git/checkpoints.ts';
import { throwIfCancelled } from '../../git/scope.ts';
import { inFolder } from '../../notebooks/files.ts';

/** A change, and where its part of the diff lies in the file. */
export interface DiffPart extends FileChange {
  start: number;
  /** The same place as a line number, from 1. */
  line: number;
  size: number;
  added: number;
  removed: number;
  binary: boolean;
}

export interface Diff {
  parts: DiffPart[];
  /** The first `max` bytes of a part. */
  read(part: DiffPart, max: number): string;
}

/** Writes a diff to `path` and lends it out piece by piece, so that its size does not matter. */
export async function withDiff<T>(
  checkpoints: Checkpoints,
  [from, to]: [string, string],
  path: string,
  use: (diff: Diff) => Promise<T>,
): Promise<T> {
  const fd = inFolder(path, () => openSync(path, 'w+'));
  try {
    const [listed, written] = await Promise.allSettled([
      checkpoints.changes(from, to),
      checkpoints.writeDiff(from, to, fd),
    ]);
    if (listed.status === 'rejected') throw listed.reason;
    if (written.status === 'rejected') throw written.reason;
    const places = await locateParts(fd);
    const parts = listed.value.map((change, index) => ({ ...change, ...(places[index] ?? emptyPlace()) }));
    return await use({ parts, read: (part, max) => readPart(fd, part, max) });
  } finally {
    closeSync(fd);
  }
}

export function readPart(fd: number, { start, size }: Pick<Place, 'start' | 'size'>, max: number): string {
  const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(size, max)));
  return buffer.toString('utf8', 0, readSync(fd, buffer, 0, buffer.length, start));
}

type Place = Omit<DiffPart, keyof FileChange>;

const emptyPlace = (): Place => ({ start: 0, line: 0, size: 0, added: 0, removed: 0, binary: false });

/** Where each file's part lies in an open diff. */
export async function locateParts(fd: number): Promise<Place[]> {
  const parts: Place[] = [];
  let part: Place | undefined;
  let header = '';
  let inHunk = false;
  let lineNumber = 0;
  await eachLine(fd, (line, start, end) => {
    lineNumber++;
    if (line.startsWith('diff --git ')) {
      // A file that becomes a symlink gets the same header twice.
      if (line !== header) parts.push({ ...emptyPlace(), start, line: lineNumber });
      part = parts.at(-1);
      header = line;
      inHunk = false;
    }
    if (!part) return;
    part.size = end - part.start;
    if (line[0] === '@') inHunk = true;
    else if (!inHunk) part.binary ||= line.startsWith('Binary files ') || line === 'GIT binary patch';
    else if (line[0] === '+') part.added++;
    else if (line[0] === '-') part.removed++;
  });
  return parts;
}

const LONGEST_HEADER = 40_000;

/** Visits the start of each line, with the line's offsets. */
async function eachLine(fd: number, visit: (line: string, start: number, end: number) => void): Promise<void> {
  const buffer = Buffer.allocUnsafe(64 * 1024);
  let position = 0;
  let start = 0;
  let carried = '';
  for (let block = 1; ; block++) {
    // A diff can be gigabytes long, and STOP must not wait for its end.
    if (block % 64 === 0) await yieldTurn().then(throwIfCancelled);
    const length = readSync(fd, buffer, 0, buffer.length, position);
    if (length === 0) return;
    const text = buffer.toString('latin1', 0, length);
    let from = 0;
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', from)) {
      visit(carried + text.slice(from, at), start, position + at + 1);
      carried = '';
      from = at + 1;
      start = position + from;
    }
    if (carried.length < LONGEST_HEADER) carried += text.slice(from);
    position += length;
  }
}
