import { cpSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packageFolders } from '../../audit/findings/left-out-files.ts';
import type { Checkpoints } from '../../git/checkpoints.ts';
import { filesUnder } from '../../git/copy.ts';
import { inspect } from '../../git/inspect.ts';
import { fromRaw, records } from '../../git/run.ts';
import { makeOwnerOnlyFolders } from '../../notebooks/folders.ts';
import { privateFolder } from '../../notebooks/paths.ts';
import { errorCode } from '../../protocol/errors.ts';
import type { PairingState } from '../../protocol/pairing/state.ts';
import { quotedList } from '../../protocol/quote.ts';
import type { Site } from '../context.ts';
import { type Desk, warn } from './bench.ts';

/** Files that no commit holds are never deleted for the user: they go to a folder that `gc` leaves alone. */

/** What is in a worktree, is in no commit, and would be missed: paths from its top. Call it after a checkpoint. */
export async function filesToKeep(state: PairingState, { largeFiles, shadow }: Checkpoints, project: string) {
  const { workdir, prefix, git } = shadow.repository;
  const all = await filesUnder(workdir, state.settings?.config.worktree.copy ?? []);
  const tracked = new Set(all.length ? records(await git(['ls-files', '-z'])).map(fromRaw) : []);
  const installed = packageFolders(all);
  const copied = new Set([...all, ...(state.worktree?.copiedFiles ?? [])]);
  const isEdited = (path: string) =>
    !tracked.has(path) &&
    !installed.some((folder) => path.startsWith(folder)) &&
    differs(join(workdir, path), join(project, path));
  const paths = [
    ...largeFiles.map(({ path }) => path).filter((path) => !copied.has(path)),
    ...state.ignoredFiles.filter((path) => !path.split('/').includes('node_modules')),
    ...[...copied].filter(isEdited),
  ];
  return [...new Set(paths)].filter((path) => inspect(join(workdir, path))).map((path) => prefix + path);
}

function differs(copy: string, original: string): boolean {
  const [one, other] = [inspect(copy), inspect(original)];
  if (!one?.isFile()) return false;
  return !other?.isFile() || one.size !== other.size || !readFileSync(copy).equals(readFileSync(original));
}

/** Moves files below `root` to the pairing's folder for them, which is on record first. It replaces nothing there. */
export function setAside({ pairing }: Site, root: string, paths: readonly string[]): void {
  const stamp = new Date().toISOString().replace(/[-:.]/g, '');
  const folder = pairing.state.setAsideIn ?? join(privateFolder(pairing.place.dir, 'set-aside'), stamp);
  for (const path of paths) {
    const from = join(root, path);
    if (!inspect(from)) continue;
    if (!pairing.state.setAsideIn) pairing.dispatch({ type: 'set-aside', folder });
    const to = join(folder, inspect(join(folder, path)) ? stamp : '', path);
    makeOwnerOnlyFolders(dirname(to));
    try {
      renameSync(from, to);
    } catch (error) {
      if (errorCode(error) !== 'EXDEV') throw error;
      cpSync(from, to, { recursive: true, verbatimSymlinks: true });
      rmSync(from, { recursive: true, force: true });
    }
  }
}

/** The same in the middle of a landing, where the user is told at once. `why` follows the files' names. */
export function setAsideAndTell(desk: Desk, root: string, paths: readonly string[], why: string): void {
  const present = paths.filter((path) => inspect(join(root, path)));
  if (present.length === 0) return;
  setAside(desk, root, present);
  warn(desk, `${quotedList(present, 5)} ${why}, and went to ${desk.pairing.state.setAsideIn}`);
}
