import { constants, copyFileSync, lstatSync, mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isAbsent, listFolder, readIfPresent } from '../../notebooks/files.ts';
import { realPath } from '../../notebooks/paths.ts';
import type { TurnRequest } from '../adapter.ts';
import type { Report } from '../report.ts';

/** What is copied from each folder without being named: earlier prompts of the conversation may point to it. */
const RECENT = { files: 200, folders: 12, depth: 2, fileBytes: 1024 * 1024 };
/** Gemini CLI opens no larger file. */
const MAX_FILE_BYTES = 20 * 1024 * 1024;

interface Copies {
  folder: string;
  /** For the end of the prompt. */
  note: string;
}

/** The prompt holds what matters most, so a turn can do without the copies. */
export function tryCopies(request: TurnRequest, report: Report, scratch: () => string): Copies | undefined {
  try {
    return copyIgnoredFiles(request, scratch);
  } catch (error) {
    report.notice(`gemini cannot open loopd's files in this turn, as they could not be copied: ${error}`);
    return undefined;
  }
}

/**
 * Gemini CLI's file tools refuse what git ignores in the project, as it does loopd's folders, and a reader has no
 * shell. So it gets copies outside the project: of what the prompt names, and of what is recent.
 */
function copyIgnoredFiles(
  { rights, cwd, prompt, readDirs = [] }: TurnRequest,
  scratch: () => string,
): Copies | undefined {
  if (rights.kind !== 'read-only') return undefined;
  const inside = readDirs.map((dir) => relative(realPath(cwd), realPath(dir)));
  const dirs = inside.filter((dir) => dir && !`${dir}/`.startsWith('../') && !isHiddenByUser(cwd, dir));
  if (dirs.length === 0) return undefined;
  const folder = realPath(scratch());
  const mentions = prompt
    .split('\n')
    .filter((line) => dirs.some((dir) => line.includes(dir)))
    .join('\n');

  function copyFolder(dir: string, depth: number): void {
    mkdirSync(join(folder, dir), { recursive: true });
    const room = { files: RECENT.files, folders: depth < RECENT.depth ? RECENT.folders : 0 };
    // Links are left out: they could lead to what the reader may not open.
    for (const { path, stats } of newestFirst(cwd, dir)) {
      const isNamed = mentions.includes(path);
      if (stats.isDirectory() && (isNamed || room.folders-- > 0)) copyFolder(path, depth + 1);
      const maxBytes = isNamed || (depth > 0 && mentions.includes(dir)) ? MAX_FILE_BYTES : RECENT.fileBytes;
      if (stats.isFile() && stats.size <= maxBytes && (isNamed || room.files-- > 0)) {
        copyIfPresent(join(cwd, path), join(folder, path));
      }
    }
  }

  for (const dir of dirs) copyFolder(dir, 0);
  const places = dirs.map((dir) => `- for ${join(cwd, dir)}, open ${join(folder, dir)}`);
  const opening = 'Your tools cannot open these folders, so read their files in the copies made for this turn:';
  const closing = 'The copies of earlier turns are gone. In your answer, give the original paths.';
  return { folder, note: ['\n', opening, ...places, closing].join('\n') };
}

/** Whether a line of the user's .geminiignore names the folder, or one around it. */
function isHiddenByUser(cwd: string, dir: string): boolean {
  const lines = (readIfPresent(join(cwd, '.geminiignore')) ?? '').split('\n');
  const paths = lines.map((line) => line.trim().replace(/^(\*\*)?\/|\/\*{0,2}$/g, ''));
  return paths.some((path) => `${dir}/`.startsWith(`${path}/`));
}

function newestFirst(cwd: string, dir: string) {
  return listFolder(join(cwd, dir))
    .filter((name) => !name.startsWith('.'))
    .flatMap((name) => {
      const stats = lstatSync(join(cwd, dir, name), { throwIfNoEntry: false });
      return stats ? [{ path: join(dir, name), stats }] : [];
    })
    .sort((one, other) => other.stats.mtimeMs - one.stats.mtimeMs);
}

/** A running job may have just removed the file. */
function copyIfPresent(from: string, to: string): void {
  try {
    copyFileSync(from, to, constants.COPYFILE_FICLONE);
  } catch (error) {
    if (!isAbsent(error)) throw error;
  }
}
