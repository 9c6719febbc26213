import { expect, test } from 'vitest';
import { createBacklog, eventsOf, NOTIFY } from '../support/backlog.ts';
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
