import { existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { LoopdError } from '../../protocol/errors.ts';
import { oneLine } from '../../protocol/text.ts';

/** The real location of a path in the project. One that leads outside it, or into .git, is refused. */
export function confine(project: string, path: string): string {
  const real = path.includes('\0') ? undefined : follow(resolve(project, path));
  const inside = real === undefined ? '' : relative(project, real);
  if (real && inside && !isAbsolute(inside) && !/^(\.\.|\.git)(\/|$)/i.test(inside)) return real;
  throw new LoopdError(
    `"${oneLine(path, 120)}" leads outside the project's files, so loopd will not use it. ` +
      `Use a path inside ${project}, with no symlink that points elsewhere.`,
  );
}

/** Undefined for a symlink that leads nowhere: its target could be created anywhere. */
function follow(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    if (isLink(path)) return undefined;
    const parent = follow(dirname(path));
    if (parent && existsSync(parent) && !statSync(parent).isDirectory()) {
      throw new LoopdError(`${parent} is a file, but loopd needs a folder there. Move it, and run the command again.`);
    }
    return parent && join(parent, basename(path));
  }
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
}
