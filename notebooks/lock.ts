import { randomBytes } from 'node:crypto';
import { linkSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode } from '../protocol/errors.ts';
import { despiteDeletion } from './deletion.ts';
import { listFolder, naming, readJsonObject, removeLeftovers, temporaryName } from './files.ts';
import { makeOwnerOnlyFolders } from './folders.ts';
import { startOf } from './liveness.ts';
import { privateFolder } from './paths.ts';

// A lock is a folder of numbered owner files, and the highest one holds it for as long as its process lives.
// Nothing expires, so a suspended holder keeps it; nothing is taken away, so two contenders cannot both win.

export interface Holder {
  pid: number;
  start: string;
  /** Marks every process that the holder starts. */
  token: string;
  /** What is locked. A lock that was copied along with its folder names another, and does not count. */
  dir: string;
  /** What the holder is doing, for the message to whoever is refused. */
  purpose: string;
}

export interface Lock {
  token: string;
  /** Hands the tokens of holders that died to `reap`, and forgets them once it is done. */
  reapEarlier(reap: (token: string) => Promise<unknown>): Promise<void>;
  /** Claims again what went with a deleted folder. Returns the holder, if another process got there first. */
  renew(): Holder | undefined;
  release(): void;
}

export type LockAttempt = { lock: Lock; holder?: undefined } | { lock?: undefined; holder: Holder };

/** Takes the lock of a notebook or a job, whose folder must exist. */
export function lockFolder(dir: string, purpose: string): LockAttempt {
  return acquire(lockFolders(dir), dir, purpose, randomBytes(12).toString('hex'));
}

/** It carries the notebook's token, so that the next pairing on this tree ends what a dead one left running. */
export function lockWorkingTree(root: string, purpose: string, token: string): LockAttempt {
  return acquire([privateFolder(root, 'trees')], root, purpose, token);
}

/** For a folder that is in the state folder already. */
export function lockPrivateFolder(dir: string, purpose: string): LockAttempt {
  return acquire([join(dir, 'lock')], dir, purpose, randomBytes(12).toString('hex'));
}

/** The live process that holds a notebook's or a job's lock. */
export function holderOf(dir: string): Holder | undefined {
  return lockFolders(dir)
    .map((folder) => liveHolder(folder, numbers(folder).at(-1), dir))
    .find(Boolean);
}

/** The purpose of a command that holds a notebook for a moment, to record its effect while no daemon is up. */
export const STEERING = 'steering';

export function daemonOf(dir: string): Holder | undefined {
  const holder = holderOf(dir);
  return holder?.purpose === STEERING ? undefined : holder;
}

// The first is out of an agent's reach; the second also stops a process that has another HOME.
function lockFolders(dir: string): string[] {
  return [join(privateFolder(dir), 'lock'), join(dir, '.lock')];
}

function acquire(folders: string[], dir: string, purpose: string, token: string): LockAttempt {
  const me: Holder = { pid: process.pid, start: startOf(process.pid) ?? '', token, dir, purpose };
  const held: { folder: string; number: number }[] = [];
  const release = () => {
    for (const { folder, number } of held.splice(0)) giveUp(join(folder, `owner-${number}`), token);
  };
  try {
    for (const folder of folders) {
      const result = naming(dirname(folder), () => claim(folder, me));
      if (typeof result !== 'number') {
        release();
        return { holder: result };
      }
      held.push({ folder, number: result });
    }
  } catch (error) {
    release();
    throw error;
  }
  const reapEarlier: Lock['reapEarlier'] = async (reap) => {
    const paths = held.flatMap(({ folder, number }) =>
      numbers(folder)
        .filter((other) => other < number)
        .map((other) => join(folder, `owner-${other}`)),
    );
    const dead = paths.flatMap((path) => readHolder(path, dir) ?? []).filter((holder) => !isAlive(holder));
    for (const earlier of new Set(dead.map((holder) => holder.token))) await reap(earlier);
    for (const path of paths) rmSync(path, { force: true });
    for (const folder of folders) removeLeftovers(folder, (pid) => startOf(pid) !== undefined);
  };
  const renew = () => {
    for (const part of held) {
      const result = claim(part.folder, me);
      if (typeof result === 'number') part.number = result;
      else if (result.token !== token) return result;
    }
    return undefined;
  };
  return { lock: { token, reapEarlier, renew, release } };
}

function claim(folder: string, me: Holder): number | Holder {
  return despiteDeletion(folder, () => claimOnce(folder, me));
}

function claimOnce(folder: string, me: Holder): number | Holder {
  makeOwnerOnlyFolders(folder);
  const record = temporaryName(join(folder, me.token));
  try {
    writeFileSync(record, JSON.stringify(me));
    for (;;) {
      const highest = numbers(folder).at(-1) ?? 0;
      const holder = liveHolder(folder, highest, me.dir);
      if (holder) return holder;
      const mine = join(folder, `owner-${highest + 1}`);
      if (!publish(record, mine, me)) continue;
      // A slow contender can win a number that was already used and cleared away.
      if (numbers(folder).at(-1) === highest + 1) return highest + 1;
      rmSync(mine, { force: true });
    }
  } finally {
    rmSync(record, { force: true });
  }
}

function publish(record: string, path: string, me: Holder): boolean {
  try {
    try {
      linkSync(record, path);
    } catch (error) {
      if (errorCode(error) === 'EEXIST') throw error;
      // A notebook may lie on a file system without hard links.
      writeFileSync(path, JSON.stringify(me), { flag: 'wx' });
    }
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    throw error;
  }
}

// The file stays, since the highest number must never go back. Emptying it needs no free space.
function giveUp(path: string, token: string): void {
  try {
    if (readJsonObject(path)?.token === token) writeFileSync(path, '');
  } catch {
    // It lapses anyway when this process ends.
  }
}

function numbers(folder: string): number[] {
  return listFolder(folder)
    .flatMap((name) => (/^owner-\d+$/.test(name) ? [Number(name.slice(6))] : []))
    .sort((a, b) => a - b);
}

function liveHolder(folder: string, number: number | undefined, dir: string): Holder | undefined {
  const holder = number ? readHolder(join(folder, `owner-${number}`), dir) : undefined;
  return holder && isAlive(holder) ? holder : undefined;
}

function readHolder(path: string, dir: string): Holder | undefined {
  const record = readJsonObject(path);
  return record?.dir === dir && typeof record.token === 'string' ? (record as unknown as Holder) : undefined;
}

function isAlive({ pid, start }: Holder): boolean {
  return startOf(pid) === start;
}
