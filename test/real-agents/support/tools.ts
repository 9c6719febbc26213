import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const FOLDER = fileURLToPath(new URL('../../../.ci/tools', import.meta.url));
const TOOLS = ['gh', 'ntfy', 'actionlint', 'shellcheck'];

/** The tests' own copy of a program. */
export const tool = (name) => join(FOLDER, 'bin', name);

/** From conda-forge, unless they are all there. */
export function installTools() {
  if (TOOLS.map(tool).every(existsSync)) return;
  execFileSync(
    'micromamba',
    ['create', '--yes', '--quiet', '--prefix', FOLDER, '--override-channels', '-c', 'conda-forge', ...TOOLS],
    { stdio: ['ignore', 2, 2] },
  );
}
