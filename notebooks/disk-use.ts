import { lstatSync, readdirSync } from 'node:fs';

/** The bytes in a file, or in all files below a folder. No link is followed, and what cannot be read counts as nothing. */
export function diskUse(path: string): number {
  try {
    const stat = lstatSync(path);
    return stat.isDirectory()
      ? readdirSync(path).reduce((total, name) => total + diskUse(`${path}/${name}`), 0)
      : stat.size;
  } catch {
    return 0;
  }
}
