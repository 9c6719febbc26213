import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { finished } from '../support/ending.ts';
import { brief, createPairing } from '../support/pairing.ts';
import { writeFiles } from '../support/scratch.ts';
import { useChromium } from './chromium.ts';
import { visitor } from './visit.ts';

const visit = visitor(useChromium());
const PHONE = { viewport: { width: 360, height: 740 } };
const widthOf = (page) =>
  page.evaluate(() =>
    Math.max(...[...document.querySelectorAll('main *')].map((node) => node.getBoundingClientRect().right)),
  );

test('from the overview to a landed branch, past the report and every file of a long diff', async () => {
  const long = (name) => `seq 20000 | sed 's/$/ is a line of ${name}/' >${name}`;
  const p = await finished({
    files: { 'a.test.js': "test('adds', () => {});\n" },
    steps: [`rm a.test.js; ${['big1', 'big2', 'big3'].map(long).join('; ')}`],
  });
  await p.sibling('other', 'touch other.txt', 'true');
  const { page, press, sees } = await visit(p.project, p.env);
  await page.getByRole('heading', { name: '2 pairings ready to land' }).waitFor();
  await page
    .getByRole('row', { name: /complete with 1 caveat/ })
    .getByRole('link')
    .click();
  await page.locator('.caveats', { hasText: 'Test file deleted: a.test.js' }).waitFor();

  await page.keyboard.press('j');
  await page.keyboard.press('Enter');
  for (const diff of [page.locator('.whole'), page.locator('.step')]) {
    const big = diff.locator('.file', { hasText: 'big3' });
    await big.waitFor();
    expect(await diff.locator('.file > summary .plus').allTextContents()).toEqual([
      '+0',
      '+20000',
      '+20000',
      '+20000',
      '+1',
    ]);
    expect(await big.locator('pre').count()).toBe(0);
    await big.locator('summary').click();
    await big.getByRole('button', { name: /^Show more/ }).click();
    await big.getByText('+20000 is a line of big3').waitFor();
    expect((await big.locator('.added').allTextContents()).join('\n').split('\n')).toHaveLength(20000);
  }

  writeFiles(p.project, { big1: 'mine\n' });
  await press('Land');
  await page.locator('.card.trouble', { hasText: /uncommitted work.*big1/ }).waitFor();
  p.sh(p.project, 'rm big1');
  await press('Land');
  await sees('Landed with 1 caveat: merged into main');
  await sees('Nothing was pushed');
  expect([p.onBranch('main'), p.refs()]).toEqual([
    ['big1', 'big2', 'big3', 'step1.txt'],
    ['refs/heads/loopd/other', 'refs/heads/main'],
  ]);
  expect([await page.getByRole('button', { name: 'Land', exact: true }).count(), page.problems]).toEqual([0, []]);
});

test('a conflict shows its cause, a stale page does nothing, and Discard asks and gives the way back', async () => {
  const p = await finished({ steps: ['echo ours >shared.txt'] });
  p.commitToMain({ 'shared.txt': 'theirs\n' });
  const { page, press, api } = await visit(p.project, p.env);
  const { stamp } = (await api('pairing/p')).ending;
  p.sh(p.workdir(), 'touch unseen.txt; git add unseen.txt; git commit -qm mine');
  expect(await api('pairing/p/land', { stamp })).toMatchObject({ code: 409 });
  await page.locator('.whole .file', { hasText: 'unseen.txt' }).waitFor();
  await page.locator('.caveats', { hasText: 'The branch has changed' }).waitFor();
  await press('Land');
  await page.locator('.refused', { hasText: /conflicts with that branch in shared.txt/ }).waitFor();
  expect(await api('pairing/p/discard', { stamp })).toMatchObject({ code: 409 });

  await press('Discard');
  await page.getByRole('dialog').getByText('Removes the branch loopd/p').waitFor();
  await press('Cancel');
  expect(existsSync(p.dir)).toBe(true);
  await press('Discard');
  await press('Discard it');
  const way = await page.getByRole('dialog', { name: 'p is discarded' }).locator('.command code').textContent();
  p.sh(p.project, way);
  expect([existsSync(p.dir), p.git('show', 'restored/p:shared.txt'), page.problems]).toEqual([false, 'ours', []]);
});

test('flaky and rejected steps show as such and can be found, and the count of checks stays true', async () => {
  const p = createPairing({
    git: true,
    brief: brief(
      'check: `test ! -e "$HOME/flake" || { rm "$HOME/flake"; false; }`',
      'check: `true`',
      'final-check: `echo the end is $((6 * 7)); false`',
    ),
    architect: ({ call, dispatch, complete, block }) =>
      [
        dispatch(),
        `The first was sound.\n${dispatch('second', 'ACK on prior phase: verified. All well.')}`,
        dispatch('third', 'ACK on prior phase: rejected. It swallows errors.'),
        complete(),
        dispatch('fourth'),
        block('ESCALATE: Now?'),
      ][call - 1],
    executor: ({ seq, fs }) => {
      fs.writeFileSync(['', 'one.txt', 'two.txt', 'needle.txt', 'four.txt'][seq], '');
      if (seq === 1) fs.writeFileSync(`${process.env.HOME}/flake`, '');
      return `FILES: *.txt${seq === 4 ? ', ghost.js' : ''}`;
    },
  });
  await p.run();
  const { page, sees } = await visit(p.project, p.env);
  const found = async (words) => {
    await page.getByLabel('Filter').fill(words);
    return page.locator('.step .seq').allTextContents();
  };
  await page.locator('.step .badge', { hasText: 'flaky' }).waitFor();
  expect([
    await found('flaky'),
    await found('needle.txt'),
    await found('absent: `ghost'),
    await found('swallows'),
  ]).toEqual([['1'], ['3'], ['4'], ['2']]);
  await page.locator('.step > summary').click();
  await page.locator('.verdict', { hasText: /this step: rejected.*It swallows errors/ }).waitFor();
  expect(await page.locator('.step .body').innerText()).not.toMatch(/All well|first was sound/);
  await found('');
  await page.getByLabel('Only flagged or doubted').check();
  expect(await page.locator('.step .seq').allTextContents()).toEqual(['4', '2', '1']);

  await page.locator('.refused', { hasText: /COMPLETE was refused.*the end is 42/s }).waitFor();
  expect(await page.locator('.plot.checks strong').textContent()).toBe('2 of 3');
  await p.loopd('rewind', '1', '--yes');
  await page.locator('.plot.checks strong', { hasText: 'not run on this tree' }).waitFor();
  await page.evaluate(() => location.assign('#/pairing/p/99'));
  await sees('There is no step 99. The last is 4.');
});

test('a phone shows the overview whole, a long goal opens, and all times are in one zone', async () => {
  const goal = `${'A long goal that goes on. '.repeat(30)}The very end.`;
  const p = createPairing({
    brief: brief('check: `true`').replace('Do the work.', goal),
    architect: ({ block }) => block('ESCALATE: Tabs?', 'RECOMMEND: Spaces.'),
    config: { assume_after: '30m' },
  });
  writeFiles(p.project, { '.loopd/a-pairing-whose-name-is-rather-long-for-a-phone/brief.md': '' });
  await p.run();
  const { page, press, sees } = await visit(p.project, p.env, { ...PHONE, timezoneId: 'Asia/Tokyo' });
  await sees('awaiting brief');
  expect(await widthOf(page)).toBeLessThanOrEqual(360);

  await page.locator('main').getByRole('link', { name: 'p', exact: true }).click();
  const isCut = () => page.locator('.goal').evaluate((node) => node.scrollHeight > node.clientHeight + 1);
  await page.locator('.goal').waitFor();
  expect(await isCut()).toBe(true);
  await press('Show the whole goal');
  expect(await isCut()).toBe(false);

  const minute = p.state().assumes.at.slice(11, 16);
  await page.locator('.card', { hasText: new RegExp(`Assumes once a daemon runs, from .*${minute}`) }).waitFor();
  await page.locator('.events p', { hasText: `with no answer by ${minute},` }).waitFor();
  await page.getByText('Times are in UTC').waitFor();
  expect(await widthOf(page)).toBeLessThanOrEqual(360);
});
