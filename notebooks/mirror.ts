import { statSync } from 'node:fs';
import { join } from 'node:path';
import { readJsonObject, writeAtomic } from './files.ts';
import { privateFolder } from './paths.ts';

// A crash leaves the journal's mirror behind, filed under the notebook's path. If another folder has taken the
// project's place since, that mirror tells of work which is not there.

export const mirrorPath = (dir: string) => join(privateFolder(dir), 'journal.jsonl');
const tiePath = (dir: string) => join(privateFolder(dir), 'project.json');

/** Whether there is a mirror, and it was made in the project that is there now. */
export function hasMirror(dir: string): boolean {
  return statSync(mirrorPath(dir), { throwIfNoEntry: false })?.isFile() === true && isTied(dir) !== false;
}

export function tieMirrorTo(project: string, dir: string): void {
  if (!isTied(dir)) writeAtomic(tiePath(dir), JSON.stringify({ project, ...identity(project) }), { sync: false });
}

/** Undefined if nothing is on record, or no folder has the path. */
function isTied(dir: string): boolean | undefined {
  const then = readJsonObject(tiePath(dir));
  const now = typeof then?.project === 'string' ? identity(then.project) : undefined;
  return then && now && now.inode === then.inode && (!now.born || !then.born || now.born === then.born);
}

function identity(project: string): { inode: number; born?: number } | undefined {
  const stat = statSync(project, { throwIfNoEntry: false });
  // A new folder may get the inode of a removed one. Where no birth time is kept, Node gives the change time for it.
  return stat && { inode: stat.ino, born: stat.birthtimeMs === stat.ctimeMs ? undefined : stat.birthtimeMs };
}
