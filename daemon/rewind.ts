import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { rewindObstacle } from '../git/obstacles.ts';
import { planRestore, restoreTree } from '../git/restore.ts';
import { throwIfCancelled } from '../git/scope.ts';
import { readStanding } from '../git/standing.ts';
import { listFolder, readJsonObject, writeAtomic } from '../notebooks/files.ts';
import { readState } from '../notebooks/history.ts';
import { inboxName } from '../notebooks/inbox.ts';
import { holderOf } from '../notebooks/lock.ts';
import { commandFor, type Place } from '../notebooks/paths.ts';
import { EXIT, errorMessage, LoopdError } from '../protocol/errors.ts';
import type { PairingState } from '../protocol/pairing/state.ts';
import type { Site } from './context.ts';
import { untilStopped } from './interruption.ts';
import { withPairing } from './open.ts';
import { commitAccepted } from './tasks/commit.ts';
import { ensureWorktree } from './tasks/place-worktree.ts';

export interface RewindTarget {
  /** Completes "how it stood …". */
  label: string;
  tree: string;
  /** The worktree's HEAD at that time. */
  head?: string;
}

/** Finds the checkpoint that `to` names: a step's number, `undo` or `undo-K`. It changes nothing. */
export function findRewind(place: Place, to: string): RewindTarget & { state: PairingState } {
  const targets = new Map<string, RewindTarget>();
  const state = readState(place.dir, (fact, { step }, at) => {
    // Where the journal does not say, git's reflog does, to the second.
    const head = ('head' in fact && fact.head) || `HEAD@{${new Date(Math.max(0, at - 1000)).toISOString()}}`;
    if (fact.type === 'turn-started' && step?.before && !targets.has(`${step.seq}`)) {
      targets.set(`${step.seq}`, { label: `before dispatch ${step.seq}`, tree: step.before, head });
    }
    if (fact.type !== 'rewind') return;
    const undo = { label: `before rewind ${fact.number}`, tree: fact.undo, head };
    targets.set('undo', undo).set(`undo-${fact.number}`, undo);
  });
  if (state.running?.external === false && holderOf(place.dir)) throw new LoopdError(busy(place));
  const target = targets.get(to.replace(/^0+(?=\d)/, ''));
  if (target) return { ...target, state };
  const steps = [...targets.keys()].filter((key) => /^\d/.test(key));
  const known = steps.length
    ? `Steps ${steps[0]} to ${steps.at(-1)} have one, except any that never ran.`
    : 'No step has one: checkpoints need a git repository, and a step that has begun.';
  throw new LoopdError(`There is no checkpoint for "${to}". ${known}`);
}

/** Brings the worktree in line with the project, which may have been moved or copied since the last daemon ran. */
export async function prepareRewind(place: Place, to: string): Promise<ReturnType<typeof findRewind>> {
  const target = findRewind(place, to);
  const { worktree } = target.state;
  if (worktree && !existsSync(worktree.workdir)) {
    const reopen = `${commandFor(place, 'say', '"WHY"')} && ${commandFor(place, 'start')}`;
    throw new LoopdError(
      `The worktree ${worktree.workdir} is gone, so there is nothing to rewind. To go on in a new one: ${reopen}`,
    );
  }
  if (!worktree || holderOf(place.dir)) return target;
  await withPairing(place, 'rewind', (site) => ensureWorktree(site, false));
  return findRewind(place, to);
}

/** Rewinds through the running daemon, or by itself if there is none. Returns the rewind's number. */
export async function rewind(place: Place, { label, tree, head }: RewindTarget): Promise<number> {
  const holder = holderOf(place.dir);
  if (!holder) {
    return withPairing(place, 'rewind', async (site) => {
      await site.lockTree();
      if (site.pairing.state.running?.external === false) site.pairing.dispatch({ type: 'turn-lost' });
      const number = await perform(site, { label, tree, head });
      await commitAccepted(site);
      return number;
    });
  }
  const request = join(place.dir, 'inbox', inboxName('rewind'));
  writeAtomic(request, JSON.stringify({ format: 1, token: holder.token, label, tree, head }));
  while (!existsSync(`${request}-done`) && holderOf(place.dir)?.token === holder.token) {
    throwIfCancelled();
    await sleep(25);
  }
  const result = readJsonObject(`${request}-done`);
  for (const path of [request, `${request}-done`]) rmSync(path, { force: true });
  if (typeof result?.number === 'number') return result.number;
  if (result) throw new LoopdError(String(result.problem));
  throw new LoopdError(
    'The daemon ended before it answered. See log.md for whether it rewound, then try again.',
    EXIT.failed,
  );
}

/** The daemon's side: a request that was meant for an earlier daemon is dropped. */
export async function serveRewinds(site: Site, token: string, working: boolean, signal: AbortSignal): Promise<void> {
  const { place } = site.pairing;
  for (const name of listFolder(join(place.dir, 'inbox')).filter((file) => /^[^.].*\.rewind$/.test(file))) {
    const path = join(place.dir, 'inbox', name);
    const request = readJsonObject(path);
    rmSync(path, { force: true });
    if (request?.token !== token) continue;
    const { running, status } = site.pairing.state;
    let result: object = {
      problem: 'The daemon was stopped. If log.md does not say that it rewound, its next start may.',
    };
    try {
      if (working || (running?.role === 'executor' && status === 'active')) throw new LoopdError(busy(place));
      const head = typeof request.head === 'string' ? request.head : undefined;
      await untilStopped(site, signal, async () => {
        result = { number: await perform(site, { label: String(request.label), tree: String(request.tree), head }) };
      });
    } catch (error) {
      result = { problem: errorMessage(error) };
    }
    writeAtomic(`${path}-done`, JSON.stringify(result));
  }
}

function busy(place: Place): string {
  return `A turn or a check is running. Run "${commandFor(place, 'pause')}", let it finish, then rewind.`;
}

async function perform(site: Site, { label, tree, head }: RewindTarget): Promise<number> {
  const { pairing, workspace } = site;
  const checkpoints = await workspace.checkpoints();
  if (!checkpoints)
    throw new LoopdError(`${workspace.workdir} is no longer in a git repository, so it cannot be rewound.`);
  const standing = pairing.state.worktree && (await readStanding(workspace.workdir));
  const obstacle = standing && (await rewindObstacle(standing, head));
  if (obstacle) throw new LoopdError(`Nothing was restored. ${obstacle}`);
  const undo = await checkpoints.take(`rewind-${pairing.state.rewinds + 1}`);
  await planRestore(checkpoints, undo, tree).finally(throwIfCancelled);
  pairing.dispatch({ type: 'rewind', label, target: tree, undo, head: standing?.head });
  const problem = await restore(site);
  if (problem) throw new LoopdError(problem, EXIT.failed);
  return pairing.state.rewinds;
}

/** Finishes a rewind that a crash cut short. */
export async function restoreRewound(site: Site): Promise<void> {
  await restore(site);
}

async function restore({ pairing, workspace }: Site): Promise<string | undefined> {
  const { rewinding } = pairing.state;
  const checkpoints = await workspace.checkpoints();
  try {
    if (!checkpoints || !rewinding) throw new Error('there is no git repository');
    await restoreTree(checkpoints, await checkpoints.take('rewind'), rewinding.target);
  } catch (error) {
    throwIfCancelled();
    pairing.dispatch({ type: 'rewind-failed', problem: errorMessage(error) });
    return errorMessage(error);
  }
  pairing.dispatch({ type: 'rewound', paths: (await workspace.changedPaths(rewinding.undo, rewinding.target)) ?? [] });
  return undefined;
}
