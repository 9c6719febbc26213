import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { commitStep } from '../../git/commit.ts';
import { createWorktree, worktreeEnv } from '../../git/worktree.ts';
import { checkpointsOf, commitAll, filesIn, repository } from '../support/repository.ts';
import { git, scratch, writeFiles } from '../support/scratch.ts';

beforeEach(() => {
  vi.stubEnv('GIT_CONFIG_GLOBAL', '/dev/null');
});
afterEach(() => vi.unstubAllEnvs());

const optionsFor = (project, copy = []) => ({ project, pairing: 'p', path: join(scratch(), "it's here"), copy });

async function accept(workdir, message = 'Step') {
  await commitStep(workdir, await (await checkpointsOf(workdir)).take('after'), message);
}

test('a subfolder project gets a tree, and a commit a step', async () => {
  const top = repository({ 'app/a': '1', 'app/gone': '', 'lib/b': '', '.gitignore': '.env\n' });
  const project = join(top, 'app');
  writeFiles(project, { '.env': 'secret', a: 'uncommitted' });
  writeFiles(top, { '.git/hooks/pre-commit': 'exit 1' });
  git(top, 'config', 'commit.gpgSign', 'true');
  const options = optionsFor(project, ['.env', 'absent']);
  const { workdir, branch, warnings } = await createWorktree(options);
  expect(workdir).toBe(join(options.path, 'app'));
  expect(warnings).toEqual([expect.stringContaining('1 path stays behind'), expect.stringContaining('absent')]);
  expect(['a', '.env'].map((path) => readFileSync(join(workdir, path), 'utf8'))).toEqual(['1', 'secret']);

  writeFiles(workdir, { 'new/c': '3' });
  rmSync(join(workdir, 'gone'));
  await accept(workdir, 'Step 1');
  await accept(workdir, 'Step 1');
  expect(git(top, 'log', '--format=%an %s', branch)).toBe('loopd Step 1\nTest work');
  expect(filesIn(top, branch)).toEqual(['.gitignore', 'app/a', 'app/new/c', 'lib/b']);
  expect(git(workdir, 'status', '--porcelain')).toBe('');
});

test('a commit obeys line-ending rules, and holds neither copied secrets nor the files of a submodule', async () => {
  const project = repository({ '.gitattributes': '*.bat text eol=crlf\n', 'old.bat': 'a\r\n' });
  git(project, '-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', repository({ x: '' }), 'sub');
  commitAll(project);
  writeFiles(project, { 'key.pem': 'not even ignored' });
  const { workdir, branch } = await createWorktree(optionsFor(project, ['key.pem']));
  git(workdir, '-c', 'protocol.file.allow=always', 'submodule', '-q', 'update', '--init');
  writeFiles(workdir, { 'new.bat': 'b\r\n' });
  await accept(workdir);
  expect(git(project, 'diff', '--name-status', 'main', branch)).toBe('A\tnew.bat');
  expect(git(project, 'cat-file', '-s', `${branch}:new.bat`)).toBe('2');
});

test("an executor's own commits are kept, on the branch or beside it", async () => {
  const project = repository({ a: '' });
  const { workdir, branch } = await createWorktree(optionsFor(project));
  writeFiles(workdir, { b: '' });
  commitAll(workdir);
  await accept(workdir);
  git(workdir, 'switch', '-qc', 'mine');
  writeFiles(workdir, { c: '' });
  commitAll(workdir);
  writeFiles(workdir, { d: '' });
  await accept(workdir);
  expect(git(project, 'log', '--format=%s', branch)).toBe('Step\nwork\nwork\nwork');
  expect(filesIn(project, branch)).toEqual(['a', 'b', 'c', 'd']);
});

test('it is found again, finished after a crash, and remade from its branch', async () => {
  const project = repository({ a: '1' });
  writeFiles(project, { '.env': 'first' });
  const options = optionsFor(project, ['.env']);
  const { workdir } = await createWorktree(options);
  const admin = git(workdir, 'rev-parse', '--absolute-git-dir');
  for (const name of ['index', 'loopd.json']) rmSync(join(admin, name));
  rmSync(join(workdir, 'a'));
  expect(await createWorktree(options)).toMatchObject({ created: true });
  writeFiles(workdir, { a: 'work', '.env': 'edited' });
  rmSync(join(workdir, '.git'));
  rmSync(join(admin, 'index'));
  expect(await createWorktree(options)).toMatchObject({ created: false, warnings: [] });
  expect(readFileSync(join(workdir, '.env'), 'utf8')).toBe('edited');
  await accept(workdir);
  rmSync(workdir, { recursive: true });
  expect(await createWorktree(options)).toMatchObject({ created: true });
  expect(readFileSync(join(workdir, 'a'), 'utf8')).toBe('work');
});

test('pairings that start together each get their tree', async () => {
  const project = repository({ a: '1' });
  const trees = await Promise.all([...'abcd'].map((pairing) => createWorktree({ ...optionsFor(project), pairing })));
  expect(trees.map(({ workdir }) => git(workdir, 'branch', '--show-current'))).toEqual(
    trees.map((tree) => tree.branch),
  );
});

test('refusals name their cause and leave nothing behind', async () => {
  await expect(createWorktree(optionsFor(scratch()))).rejects.toThrow('needs git and a repository');
  await expect(createWorktree(optionsFor(repository()))).rejects.toThrow('no commit yet');
  const project = repository({ a: '' });
  symlinkSync(scratch(), join(project, 'out'));
  for (const entry of ['../x', scratch(), 'out/x', '.', '.git/config']) {
    await expect(createWorktree(optionsFor(project, [entry]))).rejects.toThrow('leads outside');
  }
  git(project, 'branch', 'loopd/p');
  await expect(createWorktree(optionsFor(project))).rejects.toThrow('loopd did not make it');
  expect(git(project, 'worktree', 'list').split('\n')).toHaveLength(1);
});

test('an active virtual environment is dropped', () => {
  const env = { VIRTUAL_ENV: '/p/.venv', CONDA_PREFIX: '/c/envs/x', PATH: '/p/.venv/bin:/c/envs/x/bin/:/usr/bin' };
  expect({ ...env, ...worktreeEnv(env) }).toEqual({ PATH: '/usr/bin' });
  expect(worktreeEnv({ CONDA_PREFIX: '/c', CONDA_DEFAULT_ENV: 'base', PATH: '/c/bin' })).toEqual({});
});
