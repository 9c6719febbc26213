import { expect, test } from 'vitest';
import { ASKS, BLOCKS, createBacklog, eventsOf, NOTIFY } from '../support/backlog.ts';
import { launch } from '../support/pairing.ts';
import { runningUnder } from '../support/processes.ts';

test('tickets run in order, one at a time; a chain starts from the earlier work, and no branch moves', async () => {
  const b = createBacklog({ config: { notify: NOTIFY } });
  await b.add('z');
  await b.add('constructor');
  await b.add('both', { after: ['z', 'constructor'], check: 'test -f z.txt -a -f constructor.txt -a -f both.txt' });
  const main = b.git('rev-parse', 'main');

  const { code, stdout } = await b.run();
  expect([code, stdout]).toEqual([0, expect.stringContaining('Ready to land: 3.')]);
  expect([...new Set(b.turns().map(({ ticket, alive }) => `${ticket} ${alive}`))]).toEqual([
    'z 1',
    'constructor 1',
    'both 1',
  ]);
  expect([b.git('rev-parse', 'main'), b.filesOn('loopd/z'), b.filesOn('loopd/both')]).toEqual([
    main,
    ['z.txt'],
    ['both.txt', 'constructor.txt', 'z.txt'],
  ]);
  expect((await b.loopd('diff', 'both', '--stat')).stdout).not.toContain('z.txt');
  expect(eventsOf(b).at(-1)).toMatchObject({ event: 'run-ended', pairing: null, run: { ending: 'complete' } });
  expect(stdout).toContain(b.read('run.d/report.md'));

  expect((await b.loopd('land', 'both')).code).toBe(0);
  expect(b.filesOn('main')).toEqual(['both.txt', 'constructor.txt', 'z.txt']);
  expect(runningUnder(b.home)).toEqual([]);
});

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
