import { chmodSync, mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { findRepository } from '../../git/repository.ts';
import { line } from '../../git/run.ts';
import { locate, privateFolder } from '../../notebooks/paths.ts';
import { checkpointsOf, repository } from '../support/repository.ts';
import { cleanEnv, scratch, writeFiles } from '../support/scratch.ts';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test("another user's repository is found once the environment calls it safe, and no other setting gets in", async () => {
  const project = repository({ a: '1' });
  const [home, bin] = [scratch(), scratch()];
  const { PATH } = cleanEnv(home);
  writeFiles(bin, { git: `#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec ${PATH}/git "$@"\n` });
  chmodSync(join(bin, 'git'), 0o755);
  const env = { PATH: bin, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_COUNT: '1' };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  for (const [index, [key, value]] of [
    ['core.excludesFile', 'mine'],
    ['Safe.Directory', project],
  ].entries()) {
    vi.stubEnv(`GIT_CONFIG_KEY_${index}`, key);
    vi.stubEnv(`GIT_CONFIG_VALUE_${index}`, value);
  }
  expect(await findRepository(project)).toBeNull();

  vi.stubEnv('GIT_CONFIG_COUNT', '2');
  const found = await findRepository(project);
  expect(found?.top).toBe(project);
  expect(line(await found.git(['config', 'core.excludesFile'], { allow: [1] }))).toBe('');
  expect(await (await checkpointsOf(project)).take('before')).toBeTruthy();
});

test('a project typed in another letter case has the same repository, notebook and private folder', async () => {
  const top = repository({ 'app/a': '1' });
  const [onDisk, typed] = [join(top, 'app'), join(top, 'APP')];
  // As on a Mac: both spellings exist, and only the system's own call knows which is the disk's.
  mkdirSync(typed, { recursive: true });
  const { native } = realpathSync;
  vi.spyOn(realpathSync, 'native').mockImplementation((path) => native(path).replace(typed, onDisk));
  expect(await findRepository(typed)).toMatchObject({ workdir: onDisk, prefix: 'app/' });
  expect(locate(typed, 'p', join(typed, 'notes'))).toEqual(locate(onDisk, 'p', join(onDisk, 'notes')));
  expect(privateFolder(join(typed, 'notes'))).toBe(privateFolder(join(onDisk, 'notes')));
});

test('a git that was killed does not pass for a folder with no repository', async () => {
  const [project, bin] = [repository({ a: '1' }), scratch()];
  writeFiles(bin, { git: '#!/bin/sh\nkill -9 $$\n' });
  chmodSync(join(bin, 'git'), 0o755);
  vi.stubEnv('PATH', bin);
  await expect(findRepository(project)).rejects.toThrow('SIGKILL');
});
