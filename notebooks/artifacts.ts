import { type Dirent, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** LOOPD_ARTIFACTS: where agents and checks leave screenshots and the like, beside the other files of a step or turn. */

const MOST_ENTRIES = 2000;

export const artifactsIn = (folder: string) => join(folder, 'artifacts');

/** The files below `folder`, relative to it, those nearest the top first. No link is followed. */
export function listArtifacts(folder: string): string[] {
  const files: string[] = [];
  const folders = [''];
  for (const below of folders) {
    for (const entry of entriesOf(join(folder, below))) {
      if (files.length + folders.length > MOST_ENTRIES) return files;
      if (entry.isDirectory()) folders.push(join(below, entry.name));
      else if (entry.isFile()) files.push(join(below, entry.name));
    }
  }
  return files;
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // Whatever an agent has made of the folder, it holds nothing to show.
    return [];
  }
}
