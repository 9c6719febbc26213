import { expect, test } from 'vitest';
import { loudPairing } from '../support/idle-reader.ts';

test('a pairing goes on while its terminal reads nothing, and then says how much it dropped', async () => {
  const p = loudPairing(9);
  const run = await p.startUnread('terminal');
  await p.reached('last');
  run.order('read 65536');
  p.release('last');
  expect(await run.done).toEqual({ code: 0, blocking: true, cooked: true });
  const [, dropped] = /loopd dropped ([\d,]+) bytes of output.*Did step 9\..*p: complete/s.exec(run.output);
  expect(Number(dropped.replaceAll(',', ''))).toBeGreaterThan(100_000);
  expect(run.output).not.toContain('Did step 1.');
});
