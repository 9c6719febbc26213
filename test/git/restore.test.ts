import { chmodSync, existsSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { planRestore, restoreTree } from '../../git/restore.ts';
import { checkpointsOf, repository, snapshot, userState } from '../support/repository.ts';
import { git, scratch, writeFiles } from '../support/scratch.ts';

async function prepared(files, folder = '') {
  const top = repository({ 'outside.txt': 'x' });
  const dir = join(top, folder);
  writeFiles(dir, files);
  const checkpoints = await checkpointsOf(dir);
  const restore = async (to) => {
    const from = await checkpoints.take('rewind');
    await restoreTree(checkpoints, from, to);
    return from;
  };
  return { top, dir, checkpoints, restore };
}

test.each(['', 'deep/äpp'])('a restore is exact, and so is its undoing (project in "%s")', async (folder) => {
  const files = { '.gitattributes': '* text=auto eol=crlf ident\n', mixed: 'a\r\nb\n$Id$\n', 'run.sh': '', file: '1' };
  const { top, dir, checkpoints, restore } = await prepared({ ...files, 'folder/a': '2', 'linked/a': '3' }, folder);
  git(top, 'config', 'core.autocrlf', 'true');
  symlinkSync('file', join(dir, 'link'));
  const [then, state, to] = [snapshot(top), userState(top), await checkpoints.take('1-before')];

  const elsewhere = scratch();
  writeFiles(elsewhere, { a: 'not ours' });
  for (const path of ['file', 'folder', 'link', 'linked']) rmSync(join(dir, path), { recursive: true });
  writeFiles(dir, { mixed: 'a\nb\n$Id$\n', 'file/in/it': '', folder: '', link: '', 'new/deep/:x\ny': '' });
  symlinkSync(elsewhere, join(dir, 'linked'));
  chmodSync(join(dir, 'run.sh'), 0o755);
  const now = snapshot(top);

  const plan = await planRestore(checkpoints, await checkpoints.take('rewind'), to);
  expect(plan).toContainEqual({ path: 'new/deep/:x\ny', status: 'deleted' });
  expect(plan).toContainEqual({ path: 'mixed', status: 'modified' });
  expect(snapshot(top)).toEqual(now);
  const undo = await restore(to);
  expect(snapshot(top)).toEqual(then);
  expect(readFileSync(join(elsewhere, 'a'), 'utf8')).toBe('not ours');
  await restore(undo);
  expect(snapshot(top)).toEqual(now);
  expect(userState(top)).toEqual(state);
});

test.each(['', 'app'])('files that are ignored now, or were then, stay (project in "%s")', async (folder) => {
  const { dir, checkpoints, restore } = await prepared({ '.gitignore': '.env\n', '.env': 'secret' }, folder);
  const to = await checkpoints.take('a');
  writeFiles(dir, { '.gitignore': 'deps/\n', 'new/deps/x': 'installed', 'new/code': '' });
  const now = snapshot(dir);
  const undo = await restore(to);
  expect(['.env', 'new/deps/x', 'new/code'].map((path) => existsSync(join(dir, path)))).toEqual([true, true, false]);
  await restore(undo);
  expect(snapshot(dir)).toEqual(now);
});

test.each([
  ['an ignored file', { data: 'old' }, { data: 'precious' }, 'data'],
  ['an ignored folder', { data: 'old' }, { 'data/x': 'precious' }, 'data/x'],
  ['an ignored file where a folder was', { 'data/x': 'old' }, { data: 'precious' }, 'data'],
])('%s in the way is refused before anything changes', async (_, old, precious, named) => {
  const { dir, checkpoints, restore } = await prepared({ ...old, a: '1' });
  const to = await checkpoints.take('a');
  rmSync(join(dir, 'data'), { recursive: true });
  writeFiles(dir, { ...precious, '.gitignore': 'data\n', a: '2' });
  const now = snapshot(dir);
  await expect(restore(to)).rejects.toThrow(`\n  ${named}\nMove them away`);
  expect(snapshot(dir)).toEqual(now);
});

test('an edit after the last checkpoint, or a lost checkpoint, is refused', async () => {
  const { dir, checkpoints, restore } = await prepared({ a: '1' });
  const to = await checkpoints.take('a');
  writeFiles(dir, { a: '2' });
  const from = await checkpoints.take('b');
  writeFiles(dir, { a: 'typed while the question was open' });
  await expect(restoreTree(checkpoints, from, to)).rejects.toThrow('Files changed');
  await expect(restore('1'.repeat(40))).rejects.toThrow('is not in this repository');
  expect(readFileSync(join(dir, 'a'), 'utf8')).toBe('typed while the question was open');
});

test('a private file stays private', async () => {
  const { dir, checkpoints, restore } = await prepared({ key: '1' });
  chmodSync(join(dir, 'key'), 0o600);
  const to = await checkpoints.take('a');
  writeFiles(dir, { key: '2' });
  await restore(to);
  expect(statSync(join(dir, 'key')).mode & 0o777).toBe(0o600);
});

test.runIf(process.platform === 'linux')('a name that is no UTF-8 is restored', async () => {
  const { dir, checkpoints, restore } = await prepared({ a: '' });
  const name = Buffer.concat([Buffer.from(`${dir}/caf`), Buffer.from([0xe9])]);
  const to = await checkpoints.take('a');
  writeFileSync(name, 'x');
  const undo = await restore(to);
  expect(existsSync(name)).toBe(false);
  await restore(undo);
  expect(readFileSync(name, 'utf8')).toBe('x');
});
