import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createPairing, launch } from '../support/pairing.ts';
import { heldArchitect, reviewedPairing, SERVICES } from '../support/reviewed-pairing.ts';

const status = async (p) => (await p.loopd('status')).stdout;
const table = async (p) => (await launch(['status'], { env: p.env, cwd: p.project }).done).stdout;
const summaryOf = ({ stdout }) => stdout.slice(stdout.lastIndexOf('\np: '));
const GROUNDS =
  /It reads well\.\n +- the architect saw: short <b>lines<\/b> in done\.txt\n.*It is kind\.\n +- the architect gave no grounds/;

test("the reviewer's turn, its verdict, the grounds and the services are told while it runs and at the end", async () => {
  const p = reviewedPairing({
    config: { services: SERVICES },
    architect: heldArchitect,
    reviewer: async ({ hold }) => {
      await hold('review');
      return 'I tried it all.\n```\nREVIEW: ACCEPT\n```';
    },
  });
  const daemon = p.start();
  await p.reached('audit');
  const [, address] = /web is up at (\S+)/.exec(await status(p));
  expect(await (await fetch(address)).text()).toBe('hello');
  expect(await table(p)).toMatch(/^p +active +architect .*\n {2}.*web is up at .*; worker is not up/m);

  p.release('audit');
  await p.reached('review');
  const during = await status(p);
  expect(during).toMatch(/^turn +reviewer \(command\), for /m);
  expect(during).toMatch(/worker is not up: it exited with code 7 .* - see .*turns\/services\/worker\.log/);
  expect(during).toContain('with a COMPLETE that has not been accepted: Dates are in UTC.');
  expect(during).not.toContain('the architect saw');
  expect(during).not.toContain('web is up');
  await expect(fetch(address)).rejects.toThrow();
  expect(await table(p)).toMatch(/^p +active +reviewer .*the reviewer.*\n {2}.*worker is not up/m);

  p.release('review');
  for (const text of [summaryOf(await daemon.done), await status(p)]) {
    expect(text).toMatch(GROUNDS);
    expect(text).toContain('the architect notes: Dates are in UTC.');
    expect(text).toContain('the reviewer accepted it (review 1)');
    expect(readFileSync(/its whole answer: (.*)/.exec(text)[1], 'utf8')).toContain('I tried it all.');
    expect(text).toMatch(/ignored +git ignores `keys\.local`/);
    expect(text).toContain('worker was not up at the end: it exited with code 7');
    expect(text).toContain('reviewer (command): 1 turn');
    expect(text).not.toContain('localhost');
  }
  expect(await table(p)).toContain(
    '\n  the reviewer accepted it; the architect gave grounds for 1 criterion; 1 note from the architect; git ignores',
  );
});

test('the question about a review is said to be from loopd, and the command that is offered overrules it', async () => {
  const p = reviewedPairing({
    config: { limits: { reviews: 1 } },
    reviewer: () => '```\nREVIEW: REJECT\nFINDING 1: 0 gives NaN\nFINDING 2: -1 hangs\n```',
  });
  for (const text of [summaryOf(await p.run()), await status(p)]) {
    expect(text).toContain('loopd asks what to do about the review');
    expect(text).toMatch(/what to do\.\n +FINDING 1: 0 gives NaN\n +FINDING 2: -1 hangs\n +The architect notes: Dates/);
    expect(text.match(/gives NaN|in UTC/g)).toHaveLength(2);
    expect(text).toContain('the reviewer rejected it with 2 findings');
    expect(text).toMatch(/or +loopd answer \S+ p accept && loopd start/);
    expect(text).not.toMatch(/architect saw|no grounds|say met/);
  }
  expect(await table(p)).toContain('\n  loopd answer . p accept && loopd start . p');

  await p.loopd('answer', 'accept');
  for (const text of [summaryOf(await p.run()), await status(p)]) {
    expect(text).toMatch(/with 2 findings, which you overruled \(review 1\)\n +FINDING 1: 0 gives NaN\n/);
    expect(text).toMatch(GROUNDS);
  }
});

test("after a rejection the architect's own question is its own, and a review of earlier work is called so", async () => {
  const p = reviewedPairing({
    architect: ({ call, dispatch, complete, block }) =>
      call === 2 ? complete() : call < 4 ? dispatch() : block('ESCALATE: Is NaN fine?'),
    reviewer: () => '```\nREVIEW: REJECT\nFINDING 1: 0 gives NaN\n```',
  });
  for (const text of [summaryOf(await p.run()), await status(p), await table(p)]) {
    expect(text).toContain('the reviewer rejected an earlier state of the work or the brief with 1 finding');
    expect(text).toContain('Is NaN fine?');
    expect(text).not.toMatch(/loopd asks|p accept/);
  }
});

test('grounds are shown while a completion awaits approval, and no longer once it is rejected', async () => {
  const p = reviewedPairing({ config: { approve: ['completion'] }, reviewer: () => '```\nREVIEW: ACCEPT\n```' });
  expect(summaryOf(await p.run())).toMatch(GROUNDS);
  expect(await status(p)).toMatch(GROUNDS);
  await p.loopd('reject', 'Not yet.');
  expect(p.state().grounds.met).toHaveLength(1);
  expect((await status(p)) + (await table(p))).not.toMatch(/architect saw|grounds/);
});

test('a pairing that uses none of it says nothing of it, also with the state file of an earlier release', async () => {
  const p = createPairing();
  const texts = [summaryOf(await p.run()), await status(p), await table(p)];
  expect(texts.join()).not.toMatch(/review|grounds|notes|ignore|service/);
  const { clean_copy, reviewing, review, grounds, ignored_files, services, ...earlier } = p.state();
  p.write('state.json', JSON.stringify(earlier));
  expect([await status(p), await table(p)]).toEqual(texts.slice(1));
});
