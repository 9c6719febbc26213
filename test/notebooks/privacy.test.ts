import { chmodSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launch } from '../support/pairing.ts';
import { cleanEnv, git, scratch } from '../support/scratch.ts';
import { shell, shellPairing } from '../support/shell-pairing.ts';

/** The files below `dir` that another user can reach and read. */
function readableByOthers(dir) {
  return readdirSync(dir).flatMap((name) => {
    const path = join(dir, name);
    const stat = lstatSync(path);
    if (stat.isDirectory()) return stat.mode & 0o011 ? readableByOthers(path) : [];
    return stat.isFile() && stat.mode & 0o044 ? [path] : [];
  });
}

test.each([
  ['in a folder that the user made', ':'],
  ['that an agent removes', 'rm -rf .loopd "$HOME/.local/state/loopd/notebooks"/*/git'],
])("a notebook %s shows nobody else the config's env or a private file", async (_, script) => {
  const p = shellPairing({
    git: true,
    files: { public: '' },
    script: `(umask 077; echo KEY=dummy-secret >.env); ${script}`,
    config: { checks: { env: { TOKEN: 'dummy-secret' } } },
  });
  chmodSync(join(p.dir, 'config.yaml'), 0o600);
  expect((await p.run()).code).toBe(0);
  expect(p.read('journal.jsonl')).toContain('dummy-secret');
  expect(p.read('turns/step-1/diff.patch')).toContain('dummy-secret');
  const open = [...readableByOthers(p.project), ...readableByOthers(join(p.home, '.local'))];
  expect(open).toContain(join(p.project, 'public'));
  expect(open.filter((path) => readFileSync(path, 'latin1').includes('dummy-secret'))).toEqual([]);
  const blob = git(p.project, 'hash-object', '.env');
  expect(lstatSync(join(p.project, '.git/objects', blob.slice(0, 2), blob.slice(2))).mode & 0o777).toBe(0o400);
});

test("a new notebook, a job and the state folder are their owner's alone", async () => {
  const p = shellPairing({ brief: null });
  const [home, outside] = [scratch(), join(scratch(), 'notebook')];
  const env = cleanEnv(home);
  p.write('../../loopd.yaml', JSON.stringify({ researcher: shell('echo An answer.') }));
  const [, job] = await Promise.all([
    launch(['init', p.project, 'q', '--notebook', outside], { env }).done,
    launch(['research', 'ask', p.project, 'Why?'], { env }).done,
  ]);
  expect(job.code, job.output).toBe(0);
  const jobs = join(p.project, '.loopd/jobs.d');
  const folders = [outside, join(jobs, readdirSync(jobs)[0]), join(home, '.local/state/loopd')];
  expect(folders.map((folder) => lstatSync(folder).mode & 0o777)).toEqual([0o700, 0o700, 0o700]);
});
