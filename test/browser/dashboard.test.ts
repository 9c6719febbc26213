import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeLongPairing } from '../../bench/ui/long-pairing.mjs';
import { study } from '../research/ladder/support/study.ts';
import { brief, createPairing } from '../support/pairing.ts';
import { isRunning } from '../support/processes.ts';
import { researchProject } from '../support/research.ts';
import { cleanEnv, scratch, until, writeFiles } from '../support/scratch.ts';
import { useChromium } from './chromium.ts';
import { visitor } from './visit.ts';

const visit = visitor(useChromium());

test('a live pairing is steered from the page, and what its agents write stays text', async () => {
  const p = createPairing({
    git: true,
    config: { approve: ['dispatch', 'completion'] },
    architect: async ({ call, block, dispatch, complete, hold }) => {
      const markup = '<img src=x onerror=alert(1)><script>alert(2)</script>';
      if (call === 1) return block(`ESCALATE: keep the old flag? ${markup}`);
      if (call === 2) return `${markup}\n${dispatch(`write it ${markup}`)}`;
      await hold('audit');
      return complete('ACK on prior phase: verified.');
    },
    executor: async ({ fs, hold }) => {
      await hold('work');
      fs.writeFileSync('done.txt', '<img src=y onerror=alert(3)>\n');
      return 'Done. <b>bold</b>\nFILES: done.txt, <i>ghost.txt';
    },
  });
  const daemon = p.start();
  const { page, press, sees } = await visit(p.project, p.env);
  await sees('keep the old flag? <img src=x');
  // The title comes from a request of its own, so it can be one poll behind the question.
  await expect.poll(() => page.title(), { timeout: 90_000 }).toBe('(1) project · loopd');
  await page.getByLabel('Your answer').fill('Keep it.');
  await page.keyboard.press('Control+Enter');

  await sees('Dispatch 1 waits for your approval');
  const held = page.getByLabel('The dispatch');
  await held.fill(`${await held.inputValue()}Use tabs.`);
  await press('Approve and send');
  await p.reached('work');
  expect(p.prompts('architect')[1]).toContain('Keep it.');
  expect(p.prompts('executor')[0]).toContain('Use tabs.');

  await sees('Waiting for the executor');
  await page.keyboard.press('j');
  await page.keyboard.press('Enter');
  await sees('None yet.');
  await page.keyboard.press('n');
  await page.keyboard.type('no new [deps]');
  await press('Pause');
  await p.reaches({ status: 'paused' });
  p.release('work');
  // The open step and the half-written note both outlive the updates.
  await page.locator('.file .added', { hasText: '<img src=y' }).waitFor();
  await sees('Done. <b>bold</b>');
  await page.locator('.said .problem', { hasText: 'ghost.txt' }).waitFor();
  await press('Send note');
  await sees('1 note not read yet');
  await press('Resume');
  await p.reached('audit');
  expect(p.prompts('architect')[2]).toContain('no new [deps]');
  p.release('audit');

  await press('Approve completion');
  expect((await daemon.done).code).toBe(0);
  await sees('Complete: all checks pass');
  expect(await page.getByRole('img', { name: /^Checks passing/ }).getAttribute('aria-label')).toMatch(
    /0 of 1 to 1 of 1/,
  );
  expect(await page.locator('.step > summary').textContent()).toContain('verified');
  expect(await page.locator('main :is(img, script, i)').count()).toBe(0);
  expect(page.problems).toEqual([]);
});

test('an answer typed for one question never goes to the next; Stop and a lost server show', async () => {
  const p = createPairing({ architect: ({ call, block }) => block(`ESCALATE: question ${call}?`) });
  const daemon = p.start();
  const { page, press, sees, run } = await visit(p.project, p.env);
  await sees('question 1?');
  await page.getByLabel('Your answer').fill('Meant for the first.');

  // The page hears nothing while a terminal answers.
  const waiting = [];
  await page.route('**/api/overview', (route) => waiting.push(route));
  await until(() => waiting.length);
  await p.loopd('resume', 'From the terminal.');
  await until(() => p.log().includes('question 2?'));
  await press('Answer and resume');
  await page.getByText('The pairing has moved on, so nothing was sent').waitFor();
  await page.unrouteAll();
  await Promise.allSettled(waiting.map((route) => route.continue()));

  await page.locator('.hold', { hasText: 'question 2?' }).waitFor();
  expect(await page.getByLabel('Your answer').inputValue()).toBe('');
  await page.locator('.hold', { hasText: /this was not sent.*Meant for the first/ }).waitFor();
  expect(p.log()).not.toContain('Meant for the first');

  await press('Stop');
  expect((await daemon.done).code).toBe(4);
  await sees('loopd start ');
  run.child.kill('SIGTERM');
  await page.getByRole('alert').getByText('this page is out of date').waitFor();
});

test('a research gate is submitted in one click, and its page can reach nothing', async () => {
  const s = study('positioning');
  await s.cli();
  const first = s.gate();
  const { page, url, ask, api } = await visit(s.project, cleanEnv(s.home));
  await page.locator('main a.card').click();
  const frame = await (await page.waitForSelector('iframe')).contentFrame();
  await frame.getByLabel('Yes, it is live').check();
  await page.locator('nav a').first().click();
  await page.getByRole('heading', { name: '1 thing needs you' }).waitFor();
  await page.keyboard.press(']');
  await page.locator('iframe').waitFor();
  expect(await frame.getByLabel('Yes, it is live').isChecked()).toBe(true);
  const token = url.pathname.slice(1, -1);
  expect(await frame.evaluate(() => [location.href, document.referrer, document.baseURI].join())).not.toContain(token);
  expect(await frame.evaluate(() => self.origin)).toBe('null');

  const [{ key }] = (await api('overview')).gates;
  expect(await api(`gate/${key}`, { yaml: 'not: an answer' })).toMatchObject({
    code: 409,
    error: expect.stringMatching(/\w/),
  });
  expect(s.gate().id).toBe(first.id);
  await frame.getByRole('button', { name: 'Submit' }).click();
  await page.getByRole('link', { name: /^Review next/ }).click();
  expect(s.gate().id).not.toBe(first.id);
  await page.frameLocator('iframe').getByRole('button', { name: 'Submit' }).waitFor();
  expect((await api(`gate/${key}`, { yaml: s.answer() })).code).toBe(409);
  expect((await ask(`/gate/${key}`)).status).toBe(403);
  expect(page.problems).toEqual([]);

  s.write({ 'private.txt': 'not for the page' });
  rmSync(join(s.project, s.gate().page));
  symlinkSync(join(s.project, 'private.txt'), join(s.project, s.gate().page));
  expect((await ask(`/gate/${(await api('overview')).gates[0].key}`)).status).toBe(403);
});

test("a job's report is shown without its markup, and a running job can be stopped", async () => {
  const report = 'Use **WAL**. <img src=x onerror=alert(1)> ![x](http://127.0.0.1:1/x) [go](javascript:alert(2))';
  const world = researchProject({ '*': ['Use WAL.', { waitFor: 'never' }] });
  await world.research('ask', 'Which journal mode?');
  writeFiles(world.project, { [world.inJob('answer.md')]: report });
  const running = world.start('ask', 'Which page size?');
  const { page, press, sees } = await visit(world.project, world.env);
  await page.locator('main').getByRole('link', { name: 'Which journal mode?' }).click();
  await page.locator('.report strong', { hasText: 'WAL' }).first().waitFor();
  await sees('<img src=x');
  expect(await page.locator('.report :is(img, [href^=javascript])').count()).toBe(0);

  await until(() => world.calls().length === 2);
  await page
    .locator('nav')
    .getByRole('link', { name: /page size/ })
    .click();
  await press('Stop');
  expect((await running.done).code).toBe(4);
  expect(isRunning(world.calls()[1].pid)).toBe(false);
  expect(page.problems).toEqual([]);
});

test('5,000 steps are a short page, on which any step can be found, also on a phone', async () => {
  const project = scratch();
  const { addStep } = writeLongPairing(project, 5000);
  const { page, sees, api } = await visit(project, cleanEnv(scratch()), { viewport: { width: 360, height: 740 } });
  await sees('handle case 5000');
  expect(await page.locator('*').count()).toBeLessThan(1000);

  const { cursor } = await api('pairing/long');
  addStep();
  expect((await api(`pairing/long?cursor=${cursor}`)).steps.map(({ seq }) => seq)).toEqual([5000, 5001]);
  await sees('handle case 5001');

  await page.keyboard.press('/');
  await page.keyboard.type('1234');
  await page.locator('.step > summary', { hasText: 'handle case 1234' }).click();
  await sees('Reply to 1234.');
  await page.evaluate(() => location.assign('#/pairing/long/77'));
  await sees('Reply to 77.');
  await page.getByRole('img', { name: /^Spend/ }).click();
  await sees(/Reply to 2\d\d\d\./);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
  expect(page.problems).toEqual([]);
});

test('an edit of a held dispatch outlasts a reload and each refusal, and a rejection is heeded', async () => {
  const rules = `${brief('check: `test -f done.txt`')}\n## Output content rules\n- forbid: "secret"\n`;
  const p = createPairing({
    brief: rules,
    config: { approve: ['dispatch', 'completion'] },
    architect: ({ seq, dispatch, complete }) => (seq < 3 ? dispatch() : complete()),
  });
  const daemon = p.start();
  const { page, press, sees } = await visit(p.project, p.env);
  const [held, reason] = [page.getByLabel('The dispatch'), page.getByLabel('Why you reject it')];
  const refused = (text) => page.locator('#toast.bad', { hasText: text }).waitFor();
  await held.fill('DECISION 1: tell the secret');
  await page.reload();
  expect(await held.inputValue()).toBe('DECISION 1: tell the secret');
  await press('Approve and send');
  await refused('forbid: "secret"');
  await page.locator('.hold .problem', { hasText: 'forbid' }).waitFor();

  await held.fill('DECISION 1: my own plan');
  p.write('brief.md', rules.replace('the work', 'other work'));
  await page.locator('.hold .problem', { hasText: 'the brief changed' }).waitFor();
  await press('Approve and send');
  await refused('the brief changed');
  await page.reload();
  expect(await held.inputValue()).toBe('DECISION 1: my own plan');
  await reason.fill('Plan it anew.');
  await page.keyboard.press('Control+Enter');

  await sees('Dispatch 2 waits for your approval');
  expect(p.prompts('architect')[1]).toMatch(/Plan it anew[\s\S]*my own plan/);
  expect(await page.getByText('this was not sent').count()).toBe(0);
  await press('Approve and send');
  await sees('Completion waits for your approval');
  await reason.fill('Not yet.');
  await press('Reject');
  await until(() => p.prompts('architect')[3]?.includes('Not yet.'));
  await until(async () => p.state().hold?.kind === 'completion' && (await reason.inputValue()) === '');
  await press('Approve completion');
  expect([(await daemon.done).code, p.calls('executor').map(({ seq }) => seq)]).toEqual([0, [2]]);

  await page.locator('#note').fill('One more thing.');
  await press('Send note');
  await page.locator('.card.attention', { hasText: /reopens with:.*loopd start/ }).waitFor();
});

test('the page says that a pairing is pausing, stops a dead one, and answers with no daemon up', async () => {
  const p = createPairing({
    architect: ({ call, block, dispatch }) => (call === 1 ? block('ESCALATE: sure?') : dispatch()),
    executor: ({ seq, hold }) => hold(`work-${seq}`),
  });
  await p.run();
  const { page, press, sees } = await visit(p.project, p.env);
  await page.getByLabel('Your answer').fill(' ');
  await press('Answer and resume');
  await page.locator('#toast.bad', { hasText: 'The answer is empty' }).waitFor();
  await page.getByLabel('Your answer').fill('Quite.');
  await press('Answer and resume');
  await sees('It has been told to go on');
  expect(await page.locator('.hold').count()).toBe(0);

  const daemon = p.start();
  await p.reached('work-1');
  await page.locator('#note').fill('Wrong file.');
  await press('Interrupt with it');
  await p.reached('work-2');
  await press('Pause');
  await sees('Pausing: still waiting for the executor');
  expect(await page.locator('main').getByText('Paused', { exact: true }).count()).toBe(0);
  await page.locator('nav a').first().click();
  await sees('1 running');
  await page.goBack();
  await press('Resume');
  await p.reaches({ status: 'active' });

  daemon.child.kill('SIGKILL');
  await sees('Its daemon is gone');
  await press('Stop');
  await page.locator('main .badge', { hasText: 'stopped (user)' }).waitFor();
  expect(await p.status()).toMatchObject({ status: 'stopped', running: false });
});

test('an assumed answer is shown as such, and can be replaced while another question waits', async () => {
  const p = createPairing({
    architect: ({ call, block }) =>
      call === 1 ? block('ESCALATE: Tabs?', 'RECOMMEND: <b>Spaces.') : block('ESCALATE: Drop it?'),
    config: { assume_after: '1ms' },
  });
  p.start();
  const { page, press, sees } = await visit(p.project, p.env);
  await sees('Drop it?');
  await page.locator('.assumed', { hasText: 'Assumed <b>Spaces.' }).waitFor();
  await page.getByLabel('Your own answer').fill('Tabs.');
  await press('Replace it');
  await page.locator('.assumed').waitFor({ state: 'detached' });
  await until(() => /\(user\): asked "Tabs\?", answered later: Tabs\./.test(p.read('brief.md')));
  expect([p.state().hold.text, page.problems]).toEqual(['Drop it?', []]);
});

test('the page stops promising an assumption once the user has paused, also with no daemon up', async () => {
  const p = createPairing({
    architect: ({ block }) => block('ESCALATE: Tabs?', 'RECOMMEND: Spaces.'),
    config: { assume_after: '30m' },
  });
  await p.run();
  const { page, sees } = await visit(p.project, p.env);
  await sees('Assumes once a daemon runs');
  await p.loopd('pause');
  await expect.poll(() => page.getByText('Assumes once a daemon runs').count(), { timeout: 60_000 }).toBe(0);
});

test('a pairing with no daemon is answered and started from the page', async () => {
  const p = createPairing({
    architect: ({ call, seq, block, dispatch, complete }) =>
      call === 1 ? block('ESCALATE: keep the old flag?') : seq === 1 ? dispatch() : complete(),
  });
  await p.run();
  const { page, press, sees } = await visit(p.project, p.env);
  await sees('No daemon runs');
  await page.getByLabel('Your answer').fill('Keep it.');
  await press('Answer and resume');
  await sees('It has been told to go on');
  expect([await page.locator('.command').count(), p.calls().length]).toEqual([0, 1]);
  await press('Start the daemon');
  await sees('all checks pass');
});
