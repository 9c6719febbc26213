import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { launch } from '../support/pairing.ts';
import { cleanEnv, scratch, writeFiles } from '../support/scratch.ts';

// Written by the release that introduced the format. Never regenerate it: users have notebooks like it.
const FIXTURE = fileURLToPath(new URL('../fixtures/format-1', import.meta.url));

test('a pairing and a job stored in format 1 open whole, and the pairing goes on', async () => {
  const [project, env] = [scratch(), cleanEnv(scratch())];
  for (const name of ['p', 'jobs.d']) cpSync(join(FIXTURE, name), join(project, '.loopd', name), { recursive: true });
  for (const name of ['agent.sh', 'loopd.yaml', 'done.txt']) cpSync(join(FIXTURE, name), join(project, name));
  writeFiles(project, { answered: '' });
  const loopd = (...args) => launch(args, { env, cwd: project }).done;
  const read = (name) => readFileSync(join(project, '.loopd/p', name), 'utf8');
  const log = read('log.md');

  expect((await loopd('research', 'list', '.')).stdout).toMatch(/ask-049bf99a.*Which name\?/);
  await loopd('resume', '.', 'p', 'keep it');
  const { code, stdout } = await loopd('start', '.', 'p', '--no-wait');
  expect([code, read('log.md').startsWith(log)]).toEqual([0, true]);
  expect(stdout).toMatch(/caveats .*\(Q1\): Is it enough\?\n[\s\S]*1 step, 5 turns/);
  expect(read('to-architect-1.md')).toBe('[seq:1]\nWritten.\nFILES: done.txt\n');
  expect(read('brief.md')).toMatch(/Write done.txt[\s\S]*asked "Keep the name\?", answered: keep it/);
});
