import { expect, test } from 'vitest';
import { NO_SPEND } from '../../protocol/budget.ts';
import { withDefaults } from '../../protocol/config/defaults.ts';
import { mergeSettings, resolveConfig } from '../../protocol/config/resolve.ts';
import { replay } from '../../protocol/pairing/apply.ts';
import { INITIAL_STATE } from '../../protocol/pairing/state.ts';
import { admit } from '../../protocol/policy/admission.ts';
import { DISPATCH, Machine } from './machine.ts';

const RESET = { resetAt: 9_000_000 };

test.each([
  [0, 0, 1, { grant: { budgetUsd: 10, isShare: false } }],
  [1, 3, 2, { grant: { budgetUsd: 3, isShare: true } }],
  [0, 0, 100, { grant: { budgetUsd: 0.5, isShare: true } }],
  [9.9, 0, 3, { grant: { budgetUsd: 0.1, isShare: false } }],
  [1, 8.6, 1, { kind: 'wait', for: 'budget' }],
  [10, 0, 1, { kind: 'pause' }],
])('of $10, with %d spent and %d reserved, one of %d turns gets %j', (costUsd, reservedUsd, claimants, expected) => {
  const limits = { cost_usd: 10, turns: 9, run_time: 9 };
  expect(admit({ limits, spent: { ...NO_SPEND, costUsd }, reservedUsd, claimants }, { now: 0 })).toMatchObject(
    expected,
  );
});

test('a turn waits while others hold the rest of the budget, and a grant that was never used comes back', () => {
  const machine = new Machine({ limits: { cost_usd: 10.1 } }).say(`${DISPATCH}\nRESEARCH: ask why`).wake();
  expect([
    machine.state.running.grant.budgetUsd,
    machine.wakeJob(1, 2).budgetUsd,
    machine.wakeJob(1).budgetUsd,
    machine.wakeJob(1),
  ]).toEqual([5, 2.5, 2.5, undefined]);
  machine.fail('budget', {}, { usage: { tokens: 1, costUsd: 5 } });
  expect([machine.status, machine.action.for]).toEqual(['active', 'budget']);

  machine.reportJob(1, { costUsd: 1 }, 0).send({ type: 'job-wake', number: 1, turns: 1, timetable: { now: 0 } });
  const { spend, grant } = machine.state.jobs[0];
  machine.send({ type: 'job-progress', number: 1, id: 'job', spend, wrote: [], reservedUsd: 0, isChild: false });
  expect([grant.budgetUsd, machine.wakeJob(1).budgetUsd]).toEqual([2, 2]);
});

test('a CLI that stops at a cap of its own pauses the pairing, and is not run again and again', () => {
  const machine = new Machine({ limits: { cost_usd: 10 } }).say(`${DISPATCH}\nRESEARCH: ask why`);
  expect(machine.fail('budget').status).toBe('paused limit');
});

test('a usage limit binds its agent in any role, and no other agent', () => {
  const afterLimit = (architect) =>
    new Machine({ architect }).say(DISPATCH).fail('usage_limit', RESET).editBrief().runEffects();
  expect([afterLimit({}).action.until, afterLimit({ model: 'other' }).action.kind]).toEqual([RESET.resetAt, 'wake']);
  expect(afterLimit({}).note('now', 'now').action.kind).toBe('wake');

  const machine = new Machine().fail('usage_limit', RESET);
  const goOnWith = (architect) => {
    machine.configure({ architect });
    return machine.control('PAUSE').control('RUN').action.kind;
  };
  expect([goOnWith({ agent: 'codex' }), goOnWith({})]).toEqual(['wake', 'wait']);
});

test('the failed login of an agent that has been replaced pauses nothing', () => {
  const machine = new Machine().wake();
  machine.configure({ architect: { agent: 'codex' } });
  expect(machine.control('RUN').fail('auth').action).toEqual({ kind: 'wake', role: 'architect' });
});

test("the defaults that a replay fills in are the schema's", () => {
  expect(withDefaults({})).toEqual(resolveConfig(mergeSettings([]), undefined, []));
});

test('a config stored before a key existed is replayed with its default, and counts as unchanged', () => {
  const machine = new Machine({ limits: { misses: 2 } });
  const facts = JSON.parse(JSON.stringify(machine.facts));
  const { config } = facts.find(({ type }) => type === 'config').settings;
  delete config.research;
  delete config.limits.check_time;
  machine.state = facts.reduce(replay, INITIAL_STATE);
  expect(machine.state.settings.config).toEqual(machine.settings.config);
  expect(machine.control('RUN').lines.join()).not.toContain('config changed');
});

test('a new agent starts with no misses', () => {
  const machine = new Machine({ limits: { misses: 2 } }).fail('crash');
  machine.configure({ limits: { misses: 2 }, architect: { agent: 'codex' } });
  expect(machine.control('RUN').fail('crash').status).toBe('active');
});

test('a job that waits out a limit takes no share, and a spent budget pauses in words that name it', () => {
  const machine = new Machine({ limits: { cost_usd: 10.1 } }).say(`${DISPATCH}\nRESEARCH: ask why`);
  machine.send({
    type: 'job-progress',
    number: 1,
    id: 'job',
    spend: NO_SPEND,
    wrote: [],
    reservedUsd: 0,
    isChild: true,
    activity: 'waiting',
  });
  expect(machine.wake().state.running.grant.budgetUsd).toBe(10);
  expect(machine.fail('budget', {}, { usage: { tokens: 1, costUsd: 10 } }).state.detail).toMatch(
    /^limits.cost_usd reached/,
  );
});
