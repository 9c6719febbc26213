import { expect, test } from 'vitest';
import { ASKS, createBacklog, ROLE } from '../support/backlog.ts';
import { runningUnder } from '../support/processes.ts';
import { until } from '../support/scratch.ts';

const spentBy = async (b) => {
  const { pairings } = JSON.parse((await b.loopd('status', '--json')).stdout);
  return pairings.reduce((sum, { usage }) => sum + usage.cost_usd, 0);
};

test('of two runs one wins, and its turns together never hold more than the budget', async () => {
  const b = createBacklog({ cost: 0.3 });
  await b.add('asks', { architect: ASKS });
  for (const name of ['a', 'b', 'c']) await b.add(name, { executor: `hold ${name}` });
  for (const name of ['d', 'e']) await b.add(name);
  const runs = [1, 2].map(() => b.start('--jobs', '3', '--into', 'night', '--cost-usd', '3.5'));
  expect(await Promise.race(runs.map(({ done }) => done))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('A run is already working'),
  });
  for (const name of ['a', 'b', 'c']) await b.reached(name);
  const held = b.turns().filter(({ role }) => role === 'executor');
  expect(held.reduce((sum, { budget }) => sum + budget, await spentBy(b))).toBeLessThanOrEqual(3.5 + 1e-6);
  for (const name of ['a', 'b', 'c']) b.release(name);

  const ends = await Promise.all(runs.map(({ done }) => done));
  expect(ends.map(({ code }) => code).sort()).toEqual([2, 3]);
  expect(await spentBy(b)).toBeCloseTo(3.5, 4);
  expect(b.runFile()).toMatchObject({ ending: 'budget', usage: { cost_usd: expect.closeTo(3.5, 4) } });
  expect(Object.values(await b.states()).filter((state) => !['landed', 'queued'].includes(state))).toEqual([
    'paused (escalated)',
  ]);

  await b.loopd('answer', 'asks', 'Blue');
  expect((await b.run('--into', 'night', '--cost-usd', '3.5')).code).toBe(0);
  expect(b.runFile().usage.cost_usd).toBeCloseTo((await spentBy(b)) - 3.5, 4);
});

test('a killed run keeps its flags and its spend, and stop ends it', async () => {
  const b = createBacklog({ cost: 1 });
  await b.add('a');
  await b.add('b', { executor: 'once && hold b' });
  await b.add('c', { executor: 'hold c' });
  const first = b.start('--into', 'night', '--cost-usd', '7', '--until', '0 0 1 1 *');
  await b.reached('b');
  const { until: deadline } = b.runFile();
  first.child.kill('SIGKILL');
  await until(() => runningUnder(b.home).length === 0, 'the end of its daemons');
  expect((await b.loopd('status')).stdout).toMatch(/^The run was interrupted · into night · \$4.00 of \$7.00/);

  expect((await b.run()).code).toBe(3);
  expect(b.runFile()).toMatchObject({ ending: 'budget', into: 'night', until: deadline, usage: { cost_usd: 7 } });
  expect([await spentBy(b), await b.states()]).toEqual([7, { a: 'landed', b: 'landed', c: 'queued' }]);

  const third = b.start('--tokens', '1000');
  await b.reached('c');
  third.child.kill('SIGINT');
  expect(await third.done).toMatchObject({ code: 130, stdout: expect.stringContaining('The run keeps') });
  expect((await b.loopd('stop')).stdout).toContain('the next starts afresh');
  b.release('c');
  expect((await b.run()).code).toBe(0);
  expect(b.runFile().limits).toEqual({ cost_usd: null, tokens: null });
});

test('the same --until, given again after it has passed, brings no other day', async () => {
  const b = createBacklog();
  await b.add('a', { executor: 'hold a' });
  const first = b.start('--until', '* * * * *');
  await until(() => b.runFile().until);
  const { until: deadline } = b.runFile();
  first.child.kill('SIGKILL');
  await until(() => runningUnder(b.home).length === 0);
  const turns = b.turns().length;
  b.env.NODE_OPTIONS = `--import=data:text/javascript,globalThis.n=Date.now;Date.now=()=>n()+3600000`;
  expect(await b.run('--until', '* * * * *')).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('give the command again'),
  });
  expect([b.runFile().until, b.turns().length]).toEqual([deadline, turns]);
});

test('at the deadline the running turn finishes and its ticket lands, and the run ends with a question open', async () => {
  const b = createBacklog();
  await b.add('asks', { architect: ASKS });
  await b.add('last', { architect: '[ $seq = 1 ] || hold last' });
  await b.add('late');
  const first = b.start('--into', 'night');
  await b.reached('last');
  first.child.kill('SIGTERM');
  await first.done;
  const turns = b.turns().length;
  const deadline = Date.now() + 8000;
  const run = b.start('--until', new Date(deadline).toISOString());
  await until(() => b.turns().length > turns && Date.now() > deadline);
  b.release('last');
  expect((await run.done).code).toBe(3);
  expect([b.runFile().ending, await b.states(), b.turns('late')]).toEqual([
    'deadline',
    { asks: 'paused (escalated)', last: 'landed', late: 'queued' },
    [],
  ]);
});

test('--tokens ends the run, and --at begins nothing early', async () => {
  const b = createBacklog();
  for (const name of ['a', 'b']) await b.add(name);
  const at = new Date(Date.now() + 3000).toISOString();
  expect((await b.run('--tokens', '400', '--at', at)).code).toBe(3);
  expect([b.turns().length, b.runFile().usage.tokens]).toEqual([4, 400]);
  expect(JSON.parse((await b.loopd('report', 'a', '--json')).stdout).started_at >= at).toBe(true);
});

test('a budget is refused for agents that cannot report it, also in a ticket that comes later', async () => {
  const b = createBacklog();
  const mute = { config: { executor: { ...ROLE, agent: 'command' } } };
  await b.add('a', { executor: 'hold a' });
  const run = b.start('--no-wait', '--cost-usd', '5');
  await b.reached('a');
  await b.add('mute', mute);
  b.release('a');
  expect((await run.done).code).toBe(3);
  expect([(await b.status('mute')).detail, b.turns('mute')]).toEqual([
    expect.stringContaining('--cost-usd cannot be kept'),
    [],
  ]);
  expect(await b.run('--tokens', '5')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--tokens cannot be kept'),
  });
});

test("a ticket's research spends from the run's budget", async () => {
  const b = createBacklog({ cost: 1 });
  await b.add('asks', { architect: `once && say 'RESEARCH: ask Which format?'`, researcher: `say 'Use CSV.'` });
  expect((await b.run('--cost-usd', '1.5')).code).toBe(3);
  expect(b.turns().map(({ role, budget }) => [role, budget])).toEqual([
    ['architect', 1.5],
    ['researcher', 0.5],
  ]);
  expect(b.runFile()).toMatchObject({ ending: 'budget', usage: { cost_usd: 1.5 } });
});
