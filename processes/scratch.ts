import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listFolder } from '../notebooks/files.ts';

/** Temporary folders that carry their owner's token, so that whoever ends a dead owner's processes removes them too. */

const prefix = (token: string) => `loopd-${token.replace(/\W/g, '').slice(0, 8)}-`;

export function makeScratch(token: string): string {
  return mkdtempSync(join(tmpdir(), prefix(token)));
}

export function removeScratchOf(token: string): void {
  try {
    for (const name of listFolder(tmpdir())) if (name.startsWith(prefix(token))) removeScratch(join(tmpdir(), name));
  } catch {
    // A temporary folder that cannot be listed.
  }
}

export function removeScratch(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // Litter is no reason to fail a run.
  }
}
