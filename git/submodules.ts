import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { quoted } from '../protocol/quote.ts';
import { findRepository, type Repository } from './repository.ts';
import { entries, fromRaw, GITLINK, line, records, userGit } from './run.ts';
import { lookUp, type Standing } from './standing.ts';

/**
 * A commit holds only the id of a submodule's commit, and one that was made in the worktree would go when that is
 * removed. So each is fetched into the project's own copy of its submodule, and named in `unpushed`.
 */
export async function secureSubmodules({ repository, record }: Standing, commit: string, project: string) {
  const { git, top } = repository;
  const links = entries(await git(['ls-tree', '-r', '-z', '--full-tree', commit]))
    .filter(({ mode }) => mode === GITLINK)
    .map(({ id, path }) => ({ id, path: fromRaw(path) }))
    .filter(({ path }) => existsSync(join(top, path, '.git')));
  const main = links.length ? await findRepository(project) : null;
  const unpushed: string[] = [];
  if (!main) return { unpushed };
  const query = ['config', '-z', '--file', join(top, '.gitmodules'), '--get-regexp', String.raw`\.path$`];
  const declared = records(await git(query, { allow: [1] })).map((entry) => fromRaw(entry).split('\n')[1]);

  for (const { id, path } of links) {
    if (id === (await lookUp(main.git, `HEAD:${path}`))) continue;
    if (!declared.includes(path)) {
      const problem = `the branch has ${quoted(path)} as a link to a nested repository, without its files. Take the link out with "git rm --cached", and commit that`;
      return { unpushed, problem };
    }
    const [made, kept] = [join(top, path), join(main.top, path)];
    if (!line(await userGit(made)(['rev-list', '-1', id, '--not', '--remotes', '--tags']))) continue;
    if (!existsSync(join(kept, '.git'))) {
      throw new Error(
        `the submodule ${path} has commits that exist only in ${made}. Push them, or run "git submodule update --init" in the project`,
      );
    }
    await userGit(kept)([
      'fetch',
      '--quiet',
      '--no-tags',
      '--no-recurse-submodules',
      made,
      `+${id}:refs/heads/${record.branch}`,
    ]);
    unpushed.push(path);
  }
  return { unpushed };
}

/**
 * The filled submodules that hold work of their own: edits, new files, or a commit that the worktree has not committed.
 * Their git folders go with the worktree, so each gets its unpushed commits as a bundle among its files.
 */
export async function bundleUnsavedSubmodules({ git, top }: Repository): Promise<string[]> {
  if (!existsSync(join(top, '.gitmodules'))) return [];
  const status = [
    'status',
    '--porcelain=v2',
    '-z',
    '--no-renames',
    '--untracked-files=normal',
    '--ignore-submodules=none',
  ];
  const paths = records(await git(status, { cwd: top }))
    .map((entry) => fromRaw(entry).split(' '))
    .flatMap((fields) => (fields[0] === '1' && fields[2]?.startsWith('S') ? fields.slice(8).join(' ') : []))
    .filter((path) => existsSync(join(top, path, '.git')));
  for (const path of paths) {
    // Git refuses to make an empty one.
    await userGit(join(top, path))(['bundle', 'create', 'unpushed.bundle', 'HEAD', '--all', '--not', '--remotes'], {
      allow: [128],
    });
  }
  return paths;
}

/** The filled submodules whose files are of another commit than HEAD names. */
export async function submodulesBehind({ git, top }: Repository): Promise<string[]> {
  if (!existsSync(join(top, '.gitmodules'))) return [];
  const args = ['diff', '-z', '--raw', '--no-renames', '--ignore-submodules=dirty', 'HEAD'];
  const fields = records(await git(args, { cwd: top }));
  return fields.flatMap((path, index) =>
    index % 2 && fields[index - 1]?.startsWith(`:${GITLINK} ${GITLINK}`) ? fromRaw(path) : [],
  );
}
