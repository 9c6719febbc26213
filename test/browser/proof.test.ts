import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openDashboard } from '../support/dashboard.ts';
import { createPairing } from '../support/pairing.ts';
import { plannedPairing, TASKS_MD } from '../support/plans.ts';
import { heldArchitect, reviewedPairing, SERVICES } from '../support/reviewed-pairing.ts';
import { writeFiles } from '../support/scratch.ts';
import { useChromium } from './chromium.ts';

const { newPage } = useChromium();

async function visit(p, hash = '') {
  const { url } = await openDashboard(p.project, p.env);
  const page = await newPage();
  page.setDefaultTimeout(60_000);
  await page.goto(url.href + hash);
  return { page, url, sees: (text) => page.locator('main').getByText(text).first().waitFor() };
}

async function screenshot(width) {
  const page = await newPage({ viewport: { width, height: 400 } });
  await page.setContent('<body style="background: wheat"><h1>The app</h1>');
  return page.screenshot();
}

/** Waits until the browser has decoded the image in `holder`, at this width. */
async function renders(holder, width) {
  const measure = (image) => {
    image.scrollIntoView();
    return image.naturalWidth;
  };
  await expect.poll(() => holder.locator('img').evaluate(measure), { timeout: 60_000 }).toBe(width);
}

test("an open step shows images as they arrive, and none of an agent's files runs", async () => {
  const p = createPairing({ executor: ({ hold }) => hold('work') });
  p.start();
  await p.reached('work');
  const { page, url, sees } = await visit(p, '#/pairing/p/1');
  await sees('None yet.');
  expect(await page.locator(':is(.gallery, .review, .services, .notes):visible').count()).toBe(0);

  const odd = 'a b?#%41&+é <img src=x onerror=alert(1)>.png';
  const script = '<script>alert(location.href)</script>';
  const folder = join(p.dir, 'turns/step-1/artifacts');
  writeFiles(folder, {
    [odd]: await screenshot(640),
    'chart.svg': `<svg xmlns="http://www.w3.org/2000/svg" width="90" height="40" onload="alert(2)">${script}</svg>`,
    'page.png': `<!doctype html>${script}`,
    'trace.zip': 'zip',
  });
  const thumbnail = (name) => page.locator('.step .thumbnail', { hasText: name });
  await renders(thumbnail(odd), 640);
  await renders(thumbnail('chart.svg'), 90);
  await thumbnail('page.png').getByText('Cannot be shown').waitFor();
  await sees('trace.zip');

  await thumbnail(odd).click();
  await renders(page.getByRole('dialog'), 640);
  expect(await page.getByRole('dialog').textContent()).toContain(odd);
  await page.keyboard.press('Escape');
  await page.locator('dialog').waitFor({ state: 'detached' });
  writeFiles(folder, { [odd]: await screenshot(500) });
  await renders(thumbnail(odd), 500);

  const direct = (name) => page.goto(`${url.href}api/pairing/p/image/1?name=${name}`);
  await direct('chart.svg');
  expect(await page.evaluate(() => [document.documentElement.tagName, self.origin])).toEqual(['svg', 'null']);
  await direct('page.png');
  expect(await page.evaluate(() => document.contentType)).toBe('image/png');
  expect(page.problems).toEqual([]);
});

test('a review is followed, read and overruled on the page', async () => {
  const p = reviewedPairing({
    config: { services: SERVICES, limits: { reviews: 1 } },
    files: { '.gitignore': '*.local\n', 'app.png': await screenshot(640) },
    check: 'cp app.png "$LOOPD_ARTIFACTS/checked.png" && test -f done.txt',
    architect: heldArchitect,
    reviewer: async ({ fs, hold }) => {
      fs.copyFileSync('app.png', `${process.env.LOOPD_ARTIFACTS}/fault.png`);
      await hold('review');
      return 'I tried <i>zero</i>.\n```\nREVIEW: REJECT\nFINDING 1: <i>0</i> gives NaN\nFINDING 2: `-1` hangs\n```';
    },
  });
  const daemon = p.start();
  const { page, sees } = await visit(p);
  await p.reached('audit');
  expect(await page.locator('.services a').getAttribute('href')).toBe(
    `http://localhost:${p.state().services[0].port}/`,
  );
  p.release('audit');
  await p.reached('review');
  await sees('Waiting for the reviewer');
  await sees('reviewer command');
  await sees('worker is not up: it exited with code 7');
  await sees('git ignores keys.local');
  await page.locator('.services a').waitFor({ state: 'detached' });
  await renders(page.locator('.gallery', { hasText: 'Left before any work' }), 640);
  await renders(page.locator('.gallery', { hasText: 'completing checks' }), 640);

  p.release('review');
  await sees('loopd asks what to do about the review');
  expect(await page.locator('.hold .text').innerText()).toContain('\nFINDING 1: <i>0</i> gives NaN\nFINDING 2:');
  await renders(page.locator('.review .thumbnail', { hasText: 'fault.png' }), 640);
  await page.getByText('Its whole answer').click();
  await sees('I tried <i>zero</i>.');
  expect(await page.locator('.grounds').count()).toBe(0);
  const colourOf = (selector) =>
    page
      .locator(selector)
      .first()
      .evaluate((node) => getComputedStyle(node).color);
  expect(await colourOf('.events .reviewer')).toBe(await colourOf('.about .reviewer'));
  expect(await colourOf('.events .reviewer')).not.toBe(await colourOf('.events p'));

  await page.getByRole('button', { name: 'Accept as it is' }).click();
  expect((await daemon.done).code).toBe(0);
  await sees('worker was not up at the end');
  await sees('The reviewer rejected it with 2 findings, which you overruled (review 1)');
  expect(await page.locator('.review li').allTextContents()).toEqual(['<i>0</i> gives NaN', '-1 hangs']);
  expect((await page.locator('.criteria li').allTextContents()).slice(1)).toEqual([
    '·It reads well.The architect saw: short <b>lines</b> in done.txt',
    '·It is kind.The architect gave no grounds for this one',
  ]);
  await sees('The architect notes: Dates are in UTC.');
  await sees('reviewer (command): 1 turn');
  expect([await page.locator('main :is(i, .services a)').count(), page.problems]).toEqual([0, []]);
});

test("a plan's tasks are counted in the overview and listed on the pairing's page", async () => {
  const p = plannedPairing(TASKS_MD, { architect: ({ complete }) => complete('TASKS DONE: 2-3') });
  await p.run('--plan', p.plan);
  const { page, sees } = await visit(p, '#/');
  await sees('3 of 5 tasks');
  await page.locator('main').getByRole('link', { name: 'p', exact: true }).click();
  await sees('3 of 5 tasks done');
  expect(await page.locator('.tasks li:has([aria-label="not done"])').allTextContents()).toEqual([
    expect.stringContaining('T004'),
    expect.stringContaining('T005'),
  ]);
});
