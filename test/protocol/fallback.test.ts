import { describe, expect, test } from 'vitest';
import { parseConfigFile } from '../../protocol/config/parse.ts';
import { mergeSettings, resolveConfig } from '../../protocol/config/resolve.ts';
import { replay } from '../../protocol/pairing/apply.ts';
import { INITIAL_STATE } from '../../protocol/pairing/state.ts';
import { stateFile } from '../../protocol/pairing/view.ts';
import { DISPATCH, Machine } from './machine.ts';

const [MINUTE, HOUR] = [60_000, 3_600_000];
const withCodex = (more = {}) => new Machine({ architect: { fallback: [{ agent: 'codex' }] }, ...more });
const who = (machine) => machine.wake().state.running.agent.name;
const run = (machine) => ({ word: 'RUN', stamp: 'offline', mtimeMs: machine.now });

/** The daemon dies, and the next one has only the journal. */
function restarted(machine) {
  machine.state = JSON.parse(JSON.stringify(machine.facts)).reduce(replay, INITIAL_STATE);
  return machine.start();
}

describe('a fallback', () => {
  test.each([
    ['usage_limit', ['usage_limit']],
    ['quota', ['fallback']],
    ['auth', ['fallback']],
    ['model', ['fallback']],
    ['overload', []],
  ])('takes the turn at once and cold after %s, which is no miss', (kind, notices) => {
    const machine = withCodex();
    machine.converses = true;
    machine.say(DISPATCH, 'Done.').fail(kind, { resetAt: 9 * HOUR });
    expect([machine.action.kind, machine.notices]).toEqual(['wake', notices]);
    expect(restarted(machine).wake().state.running).toMatchObject({ agent: { name: 'codex' }, resumed: false });
    expect(stateFile(machine.state).consecutive_misses_executor).toBe(0);
  });

  test.each(['crash', 'timeout', 'silence'])('does not take over after a %s, and the pairing still pauses', (kind) => {
    const machine = withCodex({ limits: { misses: 2 } }).fail(kind);
    expect([who(machine), machine.fail(kind).status]).toEqual(['claude', 'paused misses']);
  });

  test('keeps its conversation until the first is back, which starts cold though it is the same CLI', () => {
    const machine = new Machine({ architect: { fallback: [{ model: 'small' }] }, executor: { agent: 'codex' } });
    machine.converses = true;
    const start = () => [machine.wake().state.running.agent.model, machine.state.running.resumed];
    machine.say(DISPATCH, 'Done.').fail('usage_limit', { resetAt: 2 * HOUR });
    expect(start()).toEqual(['small', false]);
    machine.say(DISPATCH, 'Done.');
    expect(start()).toEqual(['small', true]);
    machine.say(DISPATCH, 'Done.').now = 2 * HOUR;
    expect(start()).toEqual([undefined, false]);
    expect(machine.lines.at(-1)).toContain('[fallback] - the architect (claude) is back for step 4');
    expect(stateFile(machine.state).usage_by_agent.map(({ role, model, turns }) => [role, model, turns])).toEqual([
      ['architect', null, 3],
      ['executor', null, 3],
      ['architect', 'small', 2],
    ]);
  });

  test.each([
    [5, 3, 'codex'],
    [3, 5, 'claude'],
  ])('with resets in %d and %d hours, the pairing waits for %s, also after a kill', (first, second, name) => {
    const machine = withCodex().fail('usage_limit', { resetAt: first * HOUR });
    machine.fail('usage_limit', { resetAt: second * HOUR });
    expect([restarted(machine).action.until, who(machine)]).toEqual([3 * HOUR, name]);
  });

  test('that crashes does not keep the first waiting past its reset', () => {
    const machine = withCodex({ backoff: ['5h'] }).fail('usage_limit', { resetAt: HOUR });
    expect([machine.fail('crash').action.until, who(machine)]).toEqual([HOUR, 'claude']);
  });

  test('that cannot log in leaves a wait for the first; with both hopeless it pauses, and resume tries the first', () => {
    const machine = withCodex().fail('usage_limit', { resetAt: HOUR }).fail('auth');
    expect([machine.status, machine.action.until]).toEqual(['active', HOUR]);
    expect(machine.fail('quota').status).toBe('paused limit');
    expect(machine.state.detail).toMatch(/\(claude\) cannot go on.*\(codex, fallback 1\) cannot log in/);
    expect(who(machine.control('RUN'))).toBe('claude');
  });

  test.each([
    ['crashes', (machine) => machine.fail('crash')],
    ['talks nonsense', (machine) => machine.say('Hm.')],
  ])('that %s up to the miss limit is passed over, and pauses only if nobody is left', (_, miss) => {
    const config = { limits: { misses: 2 } };
    const machine = miss(miss(withCodex(config).fail('usage_limit', { resetAt: HOUR })));
    expect([machine.action.until, machine.notices, miss(machine).status]).toEqual([
      HOUR,
      ['usage_limit', 'fallback'],
      'active',
    ]);
    expect(miss(miss(withCodex(config).fail('auth'))).status).toBe('paused misses');
  });

  test('stays in place when the user only approves a step', () => {
    const machine = withCodex({ approve: ['dispatch'], executor: { agent: 'gemini' } })
      .fail('auth')
      .say(DISPATCH);
    machine.command('approve');
    expect(who(machine.say('Done.'))).toBe('codex');
  });

  test('RUN brings back the first at once', () => {
    expect(who(withCodex().fail('auth').control('RUN'))).toBe('claude');
  });

  test('a role without one pauses on its own failure, not on that of the other role', () => {
    const machine = withCodex().fail('auth').say(DISPATCH);
    expect([who(machine), machine.fail('auth').status]).toEqual(['claude', 'paused auth']);
  });

  test('has the rights of its role, and the rest of its settings only if it is the same agent', () => {
    const text = `executor:
      {agent: claude, model: big, sandbox: true, effort: High, env: {KEY: a}, fallback: [{agent: Codex, model: }, {agent: claude, model: small}, {model: tiny}]}`;
    const resolve = (flags) => resolveConfig(mergeSettings([parseConfigFile('c', text).values], flags), 'claude', []);
    const rights = { sandbox: true, network: false, effort: 'high', context: 'fresh', args: [] };
    expect(resolve().executor.fallback).toEqual([
      { ...rights, agent: 'codex', env: {} },
      { ...rights, agent: 'claude', model: 'small', env: { KEY: 'a' } },
      { ...rights, agent: 'claude', model: 'tiny', env: { KEY: 'a' } },
    ]);
    expect(resolve({ executor: 'gemini' }).executor.fallback.map(({ agent }) => agent)).toEqual(['codex', 'claude']);
  });

  test.each([
    ['fallback: codex', 'as in fallback: [{agent: codex}]'],
    ['fallback: [codex]', 'as in fallback: [{agent: codex}]'],
    ['fallback: [{agnt: codex}]', 'executor.fallback.0.agnt: unknown key. Did you mean "agent"?'],
    ['fallback: [{fallback: []}]', 'executor.fallback.0.fallback: unknown key'],
    ['effort: hihg', 'Did you mean "high"?'],
  ])('%s is refused', (line, message) => {
    expect(() => parseConfigFile('c', `executor:\n  ${line}`)).toThrow(message);
  });
});

describe('an outage', () => {
  const failTimes = (machine, times) => Array.from({ length: times }, () => machine.fail('overload')).at(-1);

  test('is tried at the last tier with one notice, and pauses at a deadline that no kill moves', () => {
    const machine = new Machine().fail('overload');
    const deadline = machine.now + 12 * HOUR;
    failTimes(machine, 7);
    expect([machine.status, machine.action.until - machine.now]).toEqual(['active', 30 * MINUTE]);
    restarted(machine.wake());
    while (machine.status === 'active') machine.fail('overload');
    expect([machine.status, machine.notices]).toEqual(['paused misses', ['outage', 'paused']]);
    expect(machine.now - deadline).toBeOneOf([1, 2]);
    expect(machine.control('RUN').fail('overload').lines.at(-1)).toContain('miss 1 of 6, again in 30s');
  });

  test('pauses at the miss limit where nobody would wait', () => {
    const machine = new Machine();
    machine.noWait = true;
    expect([failTimes(machine, 5).status, machine.fail('overload').status]).toEqual(['active', 'paused misses']);
    expect(stateFile(machine.state).consecutive_misses_executor).toBe(6);
  });

  test('leaves no misses behind that would make one bad answer a pause', () => {
    expect(failTimes(new Machine(), 9).say('nonsense').status).toBe('active');
  });

  test('of both agents is one notice, and ends only when both are past the deadline', () => {
    const machine = withCodex();
    while (machine.status === 'active') machine.fail('overload');
    expect(machine.notices.filter((event) => event === 'outage')).toHaveLength(1);
    expect(machine.now).toBeGreaterThan(12 * HOUR);
  });
});

describe('limits.max_wait', () => {
  const limits = { max_wait: '1h' };

  test('stops with the reset time in place of a longer wait, until the rest is short or the user says RUN', () => {
    const machine = new Machine({ limits }).fail('usage_limit', { resetAt: 5 * HOUR });
    expect([machine.status, machine.notices]).toEqual(['stopped limit', ['stopped']]);
    expect(machine.state.detail).toContain('it resets at 1970-01-01T05:00:00Z');
    expect(machine.start().status).toBe('stopped limit');
    machine.now = 4.5 * HOUR;
    expect(machine.start().action.until).toBe(5 * HOUR);
    machine.fail('usage_limit', { resetAt: 9 * HOUR });
    expect(machine.start(run(machine)).action.kind).toBe('wake');
  });

  test('does not stop while a fallback can work', () => {
    expect(who(withCodex({ limits }).fail('usage_limit', { resetAt: 5 * HOUR }))).toBe('codex');
  });

  test.each(['overload', 'usage_limit'])('counts the short waits of an open-ended %s together', (kind) => {
    const machine = new Machine({ limits });
    const began = machine.now;
    while (machine.status === 'active') machine.fail(kind);
    expect([machine.status, machine.now - began < HOUR, machine.state.attempts]).toEqual(['stopped limit', true, 7]);
  });
});

describe('a shared limit', () => {
  const hear = (machine, limit) => machine.send({ type: 'shared-limit', agent: machine.state.lastAgent.key, limit });

  test('is waited for, yields to RUN, and ends when someone gets through', () => {
    const machine = new Machine().say(DISPATCH);
    const limit = { at: machine.now, until: HOUR };
    expect([hear(hear(machine, limit), limit).action.until, machine.notices]).toEqual([HOUR, ['usage_limit']]);
    expect(hear(machine.control('RUN'), limit).action.kind).toBe('wake');
    expect(hear(machine, { at: machine.now, until: HOUR }).action.until).toBe(HOUR);
    expect(hear(machine, { at: limit.at, until: 0 }).action.until).toBe(HOUR);
    expect(hear(machine, { at: machine.now, until: 0 }).action.kind).toBe('wake');
  });
});

test('a model that the account cannot use pauses at once', () => {
  expect(new Machine().fail('model').status).toBe('paused config');
});

test('after a compaction the conversation goes on with a whole prompt, also if the daemon dies in that turn', () => {
  const compacting = () => {
    const machine = new Machine();
    machine.converses = true;
    return machine.say(DISPATCH, 'Done.').wake().send({ type: 'turn-compacted' });
  };
  expect(restarted(compacting()).state.conversations.architect.briefVersion).toBe(null);
  const machine = compacting().say(DISPATCH, 'Done.');
  expect(machine.state.conversations.architect.briefVersion).toBe(null);
  expect(machine.say(DISPATCH).state.conversations.architect.briefVersion).toBe(1);
});
