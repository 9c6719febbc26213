import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

export function isRunnable(program: string, path: string | undefined, cwd: string): boolean {
  const folders = program.includes('/') ? [''] : (path ?? '/usr/bin:/bin').split(delimiter);
  return folders.some((folder) => {
    try {
      const file = resolve(cwd, folder, program);
      accessSync(file, constants.X_OK);
      return statSync(file).isFile();
    } catch {
      return false;
    }
  });
}
