import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { quotedList } from '../../protocol/evidence/quote.ts';
import { isWithin } from '../../protocol/text.ts';
import type { Site } from '../context.ts';
import { findRepository } from '../git/repository.ts';
import { throwIfCancelled } from '../git/scope.ts';
import { inspect } from '../git/stage.ts';
import { lookUp, readStanding } from '../git/standing.ts';

/** "Complete" was said of one tree. A later start says it again only of that tree, or after checking the new one. */
export async function recheckIfChanged(site: Site, { always }: { always: boolean }): Promise<void> {
  const what = (await changeSinceComplete(site)) ?? (always ? CHANGED : undefined);
  if (what) site.pairing.dispatch({ type: 'changed-since-complete', what });
}

const CHANGED = 'the tree has changed since it was complete';

async function changeSinceComplete({ pairing, workspace }: Site): Promise<string | undefined> {
  const { reason, resultsTree, jobOutputs, worktree, lastCommit, completedAt } = pairing.state;
  if (reason === 'changed') return CHANGED;
  if (!worktree && !(await workspace.checkpoints())) {
    const skipped = (path: string) => path === '.loopd' || join(workspace.workdir, path) === pairing.place.dir;
    const path = completedAt === null ? undefined : await firstNewer(workspace.workdir, '', completedAt, skipped);
    return path === undefined ? undefined : `${CHANGED}: ${quotedList([path || '.'])}`;
  }
  const tree = await workspace.checkpoint('complete');
  if (!tree || !resultsTree) return 'nothing shows that the tree is still the one that was complete';
  const paths = tree === resultsTree ? [] : await workspace.changedPaths(resultsTree, tree);
  const edited = paths?.filter((path) => !jobOutputs.some((entry) => isWithin(path, entry)));
  if (!edited) return CHANGED;
  if (edited.length) return `${CHANGED}: ${quotedList(edited, 5)}`;
  if (!worktree) return undefined;
  if (!lastCommit) return `nothing shows that ${worktree.branch} holds the tree that was complete`;
  const tip = (await workspace.attempt(() => readStanding(workspace.workdir)))?.tip;
  return tip === lastCommit ? undefined : `${worktree.branch} has changed since it was complete`;
}

/** For a worktree that was removed: whether its branch, or else the HEAD it was merged into, is what passed. */
export async function isKeptAsChecked({ pairing }: Site): Promise<boolean> {
  const { worktree, lastCommit, resultsTree, reason } = pairing.state;
  const repository = await findRepository(pairing.place.project);
  if (!repository || !worktree || reason !== 'complete') return false;
  const { git, prefix } = repository;
  const kept = (await lookUp(git, `refs/heads/${worktree.branch}`)) || 'HEAD';
  const passed = lastCommit ? await lookUp(git, `${lastCommit}^{tree}`) : resultsTree;
  return Boolean(passed) && passed === (await lookUp(git, `${kept}:${lastCommit ? '' : prefix}`));
}

/** Without git only times can tell. A folder's shows that something in it was removed. */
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
