import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createPairing, launch } from '../support/pairing.ts';
import { writeFiles } from '../support/scratch.ts';

const status = (p, flags = [], nodeArgs = []) =>
  launch(['status', ...flags], { env: p.env, cwd: p.project, nodeArgs }).done;
const cells = (stdout, name) =>
  stdout
    .split('\n')
    .find((line) => line.startsWith(name))
    .split(/ {2,}/);

// Makes the command fail if it loads one of them.
const HOOK = `export const resolve = (name, ...rest) => {
  if (/^(zod|yaml|execa|commander)/.test(name)) throw new Error('loaded ' + name);
  return rest[1](name, rest[0]);
};`;
const asUrl = (source) => `data:text/javascript,${encodeURIComponent(source)}`;
const NO_HEAVY_PACKAGES = ['--import', asUrl(`(await import('node:module')).register(${JSON.stringify(asUrl(HOOK))})`)];

test('the table shows what runs, what has died and what cannot be read, and loads no heavy package', async () => {
  const p = createPairing({ executor: ({ hold }) => hold('work') });
  const daemon = p.start();
  await p.reached('work');
  const live = cells((await status(p)).stdout, 'p ');
  expect(live.slice(1, 5)).toEqual(['active', 'executor', '1', '0/1']);
  expect(live.slice(5)).toEqual([
    expect.stringMatching(/^\d turns?, /),
    expect.stringMatching(/^the executor, since /),
  ]);

  daemon.child.kill('SIGKILL');
  await daemon.done;
  const asked = {
    ...p.state(),
    status: 'paused',
    reason: 'escalated',
    hold: { id: 'question-1', kind: 'question', text: 'keep\x1b[2J it?\nOr?' },
  };
  writeFiles(join(p.project, '.loopd'), {
    'asks/state.json': JSON.stringify(asked),
    'newer/state.json': '{"format": 99}',
    'jobs.d/ask-1/journal.jsonl': 'not\na journal\n',
  });
  cpSync(join(p.project, '.loopd/jobs.d/ask-1'), join(p.project, '.loopd/torn'), { recursive: true });
  const { code, stdout, stderr } = await status(p, [], NO_HEAVY_PACKAGES);
  expect([code, stderr]).toEqual([0, '']);
  expect(cells(stdout, 'p ')).toEqual(expect.arrayContaining(['dead', 'a restart: its daemon is gone']));
  expect(cells(stdout, 'asks').at(-1)).toBe('you (no daemon): keep it? Or?');
  expect(cells(stdout, 'newer').join()).toMatch(/unreadable.*Upgrade loopd/);
  expect(cells(stdout, 'torn').join()).toMatch(/unreadable.*damaged at line 1/);
  expect(cells(stdout, 'ask-1')[1]).toBe('damaged');
  expect(stdout).toContain('  loopd answer . asks "YOUR ANSWER" && loopd start . asks\n');
  expect(stdout).toContain('  loopd start . p\n');

  const { pairings, jobs } = JSON.parse((await status(p, ['--json'])).stdout);
  expect(pairings.map(({ pairing, state, running }) => [pairing, state, running])).toEqual([
    ['asks', 'paused (escalated)', false],
    ['newer', 'unreadable', undefined],
    ['p', 'dead', false],
    ['torn', 'unreadable', undefined],
  ]);
  expect(jobs).toMatchObject([{ id: 'ask-1', status: 'damaged' }]);
});

test('an empty project says how to begin', async () => {
  const p = createPairing({ brief: null });
  expect((await status(p)).stdout).toMatch(/^No pairings or jobs in .*loopd start \. NAME/);
});
