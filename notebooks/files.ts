import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { EXIT, errorCode, LoopdError } from '../protocol/errors.ts';
import { despiteDeletion } from './deletion.ts';
import { makeFolders } from './folders.ts';

interface WriteOptions {
  /** Files that the journal can rebuild skip the sync. */
  sync?: boolean;
  /** Asked at the last moment; true leaves the file as it is. */
  unless?: () => boolean;
}

/** Replaces a file in one step. */
export function writeAtomic(path: string, data: string | Uint8Array, options: WriteOptions = {}): void {
  despiteDeletion(dirname(path), () => replace(path, data, options));
}

function replace(path: string, data: string | Uint8Array, { sync = true, unless }: WriteOptions): void {
  const temporary = writeTemporary(path, data, sync);
  if (unless?.()) {
    fs.rmSync(temporary, { force: true });
    return;
  }
  try {
    fs.renameSync(temporary, path);
  } catch (error) {
    if (errorCode(error) !== 'EISDIR') throw error;
    setAside(path);
    fs.renameSync(temporary, path);
  }
  if (sync) syncFolder(dirname(path));
}

/** Creates a file, whole or not at all. Returns false, and changes nothing, if it exists. */
export function createOnce(path: string, data: string): boolean {
  return despiteDeletion(dirname(path), () => create(path, data));
}

function create(path: string, data: string): boolean {
  if (fs.lstatSync(path, { throwIfNoEntry: false })) return false;
  const temporary = writeTemporary(path, data, true);
  try {
    fs.linkSync(temporary, path);
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    if (errorCode(error) === 'ENOENT') throw error;
    // Some file systems (FAT, shared folders of virtual machines) have no hard links.
    fs.writeFileSync(path, data, { flag: 'wx' });
  } finally {
    fs.rmSync(temporary, { force: true });
  }
  return true;
}

export function temporaryName(path: string): string {
  return join(dirname(path), `.${basename(path)}.${process.pid}.tmp`);
}

/** Removes the temporary files that killed processes left in a folder. */
export function removeLeftovers(folder: string, isAlive: (pid: number) => boolean): void {
  for (const name of listFolder(folder)) {
    const pid = Number(/^\..+\.(\d+)\.tmp$/.exec(name)?.[1]);
    if (pid && !isAlive(pid)) fs.rmSync(join(folder, name), { force: true, recursive: true });
  }
}

function writeTemporary(path: string, data: string | Uint8Array, sync: boolean): string {
  const temporary = temporaryName(path);
  const fd = inFolder(temporary, () => fs.openSync(temporary, 'w'));
  try {
    fs.writeFileSync(fd, data);
    if (sync) fs.fsyncSync(fd);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw Object.assign(error as Error, { path });
  } finally {
    fs.closeSync(fd);
  }
  return temporary;
}

/** Runs a write to `path`, and once more after creating its folder if that is missing. */
export function inFolder<T>(path: string, write: () => T): T {
  try {
    return naming(path, write);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
    return despiteDeletion(dirname(path), () => {
      makeFolders(dirname(path));
      return naming(path, write);
    });
  }
}

/** Node names the file when opening it fails, but not when writing to it does. */
export function naming<T>(path: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw errorCode(error) ? Object.assign(error as Error, { path }) : error;
  }
}

export function syncFolder(path: string): void {
  const fd = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(fd);
  } catch (error) {
    if (errorCode(error) !== 'EINVAL' && errorCode(error) !== 'ENOTSUP') throw error;
  } finally {
    fs.closeSync(fd);
  }
}

/** Moves something that is in the way to a name of its own, and returns that name. */
export function setAside(path: string): string {
  const kept = `${path}.damaged-${Date.now()}`;
  fs.renameSync(path, kept);
  return kept;
}

export function readIfPresent(path: string): string | undefined {
  try {
    return fs.readFileSync(path, 'utf8');
  } catch (error) {
    if (isAbsent(error) || errorCode(error) === 'EISDIR') return undefined;
    throw error;
  }
}

/** Up to `length` bytes from `position`; fewer where the file ends. */
export function readAt(path: string, position: number, length: number): Buffer {
  const fd = fs.openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(length, fs.fstatSync(fd).size - position)));
    return buffer.subarray(0, fs.readSync(fd, buffer, 0, buffer.length, position));
  } finally {
    fs.closeSync(fd);
  }
}

/**
 * The first `maxBytes` of a regular file, and whether it lay still while they were read. Undefined if it is missing or
 * of another kind, such as a pipe, which is not waited for.
 */
export function readStart(
  path: string,
  maxBytes: number,
  flags = 0,
): { bytes: Buffer; stat: fs.Stats; still: boolean } | undefined {
  let fd: number;
  try {
    fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | flags);
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw error;
  }
  try {
    const stat = fs.fstatSync(fd);
    if (!stat.isFile()) return undefined;
    const buffer = Buffer.allocUnsafe(Math.min(stat.size, maxBytes));
    const bytes = buffer.subarray(0, fs.readSync(fd, buffer));
    return { bytes, stat, still: bytes.length === buffer.length && fs.fstatSync(fd).mtimeMs === stat.mtimeMs };
  } finally {
    fs.closeSync(fd);
  }
}

/** The content of a JSON file, or undefined if it is missing or no JSON object. */
export function readJsonObject(path: string): Record<string, unknown> | undefined {
  const text = readIfPresent(path);
  try {
    const value = JSON.parse(text?.replace(/^\ufeff/, '') ?? '');
    return value && typeof value === 'object' && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function listFolder(path: string): string[] {
  try {
    return fs.readdirSync(path);
  } catch (error) {
    if (isAbsent(error)) return [];
    throw error;
  }
}

export function isAbsent(error: unknown): boolean {
  return errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR';
}

/** Changes whenever the file is written or replaced, also by a tool that keeps its size and mtime. */
export function fingerprint(path: string): string | undefined {
  const stat = fs.statSync(path, { throwIfNoEntry: false });
  return stat && `${stat.ino}:${stat.size}:${stat.mtimeMs}:${stat.ctimeMs}`;
}

const DISK_FAULTS: Record<string, [cause: string, wayOut: string]> = {
  ENOSPC: ['the disk is full', 'Free some space'],
  EDQUOT: ['the disk quota is used up', 'Free some space'],
  EFBIG: ['the file size limit is reached', 'Raise the limit (ulimit -f)'],
  EROFS: ['the file system is read-only', 'Make it writable'],
  EACCES: ['permission is denied', 'Give your user access to it'],
  EPERM: ['permission is denied', 'Give your user access to it'],
  EIO: ['the disk reports an I/O error', 'Check the disk'],
};

/** Turns a full or read-only disk into an error for the user; returns any other error as it is. */
export function explainDiskFault(error: unknown): unknown {
  const { path, syscall } = (error ?? {}) as { path?: string; syscall?: string };
  const masked = syscall === 'mkdir' && errorCode(error) === 'ENOENT';
  const fault = DISK_FAULTS[(masked && path ? whyNoFolder(path) : errorCode(error)) ?? ''];
  if (!fault || !syscall || /^(spawn|kill|listen)/.test(syscall)) return error;
  const file = path?.replace(/\/\.([^/]+)\.\d+\.tmp$/, '/$1') ?? 'a file';
  return new LoopdError(
    `Cannot use ${file}: ${fault[0]}. ${fault[1]}, then run the same command again. Nothing recorded is lost.`,
    EXIT.failed,
  );
}

/** A recursive `mkdir` reports a full or read-only disk as ENOENT. A plain one gives the true cause. */
function whyNoFolder(path: string): string | undefined {
  let parent = dirname(path);
  while (!fs.existsSync(parent)) parent = dirname(parent);
  try {
    fs.rmdirSync(fs.mkdtempSync(join(parent, '.loopd-')));
    return undefined;
  } catch (error) {
    return errorCode(error);
  }
}
