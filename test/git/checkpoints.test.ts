import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { checkpointsOf, commitAll, dirtyRepository, filesIn, repository, userState } from '../support/repository.ts';
import { git, scratch, writeFiles } from '../support/scratch.ts';

afterEach(() => vi.unstubAllEnvs());

test('there are none without a repository, in an ignored folder, or without git', async () => {
  const dir = repository({ '.gitignore': 'scratch/\n' });
  writeFiles(dir, { 'scratch/project/a': '' });
  expect(await checkpointsOf(scratch())).toBeNull();
  expect(await checkpointsOf(join(dir, 'scratch'))).toBeNull();
  expect(await checkpointsOf(join(dir, 'scratch/project'))).toBeNull();
  vi.stubEnv('PATH', scratch());
  expect(await checkpointsOf(dir)).toBeNull();
});

test('a dirty repository stays as it was, no hook or driver runs, and work in a submodule shows', async () => {
  const { dir, ran } = dirtyRepository();
  const state = userState(dir);
  for (const name of ['GIT_DIR', 'GIT_INDEX_FILE', 'GIT_WORK_TREE', 'GIT_OBJECT_DIRECTORY', 'GIT_NAMESPACE']) {
    vi.stubEnv(name, join(scratch(), 'wrong'));
  }
  const checkpoints = await checkpointsOf(dir);
  const before = await checkpoints.take('1-before');
  renameSync(join(dir, 'untracked.txt'), join(dir, 'moved.txt'));
  writeFiles(dir, { 'a.txt': 'new\n', 'sub/lib.c': 'int y;\n' });
  const after = await checkpoints.take('1-after');
  expect(await checkpoints.changes(before, after)).toEqual([
    { path: 'a.txt', status: 'modified' },
    { path: 'moved.txt', oldPath: 'untracked.txt', status: 'renamed' },
    { path: 'sub/lib.c', status: 'modified' },
  ]);
  const diff = join(scratch(), 'gone/step.diff');
  await checkpoints.writeDiff(before, after, diff);
  expect(readFileSync(diff, 'utf8')).toContain('-staged\n+new\n');
  expect(userState(dir)).toEqual(state);
  expect(existsSync(ran)).toBe(false);
});

test('a repeated label keeps every tree through gc, and an unchanged tree adds no ref', async () => {
  const dir = repository();
  const checkpoints = await checkpointsOf(dir);
  const trees = [];
  for (const content of ['1', '2', '2']) {
    writeFiles(dir, { a: content });
    trees.push(await checkpoints.take(trees.length < 2 ? '1-after' : '2-before'));
  }
  git(dir, 'gc', '-q', '--prune=now');
  expect(trees.map((tree) => git(dir, 'show', `${tree}:a`))).toEqual(['1', '2', '2']);
  expect(git(dir, 'for-each-ref', 'refs/loopd/p/').split('\n')).toHaveLength(2);
});

test('a subfolder reached by a symlink is the root of its checkpoints, and notebooks stay out', async () => {
  const top = repository({ 'other/x': '', '.gitignore': '*.log\n', 'app [1]/.gitignore': '!.loopd\n!.loopd/**\n' });
  const link = join(scratch(), 'link');
  symlinkSync(join(top, 'app [1]'), link);
  writeFiles(link, { a: '', 'x.log': '', '.loopd/p/log.md': '', 'nøtes*/brief.md': '', 'nøtes2/keep': '' });
  const checkpoints = await checkpointsOf(link, { exclude: [join(link, 'nøtes*'), scratch()] });
  const tree = await checkpoints.take('a');
  expect(filesIn(top, tree)).toEqual(['.gitignore', 'a', 'nøtes2/keep']);
  writeFiles(top, { 'other/x': 'not ours' });
  expect(await checkpoints.take('b')).toBe(tree);
  expect(['a', 'nøtes2', 'x.log'].map((path) => checkpoints.covers(path))).toEqual([true, true, false]);
});

test('an empty project, and an ignored notebook folder, work', async () => {
  const top = repository({ '.gitignore': 'notes\n' });
  mkdirSync(join(top, 'app/notes'), { recursive: true });
  const checkpoints = await checkpointsOf(join(top, 'app'), { exclude: [join(top, 'app/notes')] });
  const empty = await checkpoints.take('a');
  git(join(top, 'app'), 'init', '-q');
  writeFiles(top, { 'app/a': '', 'app/notes/b': '' });
  expect(await checkpoints.changes(empty, await checkpoints.take('b'))).toEqual([{ path: 'a', status: 'added' }]);
  expect(filesIn(top, await (await checkpointsOf(repository())).take('a'))).toEqual([]);
});

test('files in nested repositories are ordinary files, with or without a commit', async () => {
  const dir = repository({ a: '' });
  const checkpoints = await checkpointsOf(dir);
  await checkpoints.take('a');
  repository({ one: '', '.gitignore': 'junk\n' }, join(dir, 'with'));
  repository({}, join(dir, 'with/without'));
  repository({}, join(dir, 'empty'));
  writeFiles(dir, { 'with/junk': '', 'with/without/two': '' });
  const tree = await checkpoints.take('b');
  expect(filesIn(dir, tree)).toEqual(['a', 'with/.gitignore', 'with/one', 'with/without/two']);
  expect(await checkpoints.take('c')).toBe(tree);
});

test('a checkpoint holds what is tracked or not ignored, whatever earlier ones held', async () => {
  const dir = repository({ 'kept.log': '1' });
  writeFiles(dir, { '.gitignore': '*.log\n', 'other.log': '', 'deps/x': '', mine: '', '.git/info/exclude': 'mine\n' });
  const checkpoints = await checkpointsOf(dir);
  const files = async () => filesIn(dir, await checkpoints.take('a'));
  expect(await files()).toEqual(['.gitignore', 'deps/x', 'kept.log']);
  writeFiles(dir, { '.gitignore': '*.log\ndeps\n' });
  expect(await files()).toEqual(['.gitignore', 'kept.log']);
  rmSync(join(dir, 'kept.log'));
  expect(await files()).toEqual(['.gitignore']);
  writeFiles(dir, { 'kept.log': '2' });
  expect(await files()).toEqual(['.gitignore', 'kept.log']);
});

test('commits and branch switches are no change, and a pipe or an unreadable file is no failure', async () => {
  const dir = repository({ a: '1' });
  writeFiles(dir, { b: '2' });
  const checkpoints = await checkpointsOf(dir);
  const tree = await checkpoints.take('a');
  git(dir, 'switch', '-qc', 'other');
  commitAll(dir);
  execFileSync('mkfifo', [join(dir, 'pipe')]);
  expect(await checkpoints.take('b')).toBe(tree);
  writeFiles(dir, { secret: 'x', c: '3' });
  chmodSync(join(dir, 'secret'), 0);
  expect(filesIn(dir, await checkpoints.take('c'))).toEqual(expect.arrayContaining(['a', 'b', 'c']));
});

test('stale locks, a damaged index and pruned objects are mended', async () => {
  const dir = repository();
  const privateDir = scratch();
  writeFiles(dir, { 'src/a': 'never committed' });
  const tree = await (await checkpointsOf(dir, { privateDir })).take('a');
  const ref = git(dir, 'for-each-ref', '--format=%(refname)');
  const damages = [
    () => writeFiles(privateDir, { 'checkpoints.git/index.lock': '' }),
    () => writeFiles(privateDir, { 'checkpoints.git/index': 'garbage' }),
    () => writeFiles(dir, { [`.git/${ref}.lock`]: '' }),
    () => git(dir, 'update-ref', '-d', ref) + git(dir, 'gc', '-q', '--prune=now'),
  ];
  for (const damage of damages) {
    damage();
    expect(await (await checkpointsOf(dir, { privateDir })).take('a')).toBe(tree);
    expect(git(dir, 'show', `${ref}:src/a`)).toBe('never committed');
  }
});

test('a removed repository is an error, and a new one is used', async () => {
  const dir = repository({ a: '1' });
  const checkpoints = await checkpointsOf(dir);
  await checkpoints.take('a');
  rmSync(join(dir, '.git'), { recursive: true });
  await expect(checkpoints.take('b')).rejects.toThrow('no longer in a git repository');
  git(dir, 'init', '-q', '--object-format=sha256');
  expect(git(dir, 'show', `${await checkpoints.take('c')}:a`)).toBe('1');
});

test("the documented command drops one pairing's checkpoints and no other's", async () => {
  const dir = repository({ a: '1' });
  for (const pairing of ['my-task', 'my-task-2']) await (await checkpointsOf(dir, { pairing })).take('a');
  const manual = readFileSync(new URL('../../docs/audit.md', import.meta.url), 'utf8');
  execFileSync('sh', ['-c', manual.match(/^git .*update-ref --stdin$/m)[0]], { cwd: dir });
  expect(git(dir, 'for-each-ref', '--format=%(refname)', 'refs/loopd')).toMatch(/^refs\/loopd\/my-task-2\/\S+$/);
});
