import { relative, resolve } from 'node:path';
import type { Checkpoints } from '../../git/checkpoints.ts';
import { inspect } from '../../git/inspect.ts';
import { isInside } from '../../notebooks/folders.ts';
import { quotedList } from '../../protocol/quote.ts';
import { matchClaims } from '../claims/match-files.ts';
import { type Finding, flag } from './finding.ts';

const MOST_FILES = 50;

/** Of the files that a reply claims and of `earlier` ones, those that are there and that no commit would take. */
export async function ignoredClaims(
  checkpoints: Checkpoints,
  reply: string,
  earlier: readonly string[],
  notebook: string,
): Promise<string[]> {
  const { workdir, prefix, git } = checkpoints.shadow.repository;
  const exists = (path: string) => inspect(resolve(workdir, path)) !== undefined;
  const claims = matchClaims(reply, [], { roots: [`${workdir}/`, prefix], exists }).unmatched.map(({ path }) => path);
  const isElsewhere = (path: string) =>
    path === '' || ['..', '.git', '.loopd', relative(workdir, notebook)].some((folder) => isInside(path, folder));
  const candidates = [...new Set([...earlier, ...claims].map((path) => relative(workdir, resolve(workdir, path))))]
    .filter((path) => !isElsewhere(path) && exists(path))
    .slice(0, 500)
    .filter((path) => !checkpoints.covers(path))
    .slice(0, MOST_FILES);
  const ignored: string[] = [];
  for (const path of candidates) {
    // One by one, since git gives up at a path behind a link or in a submodule.
    const { code } = await git(['check-ignore', '-q', '--', `./${path}`], { allow: [1, 128] });
    if (code === 0) ignored.push(path);
  }
  return ignored;
}

export function ignoredFilesFlag(paths: readonly string[]): Finding[] {
  const text =
    `Claimed by the executor, in this step or an earlier one, but ignored by git, so no commit will hold it: ` +
    `${quotedList(paths)}. If the work needs it, it will fail in a fresh checkout.`;
  return paths.length ? [flag('ignored-file', text)] : [];
}
