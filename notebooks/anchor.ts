import { closeSync, existsSync, fstatSync, openSync, realpathSync, rmSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { EXIT, LoopdError } from '../protocol/errors.ts';
import { addFolderRule } from './folders.ts';
import { journalPath } from './journal.ts';
import { mirrorPath } from './mirror.ts';
import { stateRoot } from './paths.ts';

/**
 * Ties the open notebook or job in `dir` to the very folder that its project is now, until the returned function is
 * called. Whatever has that path later, an empty folder or a fresh clone, is not where the work was done.
 */
export function anchorProject(project: string, dir: string): () => void {
  // While it is open, no other folder can get its inode.
  const fd = openSync(project, 'r');
  const mirror = mirrorPath(dir);

  function confirmProject(): void {
    const [held, found] = [fstatSync(fd), existsSync(project) ? statSync(project) : undefined];
    if (found?.ino === held.ino && found.dev === held.dev) return;
    const link = `/proc/self/fd/${fd}`;
    const movedTo = held.nlink > 0 && existsSync(link) ? realpathSync(link) : undefined;
    // The journal went along, and its mirror would bring it back in the next project that gets the old path.
    const wentAlong = movedTo && dir.startsWith(`${project}/`) && journalPath(join(movedTo, relative(project, dir)));
    if (wentAlong && existsSync(wentAlong)) rmSync(mirror, { force: true });
    throw new LoopdError(
      `The project ${project} was ${movedTo ? `moved to ${movedTo}` : 'moved or removed'} while loopd was at work in it. ` +
        'Run the same command on its new place, or put it back first: it goes on from what was recorded.',
      EXIT.failed,
    );
  }

  const dropRule = addFolderRule({ project, confirmProject, privateRoots: [dir, stateRoot()] });
  return () => {
    dropRule();
    closeSync(fd);
  };
}
