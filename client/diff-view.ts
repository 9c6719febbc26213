import { randomUUID } from 'node:crypto';
import { mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fingerprint, readAt } from '../notebooks/files.ts';
import { stepFolder } from '../notebooks/history.ts';
import type { Place } from '../notebooks/paths.ts';
import type { PairingState } from '../protocol/pairing/state.ts';
import { writeWholeDiff } from './change.ts';
import { Conflict } from './errors.ts';
import { listPatch } from './patch-files.ts';
import { readInside } from './read-inside.ts';

const PIECE_BYTES = 256 * 1024;

/** Diffs for a page: every file is listed at once, and its lines are sent in pieces when it is opened. */
export class Diffs {
  #folder: string | undefined;
  /** By notebook, the file with its whole diff. */
  readonly #whole = new Map<string, string>();

  async whole(place: Place, state: PairingState) {
    this.#folder ??= mkdtempSync(join(tmpdir(), 'loopd-diffs-'));
    const fresh = join(this.#folder, randomUUID());
    const remarks = await writeWholeDiff(place, fresh, { binary: false, state }).catch((error) => {
      rmSync(fresh, { force: true });
      throw error;
    });
    const path = this.#whole.get(place.dir) ?? fresh;
    // Another tab may be reading the last one, which still holds if the two are the same.
    if (path !== fresh && isSame(path, fresh)) rmSync(fresh);
    else renameSync(fresh, path);
    this.#whole.set(place.dir, path);
    return { ...(await listing(path)), remarks };
  }

  /** `source` is a step's number or `whole`; the query names a stretch of a listing's file. */
  piece(place: Place, source: string, query: URLSearchParams): { text: string; next: number | null } {
    const path = source === 'whole' ? this.#whole.get(place.dir) : stepPatch(place, Number(source));
    if (!path || fingerprint(path) !== query.get('version'))
      throw new Conflict('This diff has changed. Load the page again.');
    const [start = 0, end = 0] = ['start', 'end'].map((key) => Math.max(0, Math.floor(Number(query.get(key))) || 0));
    const bytes = readAt(path, start, Math.min(PIECE_BYTES, end - start));
    const length = (start + bytes.length < end && bytes.lastIndexOf(10) + 1) || bytes.length;
    return { text: bytes.toString('utf8', 0, length), next: length && start + length < end ? start + length : null };
  }

  close(): void {
    if (this.#folder) rmSync(this.#folder, { recursive: true, force: true });
  }
}

function isSame(one: string, other: string): boolean {
  for (let at = 0; ; at += PIECE_BYTES) {
    const piece = readAt(one, at, PIECE_BYTES);
    if (!piece.equals(readAt(other, at, PIECE_BYTES))) return false;
    if (piece.length === 0) return true;
  }
}

function stepPatch({ dir }: Place, seq: number): string | undefined {
  const path = join(stepFolder(dir, seq), 'diff.patch');
  return readInside([dir], path, 0) ? path : undefined;
}

async function listing(path: string) {
  return { version: fingerprint(path) ?? '', files: await listPatch(path) };
}

export async function stepDiff(place: Place, seq: number) {
  const path = stepPatch(place, seq);
  return path ? listing(path) : null;
}
