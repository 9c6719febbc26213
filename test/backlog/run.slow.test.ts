import { expect, test } from 'vitest';
import { ASKS, BLOCKS, createBacklog } from '../support/backlog.ts';
import { launch } from '../support/pairing.ts';

test('a question and a BLOCKED hold no process and hold up only their followers; answers and new tickets are taken up', async () => {
  const b = createBacklog();
  await b.add('asks', { architect: ASKS });
  await b.add('follows', { after: ['asks'], check: 'test -f asks.txt -a -f follows.txt' });
  await b.add('blocks', { architect: BLOCKS });
  await b.add('free');
  const run = b.start('--into', 'night');
  await b.reaches({ asks: 'needs-you', follows: 'held-up', blocks: 'needs-you', free: 'done' });
  const overview = (await b.loopd('status')).stdout;
  expect(overview).toMatch(/^The run is up · 2 need you, 1 queued, 1 landed · into night/);
  expect(overview).toMatch(/follows +queued .* asks\n/);
  expect(overview).toContain('TO GO ON\n  loopd answer . asks "YOUR ANSWER"\n  loopd answer . blocks');
  expect([(await b.status('asks')).running, (await b.status('blocks')).running]).toEqual([false, false]);

  await b.add('late');
  await b.reaches({ late: 'done' });
  expect((await b.loopd('answer', 'blocks', 'The key is there')).stdout).toContain('The run takes it from here');
  await b.reaches({ blocks: 'done' });
  await b.loopd('answer', 'asks', 'Blue');
  expect((await run.done).code).toBe(0);
  expect(b.landings('night')).toEqual(['free', 'late', 'blocks', 'asks', 'follows'].map((name) => `Write ${name}`));
  expect([b.filesOn('main'), b.git('branch', '--format=%(refname:short)')]).toEqual([[], 'main\nnight']);
});

test('a ticket that breaks another leads the report, in every later run until it is mended', async () => {
  const b = createBacklog();
  await b.add('first');
  await b.add('breaks', { executor: 'rm first.txt' });
  const { code, stdout } = await b.run('--into', 'night');
  expect([code, b.read('run.d/report.md')]).toEqual([
    3,
    expect.stringMatching(/^# night fails its final checks\n.*`test -f first.txt` fails\. It is about first\./s),
  ]);
  expect(stdout).toContain('# night fails its final checks');
  expect((await b.loopd('report')).stdout).toMatch(/^# night fails its final checks/);
  expect((await b.loopd('status')).stdout).toContain('night fails its final checks');
  expect((await b.run('--into', 'night')).code).toBe(3);

  await b.add('mends', { executor: 'touch first.txt' });
  expect((await b.run('--into', 'night')).code).toBe(0);
  expect(await b.run('--into', 'night')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Nothing is queued'),
  });
});

test('bad flags, and steering with no run, are refused', async () => {
  const b = createBacklog();
  await b.add('a');
  const cases = [
    ['--jobs=0', '--jobs needs'],
    ['--jobs=1.5', '--jobs needs'],
    ['--cost-usd=ten', '--cost-usd needs'],
    ['--cost-usd=0', '--cost-usd needs'],
    ['--tokens=5k', '--tokens needs'],
    ['--until=soon', 'is not a time'],
    ['--into=a b', 'cannot name a branch'],
    ['--into=loopd/a', "tickets' own branches"],
    ['--into=main/night', 'cannot be made'],
  ];
  for (const [flag, message] of cases) {
    expect(await b.run(flag), flag).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
  expect(await b.loopd('pause')).toMatchObject({ code: 2, stderr: expect.stringContaining('No run is up') });
  expect([b.turns(), b.runFile().tickets]).toEqual([[], []]);
});

test('demo --backlog shows a night with a conflict, a question and a chain', async () => {
  const { env, home } = createBacklog();
  const { code, stdout } = await launch(['demo', '--backlog'], { env: { ...env, TMPDIR: home } }).done;
  expect(code, stdout).toBe(0);
  for (const text of [
    'goes back to its agents',
    'money: needs you',
    'discount  after total',
    'all pass together (4 checks)',
  ]) {
    expect(stdout).toContain(text);
  }
});
