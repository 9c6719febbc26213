import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { delimiter, dirname, join, relative, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listFolder, readIfPresent, temporaryName } from '../../notebooks/files.ts';
import { realPath } from '../../notebooks/paths.ts';
import { errorMessage, LoopdError } from '../../protocol/errors.ts';
import { plural, shellWord } from '../../protocol/text.ts';
import { RECORD, recordWorktree } from './commit.ts';
import { findRepository, type Repository } from './repository.ts';
import { line, records, userGit } from './run.ts';
import { inspect } from './stage.ts';

export { commitStep } from './commit.ts';

export interface WorktreeOptions {
  project: string;
  pairing: string;
  /** Where the worktree goes, outside the project. */
  path: string;
  /** Files and folders to bring along, relative to the project. */
  copy: readonly string[];
}

export interface Worktree {
  /** The project's folder inside the worktree. */
  workdir: string;
  branch: string;
  /** The repository's shared git folder, which a sandboxed executor needs in order to commit. */
  gitDir: string;
  /** The files were checked out just now, so they need their setup. */
  created: boolean;
  warnings: string[];
}

/** Gives a pairing its own tree on `loopd/<pairing>`, or finds it again. Safe to repeat after a crash. */
export async function createWorktree({ project, pairing, path: wanted, copy }: WorktreeOptions): Promise<Worktree> {
  const repository = await repositoryForWorktree(project);
  const copied = copy.map((entry) => confined(repository.workdir, entry));
  const path = realPath(resolve(wanted));
  const branch = `loopd/${pairing}`;
  const workdir = resolve(path, repository.prefix);
  const warnings: string[] = [];

  // The index is the last thing that a checkout writes, and the record follows it.
  const finished = (dir: string) => ['index', RECORD].some((name) => existsSync(join(dir, name)));
  const created = !adminFolders(repository, path).some(finished) || listFolder(path).length === 0;
  if (created) {
    warnings.push(...(await patiently(path, () => claimBranch(repository, branch))));
    await patiently(path, () => checkOut(repository, path, branch));
    if (existsSync(join(path, '.gitmodules'))) {
      warnings.push(
        'The worktree has empty submodules. To fill them, put "git submodule update --init" in worktree.setup.',
      );
    }
  } else if (!existsSync(join(path, '.git'))) {
    await repository.git(['worktree', 'repair'], { allow: [1] });
  }
  mkdirSync(workdir, { recursive: true });
  for (const dir of adminFolders(repository, path)) recordWorktree(dir, { branch, copied });
  for (const entry of copied) {
    const source = join(repository.workdir, entry);
    if (existsSync(source)) copyOnce(realPath(source), join(workdir, confined(workdir, entry)));
    else warnings.push(`worktree.copy names ${entry}, which is not in the project.`);
  }
  return { workdir, branch, gitDir: repository.commonDir, created, warnings };
}

export async function repositoryForWorktree(project: string): Promise<Repository> {
  const repository = await findRepository(project);
  if (repository) return repository;
  throw new LoopdError(`--worktree needs git and a repository that holds ${project}. Run "git init" and commit first.`);
}

/** Overrides that keep the user's active virtual environment, which points at the main tree, out of a worktree. */
export function worktreeEnv(env: NodeJS.ProcessEnv): Record<string, string | undefined> {
  // Conda's base environment belongs to no project, and may be where node or the agent's CLI is installed.
  const conda = env.CONDA_DEFAULT_ENV === 'base' ? undefined : env.CONDA_PREFIX;
  const folders = [env.VIRTUAL_ENV, conda].flatMap((root) => (root ? [resolve(root, 'bin')] : []));
  if (folders.length === 0) return {};
  const names = [
    ...(env.VIRTUAL_ENV ? ['VIRTUAL_ENV', 'VIRTUAL_ENV_PROMPT', 'POETRY_ACTIVE', 'PIPENV_ACTIVE'] : []),
    ...(conda ? ['CONDA_PREFIX', 'CONDA_DEFAULT_ENV', 'CONDA_PROMPT_MODIFIER', 'CONDA_SHLVL'] : []),
  ];
  const PATH = env.PATH?.split(delimiter).filter((entry) => !folders.includes(resolve(entry)));
  return { ...Object.fromEntries(names.map((name) => [name, undefined])), PATH: PATH?.join(delimiter) };
}

/** The commands that merge a worktree's branch, then remove the worktree, the branch and the checkpoints. */
export function mergeCommands(at: { project: string; path: string; branch: string; pairing: string }): string[] {
  const git = `git -C ${shellWord(at.project)}`;
  return [
    `${git} merge ${shellWord(at.branch)}`,
    `${git} worktree remove ${shellWord(at.path)}`,
    `${git} branch -d ${shellWord(at.branch)}`,
    `${git} for-each-ref --format='delete %(refname)' ${shellWord(`refs/loopd/${at.pairing}/`)} | ${git} update-ref --stdin`,
  ];
}

function confined(root: string, entry: string): string {
  const path = resolve(root, entry);
  const inside = relative(root, path);
  if (![path, realPath(path)].every((each) => each.startsWith(`${root}/`)) || /^\.(git|loopd)(\/|$)/.test(inside)) {
    throw new LoopdError(
      `worktree.copy names "${entry}", which leads outside the project's files. ` +
        'Name a file or folder inside it, or fetch this one in worktree.setup.',
    );
  }
  return inside;
}

/** Makes sure that the branch exists and is loopd's. Git drops the mark in its config together with the branch. */
async function claimBranch({ git, prefix, top }: Repository, branch: string): Promise<string[]> {
  const mark = `branch.${branch}.loopdProject`;
  const exists = async (name: string) => (await git(['rev-parse', '-q', '--verify', name], { allow: [1] })).code === 0;
  if (await exists(`refs/heads/${branch}`)) {
    if (line(await git(['config', '--get', mark], { allow: [1] })) === `./${prefix}`) {
      return [`The worktree goes on from the existing branch ${branch}.`];
    }
    throw new LoopdError(
      `The branch ${branch} exists, and loopd did not make it for this project. ` +
        `Choose another name for the pairing, or rename the branch: git branch -m ${branch} NEW-NAME`,
    );
  }
  if (!(await exists('HEAD^{commit}'))) {
    throw new LoopdError(`--worktree starts from HEAD, but ${top} has no commit yet. Commit first.`);
  }
  if (await exists('refs/heads/loopd')) {
    throw new LoopdError(`Git cannot have ${branch} beside the branch loopd. Rename it: git branch -m loopd NEW-NAME`);
  }
  const dirty = records(await git(['status', '--porcelain', '-z', '--no-renames', '--ignore-submodules=dirty']));
  await git(['config', mark, `./${prefix}`]);
  await git(['update-ref', '-m', 'loopd: created from HEAD', `refs/heads/${branch}`, 'HEAD', '']);
  const left = dirty.filter((record) => !record.endsWith('.loopd/')).length;
  return left ? [`The worktree starts from HEAD: uncommitted work in ${plural(left, 'path')} stays behind.`] : [];
}

async function checkOut(repository: Repository, path: string, branch: string): Promise<void> {
  const halfMade = adminFolders(repository, path);
  if (halfMade.length === 0 && listFolder(path).length > 0) {
    throw new LoopdError(`${path} is in the way of the worktree, and is none of this repository's. Move it away.`);
  }
  for (const dir of [path, ...halfMade]) rmSync(dir, { recursive: true, force: true });
  mkdirSync(dirname(path), { recursive: true });
  await userGit(repository.top)(['worktree', 'add', '--quiet', '--no-checkout', path, branch]);
  await userGit(path)(['reset', '--quiet', '--hard', '--no-recurse-submodules']);
}

/** Two pairings that start together contend for the repository's config and its list of worktrees. */
async function patiently<T>(path: string, work: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (error instanceof LoopdError) throw error;
      if (attempt === 8 || !/lock|worktrees\//.test(errorMessage(error))) {
        throw new LoopdError(`Cannot make the worktree ${path}: ${errorMessage(error)}. Mend that, then start again.`);
      }
      await sleep(attempt * 40 * (1 + Math.random()));
    }
  }
}

/** Git's own folders for the worktree at `path`. */
function adminFolders({ commonDir }: Repository, path: string): string[] {
  return listFolder(join(commonDir, 'worktrees'))
    .map((name) => join(commonDir, 'worktrees', name))
    .filter((dir) => resolve(dir, readIfPresent(join(dir, 'gitdir'))?.trimEnd() ?? '') === join(path, '.git'));
}

/** Copies what is missing, each part whole or not at all, and leaves what the pairing has changed since. */
function copyOnce(source: string, target: string): void {
  const present = inspect(target);
  if (present?.isDirectory() && inspect(source)?.isDirectory()) {
    for (const name of listFolder(source)) copyOnce(join(source, name), join(target, name));
  } else if (!present) {
    mkdirSync(dirname(target), { recursive: true });
    const temporary = temporaryName(target).replace(/(?<!\d)\d+\.tmp$/, 'tmp');
    rmSync(temporary, { recursive: true, force: true });
    cpSync(source, temporary, { recursive: true, verbatimSymlinks: true });
    renameSync(temporary, target);
  }
}
