import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createPairing, launch } from '../support/pairing.ts';
import { until, writeFiles } from '../support/scratch.ts';

const sum = (calls) => calls.reduce((total, { budgetUsd }) => total + budgetUsd, 0);
const ordersResearch = ({ seq, dispatch, complete }) =>
  seq === 1 ? dispatch('work', 'RESEARCH: ask Which library?') : complete();
const finishes = ({ fs }) => fs.writeFileSync('done.txt', '') ?? 'Done.';
const limited = () => ({ limitedUntil: Date.UTC(2099, 0) });

test('an executor and a job that spend all they are given stay within the one limit', async () => {
  const spendsAll = async ({ role, budgetUsd, hold }) => {
    await hold(role);
    return { overBudget: true, costUsd: budgetUsd };
  };
  const p = createPairing({
    agent: 'claude',
    architect: ordersResearch,
    executor: spendsAll,
    researcher: spendsAll,
    config: { limits: { cost_usd: 10 } },
  });
  const run = p.run();
  await Promise.all([p.reached('executor'), p.reached('researcher')]);
  expect(
    p
      .calls()
      .slice(1)
      .map(({ budgetUsd }) => budgetUsd),
  ).toEqual([5, 5]);
  p.release('executor');
  p.release('researcher');
  expect([(await run).code, p.state().reason, p.state().usage.cost_usd, sum(p.calls().slice(1))]).toEqual([
    3,
    'limit',
    10,
    10,
  ]);
});

test('an executor that uses up its share goes on with what a job left', async () => {
  const p = createPairing({
    agent: 'claude',
    architect: ordersResearch,
    executor: async ({ call, fs, budgetUsd, hold }) => {
      await hold('work');
      return call === 1
        ? { overBudget: true, costUsd: budgetUsd }
        : (fs.writeFileSync('done.txt', '') ?? { text: 'Done.', costUsd: 5 });
    },
    researcher: () => ({ text: 'Use X.', costUsd: 1 }),
    config: { limits: { cost_usd: 10 } },
  });
  const run = p.run();
  await until(() => /job 1 .* ended/.test(p.log()));
  p.release('work');
  expect((await run).code).toBe(0);
  const [first, second] = p.calls('executor');
  expect([first.budgetUsd, second.budgetUsd, p.log()]).toEqual([
    5,
    10 - 5 - p.calls('researcher').length,
    expect.not.stringContaining('[miss]'),
  ]);
});

test('resume during a usage limit takes the changed config', async () => {
  const p = createPairing({ agent: 'claude', executor: limited });
  const daemon = p.start();
  await until(() => p.state().next_wake?.startsWith('2099'));
  p.configure({ executor: p.roleConfig('other', finishes) });
  await p.loopd('resume');
  expect([(await daemon.done).code, p.calls('executor').length]).toEqual([0, 2]);
});

test('an agent that takes over in mid-turn inherits neither the conversation nor the limit', async () => {
  const p = createPairing({
    agent: 'claude',
    executor: ({ hold }) => hold('work').then(() => ({ limitedUntil: Date.UTC(2099, 0) })),
  });
  const daemon = p.start();
  await p.reached('work');
  p.configure({ executor: { ...p.roleConfig('other', finishes), agent: 'codex' } });
  await p.loopd('resume');
  await until(() => p.log().includes('config changed'));
  p.release('work');
  expect((await daemon.done).code).toBe(0);
  const { args, prompt } = p.calls('executor')[1];
  expect([args[0], args.includes('resume'), prompt]).toEqual([
    'exec',
    false,
    expect.stringContaining('You are the executor'),
  ]);
});

const limitedOnce = ({ call }) => (call === 1 ? { limitedUntil: Date.UTC(2099, 0) } : 'Use X.');

test.each(['RUN in its control.txt', 'research resume', 'research resume with another agent'])(
  "%s ends a job's wait",
  async (how) => {
    const p = createPairing({ agent: 'claude', researcher: how.includes('another') ? limited : limitedOnce });
    const configure = (researcher) => writeFiles(p.project, { 'loopd.yaml': JSON.stringify({ researcher }) });
    const research = (verb, ...rest) => launch(['research', verb, p.project, ...rest], { env: p.env });
    configure(p.roles.researcher);
    const job = research('ask', 'Which library?');
    await until(() => job.stderr.includes('waiting until 2099'));
    const [id] = readdirSync(join(p.project, '.loopd/jobs.d'));
    if (how.includes('another')) configure(p.roleConfig('other', () => 'Use X.'));
    if (how.startsWith('RUN')) writeFiles(p.project, { [`.loopd/jobs.d/${id}/control.txt`]: 'run\n' });
    else expect((await research('resume', id).done).code).toBe(0);
    expect(await job.done).toMatchObject({ code: 0, stdout: expect.stringContaining('Use X.') });
  },
);

test("resume on a pairing ends its job's wait", async () => {
  const p = createPairing({
    agent: 'claude',
    architect: ({ call, block, complete }) => (call === 1 ? block('RESEARCH: ask Which library?') : complete()),
    researcher: limitedOnce,
    files: { 'done.txt': '' },
  });
  const daemon = p.start();
  await until(async () =>
    (await launch(['status', p.project], { env: p.env }).done).stdout.includes('next try at 2099'),
  );
  await p.loopd('resume');
  expect([(await daemon.done).code, p.prompts('architect')[1]]).toEqual([0, expect.stringContaining('Use X.')]);
});

describe('a child job', () => {
  const ordering = (orders, researcher) =>
    createPairing({
      agent: 'claude',
      architect: ({ call, block, complete }) => (call === 1 ? block(process.env.ORDERS) : complete()),
      researcher,
      env: { ORDERS: orders.map((order) => `RESEARCH: ${order}`).join('\n') },
      files: { 'done.txt': '' },
      config: { limits: { cost_usd: 10 } },
    });
  const research = (p, ...args) => launch(['research', args[0], p.project, ...args.slice(1)], { env: p.env });

  test('gives the channels of a survey equal shares, and keeps its pairing pausing while they run', async () => {
    const p = ordering(['survey docker and helm'], ({ hold }) => hold('search').then(() => 'Nothing.'));
    p.start();
    await until(() => p.calls('researcher').length === 2);
    expect(p.calls('researcher').map(({ budgetUsd }) => budgetUsd)).toEqual([5, 5]);
    await p.loopd('pause');
    await p.reaches({ status: 'paused', pausing: true, waiting_for: 'its research' });
    p.release('search');
    await p.reaches({ status: 'paused', pausing: false });
  });

  test('that used up its share goes on in its conversation', async () => {
    const p = ordering(['ask One?', 'ask Two?'], async ({ prompt, budgetUsd, hold }) => {
      // An answer would wake the architect, whose COMPLETE ends both jobs.
      if (prompt.includes('Two?') || process.argv.includes('--resume')) return hold('never');
      await hold('one');
      return { overBudget: true, costUsd: budgetUsd * 0.6 };
    });
    const run = p.start();
    await until(() => p.calls('researcher').length >= 2);
    p.release('one');
    const again = await until(() => p.calls('researcher').find(({ args }) => args.includes('--resume')));
    expect([again.prompt.includes('One?'), run.output]).toEqual([true, expect.not.stringContaining('failed')]);
  });

  test('that is resumed from a terminal counts what its sibling has spent', async () => {
    const p = ordering(['ask One?', 'ask Two?'], ({ call, budgetUsd, hold }) =>
      call <= 2
        ? hold('never')
        : { text: '{"recommendation":"X","confidence":"High","sources":[]}', costUsd: budgetUsd * 0.9 },
    );
    const daemon = p.start();
    await until(() => p.calls('researcher').length === 2);
    await p.loopd('stop');
    await daemon.done;
    for (const id of readdirSync(join(p.project, '.loopd/jobs.d'))) await research(p, 'resume', id).done;
    expect(p.calls('researcher').map(({ budgetUsd }) => budgetUsd)).toEqual([5, 5, 10, 1]);
  });

  test("whose researcher is changed in mid-turn does not wait out the old one's limit", async () => {
    const p = ordering(['ask Which?'], ({ hold }) => hold('ask').then(() => ({ limitedUntil: Date.UTC(2099, 0) })));
    const daemon = p.start();
    await p.reached('ask');
    p.configure({ researcher: p.roleConfig('other', () => 'Use X.') });
    await p.loopd('resume');
    await until(() => p.log().includes('config changed'));
    p.release('ask');
    expect([(await daemon.done).code, p.prompts('architect')[1]]).toEqual([0, expect.stringContaining('Use X.')]);
  });
});
