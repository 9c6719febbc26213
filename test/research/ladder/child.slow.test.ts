import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createPairing, launch } from '../../support/pairing.ts';
import { until } from '../../support/scratch.ts';
import { handMade } from './support/study.ts';

test("as a pairing's child, a gate notifies and blocks only its job, and any terminal moves it on", async () => {
  const p = createPairing({
    files: handMade('positioning', ['category-design']),
    git: true,
    config: { notify: ['sh', '-c', 'cat >> "$HOME/notified"'] },
    architect: ({ seq, prompt, dispatch, complete }) => {
      if (prompt.includes('FINDING OF synthesis')) return complete();
      return seq === 1 ? dispatch('start', 'RESEARCH: positioning Booking for vets') : dispatch();
    },
    executor: async ({ seq, fs, hold }) => {
      await hold(`step-${seq}`);
      fs.writeFileSync('done.txt', `${seq}\n`);
      return 'Done.\nFILES: done.txt';
    },
    researcher: () => `## Summary\n\nFINDING OF ${process.env.LOOPD_STEP}`,
  });
  const daemon = p.start();
  const notified = () => (existsSync(join(p.home, 'notified')) ? readFileSync(join(p.home, 'notified'), 'utf8') : '');
  await until(() => notified().includes('alignment/category-design-booking-for-vets.html'));

  p.release('step-1');
  await p.reached('step-2');
  expect(p.prompts('architect')[1]).toContain('waits for review');

  const approve = () => launch(['research', 'positioning', p.project, '--approve'], { env: p.env }).done;
  expect((await approve()).code).toBe(3);
  await until(() => notified().includes('alignment/positioning-booking-for-vets.html'));
  expect((await approve()).code).toBe(0);
  await until(() => p.log().includes('Positioning is complete'));
  p.release('step-2');

  expect((await daemon.done).code).toBe(0);
  expect(p.calls('researcher')).toHaveLength(2);
  expect(p.prompts('architect').filter((prompt) => prompt.includes('FINDING OF synthesis'))).toHaveLength(1);
  expect(p.prompts('architect').at(-1)).toMatch(/loopd raised no flag.*nobody's change: `alignment\//s);
});
