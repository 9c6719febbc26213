import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { readIfPresent, readJsonObject } from './files.ts';
import { foldersUp, listPairingNames } from './paths.ts';

/**
 * The project that `folder` is in: the nearest folder above it with notebooks, also by way of a git worktree's main
 * checkout, or else with a loopd.yaml. Shell prompts ask, so it starts no git.
 */
export function findProject(folder = process.cwd()): string {
  const here = foldersUp(folder);
  const candidates = [...here, ...inMainCheckout(folder, here.at(-1) ?? folder)];
  const hasNotebooks = (each: string) =>
    existsSync(join(each, '.loopd', 'jobs.d')) || listPairingNames(each).length > 0;
  return candidates.find(hasNotebooks) ?? here.find((each) => existsSync(join(each, 'loopd.yaml'))) ?? folder;
}

function inMainCheckout(folder: string, top: string): string[] {
  const link = /^gitdir: (.+)/.exec(readLink(join(top, '.git')))?.[1];
  if (!link) return [];
  const gitDir = resolve(top, link.trim());
  // loopd's own worktree names its notebook, whose project may be a folder beside this one.
  const notebook = readJsonObject(join(gitDir, 'loopd.json'))?.notebook;
  const own =
    typeof notebook === 'string' && basename(dirname(notebook)) === '.loopd' ? [dirname(dirname(notebook))] : [];
  const common = readLink(join(gitDir, 'commondir')).trim();
  return [...own, ...(common ? foldersUp(join(dirname(resolve(gitDir, common)), relative(top, folder))) : [])];
}

/** Empty for a folder, as `.git` is in a main checkout. */
function readLink(path: string): string {
  try {
    return readIfPresent(path) ?? '';
  } catch {
    return '';
  }
}
