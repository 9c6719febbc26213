import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ASKS, BLOCKS, createBacklog } from '../support/backlog.ts';
import { childrenOf, endWithin, runningUnder } from '../support/processes.ts';
import { until } from '../support/scratch.ts';
import { IS_SOAK, SEED, seeded } from './support/sample.ts';

const FLAGS = ['--jobs', '3', '--into', 'night', '--cost-usd', '100'];
const NAMES = 'left right asks blocks chain1 chain2 chain3 limited plain1 plain2 plain3 last'.split(' ');

// Each of the two waits until the other has been cut too, so they conflict whatever the timing.
const clash = (own, other) =>
  `touch "$HOME/cut-${own}"; until [ -e "$HOME/cut-${other}" ]; do sleep 0.02; done
   [ $seq != 1 ] || echo ${own} >shared.txt; [ -z "$conflicts" ] || printf 'left\\nright\\n' >shared.txt`;

async function twelveTickets() {
  const b = createBacklog({ files: { 'shared.txt': 'base\n' }, cost: 0.25 });
  const own = {
    left: { executor: clash('left', 'right'), check: 'grep left shared.txt' },
    right: { executor: clash('right', 'left'), check: 'grep right shared.txt' },
    asks: { architect: ASKS },
    blocks: { architect: BLOCKS },
    chain2: { after: ['chain1'], executor: 'cp chain1.txt copy2.txt', check: 'test -f copy2.txt' },
    chain3: { after: ['chain2', 'asks'], executor: 'cat copy2.txt asks.txt >copy3.txt', check: 'grep asks copy3.txt' },
    limited: { executor: 'once && limited $(node -p "Math.ceil(Date.now() / 1000) + 2")' },
  };
  for (const name of NAMES) await b.add(name, own[name]);
  return b;
}

/** Answers as a user would, whenever the queue shows that a ticket needs them. */
function user(b) {
  const answers = new Map([
    ['asks', 'Blue'],
    ['blocks', 'The key is there'],
  ]);
  return async () => {
    for (const [name, text] of answers) {
      if (b.phases()[name] !== 'needs-you') continue;
      expect((await b.loopd('answer', name, text)).code).toBe(0);
      answers.delete(name);
    }
  };
}

async function expectTheNight(b, what) {
  const files = Object.fromEntries(b.filesOn('night').map((name) => [name, b.git('show', `night:${name}`)]));
  expect(files, what).toEqual({
    ...Object.fromEntries(NAMES.map((name) => [`${name}.txt`, name])),
    'shared.txt': 'left\nright',
    'copy2.txt': 'chain1',
    'copy3.txt': 'chain1\nasks',
  });
  expect(b.landings('night').sort(), what).toEqual(NAMES.map((name) => `Write ${name}`).sort());
  expect(Object.values(await b.states()), what).toEqual(NAMES.map(() => 'landed'));
  expect(Math.max(...b.turns().map(({ alive }) => alive)), what).toBeLessThanOrEqual(3);
  expect(b.runFile(), what).toMatchObject({ ending: 'complete', final_checks: { checks: 12, failures: [] } });
  const { pairings } = JSON.parse((await b.loopd('status', '--json')).stdout);
  expect(b.runFile().usage.cost_usd, what).toBe(pairings.reduce((sum, { usage }) => sum + usage.cost_usd, 0));
  expect([b.git('branch', '--format=%(refname:short)'), b.git('rev-list', '--count', 'main')], what).toEqual([
    'main\nnight',
    '1',
  ]);
  expect([b.git('worktree', 'list').split('\n').length, b.git('fsck', '--no-dangling')], what).toEqual([1, '']);
  await until(() => runningUnder(b.home).length === 0, `${what}: the last survivor`);
}

test('twelve tickets, with a question, a BLOCKED, a conflict, a chain and a usage limit, end as they should', async () => {
  const b = await twelveTickets();
  const [run, answer] = [b.start(...FLAGS), user(b)];
  while (!run.ended) await Promise.all([answer(), sleep(50)]);
  expect((await run.done).code, run.output).toBe(0);
  expect(b.log()).toMatch(/(left|right): goes back to its agents/);
  expect(b.read('limited/log.md')).toContain('usage limit');
  expect(Math.max(...b.turns().map(({ alive }) => alive))).toBe(3);
  await expectTheNight(b, 'undisturbed');
});

const kill = (pid) => {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
};

const NIGHTS = Array.from({ length: IS_SOAK ? 10 : 1 }, (_, index) => index + 1);

test.each(NIGHTS)('night %i ends the same with the run and its daemons killed at seeded times', async (night) => {
  const b = await twelveTickets();
  const answer = user(b);
  let [run, kills] = [b.start(...FLAGS), 0];
  for (; !run.ended; kills++) {
    const label = `backlog/${night}/${kills}`;
    // The waits grow, so that a slow machine gets through too.
    await Promise.all([answer(), Promise.race([run.done, sleep(100 + seeded(`${label}/wait`, 1500 + 50 * kills))])]);
    if (run.ended) break;
    const victim = ['run', 'daemon', 'daemon', 'all'][seeded(`${label}/victim`, 4)];
    if (victim === 'daemon') {
      // Beside git, its children are the daemons and its reaper. One that has died five times would rightly be given up.
      const children = /restart [45] of/.test(b.log().slice(-600))
        ? []
        : childrenOf(run.child.pid, /ticket-process|loopd-reaper/);
      if (children.length) kill(children[seeded(`${label}/child`, children.length)]);
      continue;
    }
    if (victim === 'all') endWithin(b.root);
    run.child.kill('SIGKILL');
    await run.done;
    run = b.start(...FLAGS);
  }
  console.log(`night ${night} of CRASH_SEED=${SEED}: ${kills} kills`);
  expect([(await run.done).code, kills > 3], run.output).toEqual([0, true]);
  await expectTheNight(b, `night ${night} of CRASH_SEED=${SEED}`);
});
