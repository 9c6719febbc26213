import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sample } from './support/sample.ts';
import { inLanes, scenario, undisturbed } from './support/scenario.ts';

// From the first turn on: until the brief is accepted, only the notebook holds it.
const IN_NOTEBOOK = { CRASH_PATH: '/\\.loopd/', CRASH_FROM: '/turns/' };

test('a notebook that is removed in the middle of any write comes back whole', { timeout: 3_600_000 }, async () => {
  // The log gains the repair, and a stopped pairing has no word for control.txt.
  const { log, control, ...expected } = (await undisturbed(1)).outcome;
  const counted = scenario(1);
  await counted.launch({ ...IN_NOTEBOOK, CRASH_COUNT: join(counted.root, 'count') }).done;
  const boundaries = Number(readFileSync(join(counted.root, 'count'), 'utf8'));
  expect(boundaries).toBeGreaterThan(40);

  await inLanes(sample('removals of the notebook', boundaries, 16), async (at) => {
    const world = scenario(1);
    const removal = { ...IN_NOTEBOOK, CRASH_AT: String(at), CRASH_REMOVE: join(world.project, '.loopd') };
    expect(await world.launch(removal).done, `at boundary ${at}`).toMatchObject({ code: 0, stderr: '' });
    // The count moves a little with the number of heartbeats, and the last writes come after the journal is closed.
    if (existsSync(world.dir)) expect(world.outcome(), `at boundary ${at}`).toMatchObject(expected);
    if (at < boundaries * 0.6) expect(world.log(), `at boundary ${at}`).toContain('journal.jsonl was removed');
    rmSync(world.root, { recursive: true });
  });
});

test.each([
  ['is being locked', '/\\.loopd/p/\\.lock/', [1, 2, 4], /^loopd: No agent is set/],
  [
    'gets its journal',
    '/\\.loopd/p/journal\\.jsonl',
    [1],
    /^loopd: .*journal.jsonl was removed while loopd was reading it/,
  ],
])('a notebook that is removed while it %s gets a plain message', async (_, path, boundaries, message) => {
  await inLanes(boundaries, async (at) => {
    const world = scenario(1);
    const removal = { CRASH_PATH: path, CRASH_AT: String(at), CRASH_REMOVE: join(world.project, '.loopd') };
    expect((await world.launch(removal).done).stderr, `at boundary ${at}`).toMatch(message);
  });
});
