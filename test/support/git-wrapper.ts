import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { toolPath } from './processes.ts';

/** While $HOME/armed exists, a git call of the pairing's with these words runs the shell text `instead`. */
export function wrapGit(p, words, instead) {
  const path = join(p.env.PATH, 'git');
  const script = `#!/bin/sh\ncase "$*" in *'${words}'*) [ -e '${p.home}/armed' ] && { ${instead}; };; esac
    exec '${toolPath('git')}' "$@"`;
  rmSync(path);
  writeFileSync(path, script, { mode: 0o755 });
}
