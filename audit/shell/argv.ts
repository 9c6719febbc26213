import { delimiter, isAbsolute, join } from 'node:path';
import { isProgram } from '../../processes/path.ts';

/** The argv that runs a shell command of the user's: under bash where it exists, else under sh. */
export function shellArgv(script: string, searchPath = `${process.env.PATH}:/usr/bin:/bin`): string[] {
  const folders = searchPath.split(delimiter).filter((folder) => isAbsolute(folder));
  const bash = folders.map((folder) => join(folder, 'bash')).find(isProgram);
  // A command must mean the same for everyone. With --norc bash leaves ~/.bashrc alone, which it would read if it took
  // its stdin for a remote login; with -p it ignores BASH_ENV, SHELLOPTS, CDPATH and exported functions.
  return bash ? [bash, '--norc', '-p', '-c', script, 'bash'] : ['/bin/sh', '-c', script, 'sh'];
}
