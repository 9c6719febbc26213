import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { launch } from '../support/pairing.ts';
import { until } from '../support/scratch.ts';
import { crash, shellPairing } from '../support/shell-pairing.ts';
import { sample } from './support/sample.ts';

const nodeArgs = ['--import', fileURLToPath(new URL('./support/starting-line.mjs', import.meta.url))];
const isUp = (run) => /resume/.test(run.stdout);

test("four daemons racing for a dead daemon's lock give one winner", { timeout: 7_200_000 }, async () => {
  const p = shellPairing({ script: 'echo PAUSE >"$LOOPD_NOTEBOOK/control.txt"' });
  let winner = p.start();
  await p.reaches({ status: 'paused', seq_to_architect: 1 });
  const homes = [p.home, p.home, p.home, p.root];
  const wins = homes.map(() => 0);
  for (const round of sample('races for the lock', 200, 16)) {
    const racers = homes.map((HOME) => launch(['start', p.project, 'p'], { env: { ...p.env, HOME }, nodeArgs }));
    await until(() => racers.every(({ stderr }) => stderr === 'ready\n'));
    await crash(winner);
    // The order turns, so that each racer gets to be first.
    for (const index of homes.keys()) racers[(index + round) % 4].child.kill('SIGUSR2');
    await until(() => racers.every((run) => run.ended || isUp(run)), `round ${round} to be decided`);
    const winners = racers.filter((run) => !run.ended);
    expect(winners, `round ${round}`).toHaveLength(1);
    [winner] = winners;
    wins[racers.indexOf(winner)] += 1;
    for (const loser of racers.filter((run) => run !== winner)) {
      const refusal = { code: 2, stderr: expect.stringContaining('The pairing "p" is already running') };
      expect(await loser.done, `round ${round}`).toMatchObject(refusal);
    }
  }
  console.log(`wins of each racer: ${wins.join(', ')}`);
  await p.loopd('resume');
  expect((await winner.done).code).toBe(0);
  expect(p.log().match(/\[seq:1\]/g)).toHaveLength(2);
});
