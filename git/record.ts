import { join } from 'node:path';
import { readJsonObject, writeAtomic } from '../notebooks/files.ts';
import { LoopdError } from '../protocol/errors.ts';

/** What loopd keeps in git's own folder for a worktree. */
export interface WorktreeRecord {
  branch: string;
  /** The entries of `worktree.copy`. */
  copied: string[];
  /** The untracked files that they brought. These may be secret, so no commit adds one. Early records lack it. */
  copiedFiles?: string[];
  /** The notebook of the pairing that works here. Early records lack it. */
  notebook?: string;
}

export const RECORD = 'loopd.json';

export function readRecord(gitDir: string): WorktreeRecord | undefined {
  const record = readJsonObject(join(gitDir, RECORD));
  if (record && record.format !== 1) throw new LoopdError(`${gitDir} was made by a newer loopd. Upgrade loopd.`);
  return record as WorktreeRecord | undefined;
}

export function writeRecord(gitDir: string, record: WorktreeRecord): void {
  writeAtomic(join(gitDir, RECORD), JSON.stringify({ ...record, format: 1 }));
}
