import { renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { createOnce, listFolder, syncFolder } from './files.ts';
import { makeOwnerOnlyFolders } from './folders.ts';
import { type Place, realPath } from './paths.ts';

/** A discarded pairing's notebook moves to `discarded.d/<pairing>.<time>` beside it, which frees its name. */

const FOLDER = 'discarded.d';

export function discardId(pairing: string, at: number): string {
  return `${pairing}.${new Date(at).toISOString().replace(/[-:.]/g, '')}`;
}

export const discardedFolder = ({ dir }: Place, id: string) => join(dirname(dir), FOLDER, id);

export function moveToDiscarded(place: Place, id: string): void {
  const folder = discardedFolder(place, id);
  makeOwnerOnlyFolders(dirname(folder));
  createOnce(join(dirname(folder), '.gitignore'), '*\n');
  renameSync(place.dir, folder);
  syncFolder(dirname(folder));
}

/** Those beside the notebooks in `parent`, the oldest of each name first. */
export function listDiscarded(project: string, parent = realPath(join(project, '.loopd'))): (Place & { id: string })[] {
  return listFolder(join(parent, FOLDER))
    .filter((id) => /^[a-z0-9_-]+\.\d+T\d+Z$/.test(id))
    .sort()
    .map((id) => ({ project, pairing: basename(id).split('.')[0] ?? id, dir: join(parent, FOLDER, id), id }));
}
