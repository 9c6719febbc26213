import { constants, realpathSync } from 'node:fs';
import { isAbsent, readStart } from '../notebooks/files.ts';

/**
 * The first `maxBytes` of a file that really lies in one of `folders`, which are real paths. Agents can write in
 * all of them, so a symlink that leads out, a pipe and a device count as missing.
 */
export function readBytesInside(
  folders: string[],
  path: string,
  maxBytes: number,
): { bytes: Buffer; cut: boolean } | null {
  try {
    const real = realpathSync.native(path);
    if (!folders.some((folder) => real.startsWith(`${folder}/`))) return null;
    const file = readStart(real, maxBytes, constants.O_NOFOLLOW);
    return file ? { bytes: file.bytes, cut: file.stat.size > maxBytes } : null;
  } catch (error) {
    if (isAbsent(error)) return null;
    throw error;
  }
}

export function readInside(folders: string[], path: string, maxBytes: number): { text: string; cut: boolean } | null {
  const file = readBytesInside(folders, path, maxBytes);
  return file && { text: file.bytes.toString(), cut: file.cut };
}
