import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { until } from '../support/scratch.ts';
import { IS_SOAK, sample, seeded } from './support/sample.ts';
import { expectRecovery, inLanes, scenario, undisturbed } from './support/scenario.ts';

test('a pairing killed at any write or spawn ends as an undisturbed one does', { timeout: 3_600_000 }, async () => {
  const { outcome, boundaries } = await undisturbed(1);
  expect(boundaries).toBeGreaterThan(100);
  let kills = 0;
  await inLanes(sample('boundaries of a pairing', boundaries, 32), async (at) => {
    const world = scenario(1);
    const { signal } = await world.launch({ CRASH_AT: String(at) }).done;
    if (signal === 'SIGKILL') kills += 1;
    // The count moves a little with the number of heartbeats and ticks.
    else expect(at).toBeGreaterThan(boundaries * 0.85);
    await expectRecovery(world, outcome, `killed at boundary ${at} of ${boundaries}`);
    expect(world.running()).toEqual([]);
    rmSync(world.root, { recursive: true });
  });
  console.log(`${kills} kills at ${boundaries} boundaries`);
});

test('a pairing whose writes begin to fail at any point stops cleanly, and resumes whole', async () => {
  const { outcome } = await undisturbed(1);
  // It goes on until the failures would begin after the run's last write.
  const stride = IS_SOAK ? 11 : 33;
  for (let at = 1 + (IS_SOAK ? 0 : seeded('full disk', stride)); ; at += stride) {
    const world = scenario(1);
    const { code, stderr } = await world.launch({ CRASH_AT: String(at), CRASH_ERROR: 'ENOSPC' }).done;
    if (code === 0) return expect(at).toBeGreaterThan(80);
    expect([code, stderr], `from boundary ${at}`).toEqual([
      1,
      expect.stringMatching(/^loopd: Cannot use \/.*: the disk is full\..*\n$/),
    ]);
    expect(world.running()).toEqual([]);
    await expectRecovery(world, outcome, `disk full from boundary ${at}`);
  }
});

describe('the oracle notices', () => {
  test('a child that outlives its turn', async () => {
    const world = scenario(1, { CHILD_PREFIX: 'env -i' });
    // The executor stays until the child has wiped its environment, which is what lets it escape.
    const script = readFileSync(join(world.project, 'agent.sh'), 'utf8');
    const wait = 'until [ -z "$(tr -d "\\0" </proc/$!/environ)" ] && grep -q sleep /proc/$!/comm; do :; done';
    world.write(
      '../../agent.sh',
      script.replace('echo $! ', () => `${wait}; echo $! `),
    );
    await world.launch().done;
    const child = Number(readFileSync(join(world.home, 'children'), 'utf8'));
    onTestFinished(() => void process.kill(child, 'SIGKILL'));
    expect(world.outcome()).toMatchObject({
      survivor: true,
      overlaps: expect.arrayContaining(['overlap architect 2']),
    });
  });

  test('a recorded turn that runs again, and a note that is read twice', async () => {
    const { outcome } = await undisturbed(1);
    const world = scenario(1);
    await world.launch().done;
    world.noteRecorded();
    world.write('inbox/again.md', 'Mind the gap');
    await world.launch().done;
    await until(() => world.running().length === 0);
    const found = world.outcome();
    expect(found.runAgain).toEqual(['ran architect 2']);
    expect(found.answers.filter(({ outlook }) => /saw 1/.test(outlook))).toHaveLength(2);
    expect(found.log).not.toEqual(outcome.log);
    await expect(expectRecovery(world, outcome, 'sabotaged')).rejects.toThrow('sabotaged');
  });
});
