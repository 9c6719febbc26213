import { expect, test } from 'vitest';
import { ASKS, BLOCKS, createBacklog } from '../support/backlog.ts';
import { useChromium } from './chromium.ts';
import { visitor } from './visit.ts';

const visit = visitor(useChromium());

test('the page adds a ticket, shows the queue, steers the run, and answers what is parked', async () => {
  const b = createBacklog();
  await b.add('asks', { architect: ASKS });
  await b.add('blocks', { architect: BLOCKS });
  const { page, press, sees } = await visit(b.project, b.env);
  await sees('loopd run ');

  await page.getByText('Add a ticket').click();
  await page.getByLabel('What should be true').fill('Show <b>bold</b> text');
  await page.getByLabel('Commands that prove it').fill('test -f asks.txt\n\ntrue');
  await page.getByLabel('The tickets whose work').fill('nope');
  await press('Add to the queue');
  await page.locator('#toast', { hasText: 'no such pairing' }).waitFor();
  // The browser reports the refusal, which is meant.
  page.problems.length = 0;
  await page.getByLabel('The tickets whose work').fill('asks');
  await press('Add to the queue');
  await page.getByRole('row', { name: /show-b-bold-b-text.*queued/ }).waitFor();
  expect(await page.getByLabel('What should be true').inputValue()).toBe('');

  const run = b.start('--into', 'night');
  await sees('2 need you, 1 queued');
  await sees('Waits for asks');
  await press('Pause the run');
  await sees('It is paused');
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT, fullPage: true });

  await page.locator('nav a', { hasText: 'asks' }).click();
  await page.getByLabel('Your answer').fill('Blue');
  await press('Answer and resume');
  await sees('It waits for the run to be resumed');
  await page.locator('nav a', { hasText: 'blocks' }).click();
  await sees('the run takes it up again');
  await page.locator('#note:visible').fill('The key is there');
  await press('Send note');
  await page.locator('nav a', { hasText: 'overview' }).click();
  await press('Resume the run');
  expect((await run.done).code).toBe(0);
  await sees('every ticket is complete: 3 landed');
  expect((await b.status('show-b-bold-b-text')).checks).toHaveLength(2);
});
