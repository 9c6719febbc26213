import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { promisify } from 'node:util';
import { privateFolder, realPath } from './paths.ts';

/** Where a pairing has its throw-away copy of the work, and whatever goes with that. */
export const copyFolder = (dir: string) => realPath(privateFolder(dir, 'copies'));

/** What cannot be removed, such as a container's files, stays; no new copy is made over it. */
export const removeCopy = (dir: string) => removeFolder(copyFolder(dir));

/** It throws nothing: the caller looks whether the folder is still there. */
export async function removeFolder(folder: string): Promise<void> {
  if (!existsSync(folder)) return;
  const remove = () => rm(folder, { recursive: true, force: true });
  // Go, for one, makes folders that even their owner may not write.
  await remove()
    .catch(() => promisify(execFile)('/bin/chmod', ['-R', 'u+rwX', folder]).then(remove))
    .catch(() => {});
}
