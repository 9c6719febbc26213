import { existsSync } from 'node:fs';
import { type AcceptedConfig, hasFinished } from '../protocol/pairing/state.ts';
import type { Context } from './context.ts';
import { lookUp } from './git/standing.ts';
import { repositoryForWorktree } from './git/worktree.ts';
import { untilStopped } from './interruption.ts';
import { begin, obeyStop } from './steering.ts';
import { ensureWorktree, removeWorktreeAgain } from './tasks/place-worktree.ts';
import { isKeptAsChecked, recheckIfChanged } from './tasks/recheck.ts';

export interface StartUp {
  settings: AcceptedConfig;
  worktree?: boolean;
  lockTree(): Promise<void>;
  signal: AbortSignal;
}

/** What a daemon does before its first tick. A signal or a STOP may cut it short, and then no tick must follow. */
export async function startUp(
  context: Context,
  { settings, worktree = false, lockTree, signal }: StartUp,
): Promise<{ cutShort: boolean; afterLoop?: () => Promise<void> }> {
  const { pairing, workspace } = context;
  const claimTree = () => ensureWorktree(context, worktree).then(lockTree);
  let afterLoop: (() => Promise<void>) | undefined;

  const finished = await untilStopped(context, signal, async () => {
    // A worktree that was merged and cleaned up comes back only if there is something to do or to check.
    const cleanedUp = hasFinished(pairing.state) && !existsSync(workspace.workdir);
    if (!cleanedUp) await claimTree();
    pairing.observe({ type: 'opened', state: pairing.state });
    await begin(context, settings);
    const staysFinished = hasFinished(pairing.state);
    if (cleanedUp) {
      if (staysFinished ? await isKeptAsChecked(context) : pairing.state.status === 'stopped') return;
      if (staysFinished) afterLoop = await planRemoval(context);
      await claimTree();
    }
    if (staysFinished) await recheckIfChanged(context, { always: cleanedUp });
  });
  if (finished) return { cutShort: false, afterLoop };
  obeyStop(pairing);
  if (hasFinished(pairing.state)) {
    pairing.dispatch({
      type: 'remark',
      tag: 'warning',
      text: 'stopped before it could tell whether the tree has changed',
    });
  }
  return { cutShort: true };
}

/** Call it before a removed worktree comes back to be checked. If it passes, things are left as they were found. */
async function planRemoval(context: Context): Promise<() => Promise<void>> {
  const { pairing } = context;
  const { git } = await repositoryForWorktree(pairing.place.project);
  const [tip, head] = await Promise.all([
    lookUp(git, `refs/heads/${pairing.state.worktree?.branch}`),
    lookUp(git, 'HEAD'),
  ]);
  return async () => {
    const { reason, lastCommit } = pairing.state;
    if (reason === 'complete' && lastCommit === (tip || head)) await removeWorktreeAgain(context, { withBranch: !tip });
  };
}
