import { cpSync, existsSync, mkdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { fromRaw, records, userGit } from '../../git/run.ts';
import type { RoleConfig } from '../../protocol/config/schema.ts';

/**
 * Makes the folder in which a reviewer is probed, as it must have no shell in the project. It stays empty unless the
 * reviewer's command or arguments name a file of the project, such as a script, which may need the others.
 */
export async function makeProbeCopy({ command = [], args }: RoleConfig, project: string, copy: string): Promise<void> {
  mkdirSync(copy);
  const isInProject = (path: string) =>
    !isAbsolute(path) && join(copy, path).startsWith(`${copy}/`) && existsSync(join(project, path));
  const named = [...command, ...args].filter(isInProject);
  if (named.length === 0) return;
  const tracked = await userGit(project)(['ls-files', '-z']).then(records, () => []);
  for (const path of new Set([...tracked.map(fromRaw).filter(isInProject), ...named])) {
    cpSync(join(project, path), join(copy, path), { recursive: true, verbatimSymlinks: true });
  }
}
