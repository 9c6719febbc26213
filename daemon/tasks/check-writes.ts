import { join } from 'node:path';
import { inspect } from '../../git/inspect.ts';
import { isWithin } from '../../protocol/text.ts';
import type { Workspace } from '../workspace.ts';

const MOST_PATHS = 400;

/**
 * Call it before the checks run; the result says what happened to the files meanwhile. A file that changed then may
 * as well be the user's, so it counts as a check's only for as long as the checks go on writing it.
 */
export function watchWrites(workspace: Workspace, knownOutputs: readonly string[]) {
  const print = (entry: string) => {
    const stat = inspect(join(workspace.workdir, entry));
    return stat && `${stat.ino}:${stat.ctimeMs}`;
  };
  const prints = knownOutputs.map(print);
  return async (before: string | null, after: string | null) => {
    const paths = (await workspace.changedPaths(before, after)) ?? [];
    const added = paths.length ? ((await workspace.changedPaths(before, after, 'added')) ?? []) : [];
    const untouched = knownOutputs.filter(
      (entry, index) => print(entry) === prints[index] && !paths.some((path) => isWithin(path, entry)),
    );
    return { wrote: byFolder(paths), added: added.slice(0, MOST_PATHS), untouched };
  };
}

/** A coverage report can be thousands of files, so a top folder in which a check wrote many stands for them all. */
function byFolder(paths: readonly string[]): string[] {
  if (paths.length <= MOST_PATHS) return [...paths];
  const top = (path: string) => path.slice(0, path.indexOf('/') + 1) || path;
  const counts = new Map<string, number>();
  for (const path of paths) counts.set(top(path), (counts.get(top(path)) ?? 0) + 1);
  const isOutput = (path: string) => (counts.get(top(path)) ?? 0) > MOST_PATHS / 2;
  return [...new Set(paths.map((path) => (isOutput(path) ? top(path) : path)))].slice(0, MOST_PATHS);
}
