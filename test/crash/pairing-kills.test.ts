import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { until } from '../support/scratch.ts';
import { IS_SOAK, SEED } from './support/sample.ts';
import { expectRecovery, inLanes, scenario, undisturbed } from './support/scenario.ts';

const KILLS = Number(process.env.SOAK_KILLS ?? (IS_SOAK ? 1000 : 36));
const STEPS = 4;
const KILLS_A_PAIRING = 30;

/**
 * When a kill comes: `ms` after `lines` more lines in the journal and the agents' trace. Counting those spreads the
 * kills over the whole run on a machine of any speed. It depends on the seed and the kill's number alone.
 */
function killTime(seed, pairing, kill) {
  const [a, b, c] = createHash('sha256').update(`${seed}/${pairing}/${kill}`).digest();
  const lines = a % 12;
  return { lines, ms: lines === 0 ? 2 * b : b % 25, restartAtOnce: c % 4 > 0 };
}

test('a seed fixes the kill times', () => {
  const plan = (seed) => [0, 1, 2].map((kill) => killTime(seed, 0, kill));
  expect(plan('1')).toMatchInlineSnapshot(`
    [
      {
        "lines": 0,
        "ms": 372,
        "restartAtOnce": true,
      },
      {
        "lines": 7,
        "ms": 16,
        "restartAtOnce": true,
      },
      {
        "lines": 2,
        "ms": 18,
        "restartAtOnce": true,
      },
    ]
  `);
  expect(plan('2')).not.toEqual(plan('1'));
});

test(`${KILLS} SIGKILLs at random times change no outcome`, { timeout: 600_000 + KILLS * 20_000 }, async () => {
  const { outcome } = await undisturbed(STEPS);
  const began = Date.now();
  const tally = { seed: SEED, kills: 0, pairings: 0, turnsCut: 0, leftToReaper: 0, withProcesses: 0, slowestReapMs: 0 };
  const report = () => console.log(JSON.stringify({ ...tally, seconds: Math.round((Date.now() - began) / 1000) }));
  function* pairings() {
    while (tally.kills < KILLS) yield tally.pairings++;
  }
  await inLanes(pairings(), async (number) => {
    // The agents linger, so that many kills find one alive.
    const world = scenario(STEPS, { LINGER: '0.1' });
    for (let kill = 0; kill < KILLS_A_PAIRING && tally.kills < KILLS; kill++) {
      const time = killTime(SEED, number, kill);
      const run = world.launch();
      await reach(world, run, time);
      if (tally.kills === KILLS) await run.done;
      // Counted before the wait, so that two lanes cannot both take the last one.
      tally.kills += 1;
      run.child.kill('SIGKILL');
      const killedAt = performance.now();
      const { code, signal, output } = await run.done;
      if (signal !== 'SIGKILL') {
        tally.kills -= 1;
        expect(code, output).toBe(0);
        break;
      }
      world.noteRecorded();
      if (time.restartAtOnce) continue;
      tally.leftToReaper += 1;
      if (world.running().length === 0) continue;
      tally.withProcesses += 1;
      await until(() => world.running().length === 0, 'the reaper to end every process');
      tally.slowestReapMs = Math.max(tally.slowestReapMs, Math.round(performance.now() - killedAt));
    }
    await expectRecovery(world, outcome, `pairing ${number} of seed ${SEED}`);
    expect(world.running()).toEqual([]);
    tally.turnsCut += world.log().split('[recover] - the last daemon died').length - 1;
    rmSync(world.root, { recursive: true });
    if (number % 5 === 4) report();
  });
  expect(tally.kills).toBe(KILLS);
  expect(tally.turnsCut, 'kills that came during a turn').toBeGreaterThan(0);
  report();
});

async function reach(world, run, { lines, ms }) {
  const files = [join(world.dir, 'journal.jsonl'), join(world.home, 'trace')];
  const sizes = () => files.map((file) => statSync(file, { throwIfNoEntry: false })?.size).join();
  const count = () =>
    files.filter(existsSync).reduce((sum, file) => sum + readFileSync(file, 'latin1').split('\n').length - 1, 0);
  const target = count() + lines;
  while (!run.ended) {
    const seen = sizes();
    if (count() >= target) break;
    while (sizes() === seen && !run.ended) await sleep(5);
  }
  await sleep(ms);
}
