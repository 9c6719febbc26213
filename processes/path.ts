import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

export function isRunnable(program: string, path: string | undefined, cwd: string): boolean {
  const folders = program.includes('/') ? [''] : (path ?? '/usr/bin:/bin').split(delimiter);
  return folders.some((folder) => isProgram(resolve(cwd, folder, program)));
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
