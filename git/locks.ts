import { readFileSync, readlinkSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { listPids } from '../processes/table.ts';
import { inspect } from './inspect.ts';

const STALE_LOCK_MS = 2000;

/**
 * A lock in loopd's worktree that outlasts a moment is a killed process's, unless git is still at work in `top`, as
 * while the user writes a commit message.
 */
export async function clearStaleLock(path: string, top: string): Promise<void> {
  const lock = inspect(path);
  if (!lock) return;
  const wait = Math.min(STALE_LOCK_MS, lock.mtimeMs + STALE_LOCK_MS - Date.now());
  if (wait > 0) await sleep(wait);
  if (inspect(path)?.mtimeMs !== lock.mtimeMs) return;
  const holder = listPids().find((pid) => isGitIn(pid, top));
  if (holder) throw new Error(`a git command (pid ${holder}) is at work in the worktree, and holds ${path}`);
  rmSync(path, { force: true });
}

function isGitIn(pid: string, top: string): boolean {
  try {
    return readFileSync(`/proc/${pid}/comm`, 'utf8') === 'git\n' && readlinkSync(`/proc/${pid}/cwd`) === top;
  } catch {
    return false;
  }
}
