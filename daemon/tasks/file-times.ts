import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { inspect } from '../../git/inspect.ts';
import { throwIfCancelled } from '../../git/scope.ts';
import type { Site } from '../context.ts';

/** Without git only times can tell. Gives the first path that has changed since then; the project itself is empty. */
export function changedByTime({ pairing, workspace }: Site, since: number): Promise<string | undefined> {
  const skipped = (path: string) => path === '.loopd' || join(workspace.workdir, path) === pairing.place.dir;
  return firstNewer(workspace.workdir, '', since, skipped);
}

/** A folder's time shows that something in it was removed. */
async function firstNewer(
  root: string,
  folder: string,
  since: number,
  skipped: (path: string) => boolean,
): Promise<string | undefined> {
  throwIfCancelled();
  const isNewer = (ms = 0) => Math.floor(ms) > since;
  for (const name of await readdir(join(root, folder)).catch(() => [])) {
    const path = join(folder, name);
    const stat = skipped(path) ? undefined : inspect(join(root, path));
    const below = stat?.isDirectory() ? await firstNewer(root, path, since, skipped) : undefined;
    if (below !== undefined || isNewer(stat?.ctimeMs)) return below ?? path;
  }
  return isNewer(inspect(join(root, folder))?.mtimeMs) ? folder : undefined;
}
