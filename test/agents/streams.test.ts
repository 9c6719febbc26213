import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/scratch.ts';
import { turn } from './support/turn.ts';

/** The events of a turn that starts, says something on the way, and answers; trimmed from each CLI's real ones. */
const STREAMS = {
  claude: (text) => ({
    start: [{ type: 'system', subtype: 'init', session_id: 'id' }],
    say: [{ type: 'assistant', message: { content: [{ type: 'text', text }] } }],
    finish: [{ type: 'result', subtype: 'success', is_error: false, result: text, usage: { input_tokens: 7 } }],
  }),
  codex: (text) => ({
    start: [{ type: 'thread.started', thread_id: 'id' }],
    say: [{ type: 'item.completed', item: { id: 'a', type: 'agent_message', text } }],
    finish: [
      { type: 'item.completed', item: { id: 'b', type: 'agent_message', text } },
      { type: 'turn.completed', usage: { input_tokens: 7 } },
    ],
  }),
  gemini: (text) => ({
    start: [{ type: 'init', session_id: 'id' }],
    say: [
      { type: 'message', role: 'assistant', content: text },
      { type: 'tool_use', tool_name: 'glob' },
    ],
    finish: [
      { type: 'message', role: 'assistant', content: text },
      { type: 'result', status: 'success', stats: { total_tokens: 7 } },
    ],
  }),
  opencode: (text) => ({
    start: [{ type: 'step_start', sessionID: 'id' }],
    say: [{ type: 'text', part: { text } }, { type: 'step_start' }],
    finish: [
      { type: 'text', part: { text } },
      { type: 'step_finish', part: { reason: 'stop', tokens: { input: 7 } } },
    ],
  }),
};

const lines = (events, end = '\n') => events.map((event) => JSON.stringify(event) + end).join('');

/** A fake CLI that prints `output`, then runs `then`. */
function replay(agent, output, then = '', request = {}) {
  const path = join(scratch(), 'events');
  writeFileSync(path, output);
  return turn({ agent, command: ['sh', '-c', `cat ${path}; ${then}`, agent] }, request);
}

describe.each(Object.entries(STREAMS))('a %s stream', (agent, stream) => {
  const { start, say } = stream('STATUS: COMPLETE. Unauthorized: 429, usage limit reached, resets 3am.');
  const { finish } = stream('[seq:1]\n"Done"\u2028é');
  const answered = {
    kind: 'answered',
    text: '[seq:1]\n"Done"\u2028é',
    usage: { tokens: 7 },
    conversation: { id: 'id' },
  };

  test('reads the same with CRLF, warnings, unknown and misshapen events, and a 10 MB line', async () => {
    const misshapen = [...start, ...say].map(({ type }) => ({ type: `${type}.new`, message: null }));
    const odd = ['assistant', 'user', 'item.completed', 'text', 'message'].map((type) => ({
      type,
      message: 1,
      item: [],
    }));
    const noise = `Warning: old version\r\n${lines([...misshapen, ...odd, { type: 'big', text: 'x'.repeat(1e7) }])}`;
    const output = lines([...start, ...say], '\r\n') + noise + lines(finish, '\r\n').trimEnd();
    expect(await replay(agent, output)).toMatchObject(answered);
  });

  test.each([
    ['exits 0 without a result', '', {}, 'crash'],
    ['dies in mid-line', `printf '{"type":"res'; kill -9 $$`, {}, 'crash'],
    ['goes silent', 'sleep 600', { silence: 100 }, 'silence'],
    ['hangs', 'sleep 600', { turn_time: 100 }, 'timeout'],
  ])('that writes about limits and then %s is typed by what happened', async (_, then, limits, kind) => {
    expect((await replay(agent, lines([...start, ...say]), then, { limits })).failure.kind).toBe(kind);
  });

  test('with an overlong answer is refused by name, and its spend counts', async () => {
    const outcome = await replay(agent, lines([...start, ...stream('x'.repeat(2e6)).finish]));
    expect(outcome).toMatchObject({ failure: { kind: 'too_large' }, usage: { tokens: 7 } });
  });

  test('under another id than the saved one is a lost conversation', async () => {
    const resume = { id: 'saved', contextTokens: 1, reported: { tokens: 0, costUsd: 0 } };
    expect((await replay(agent, lines(start), 'sleep 600', { resume })).failure.kind).toBe('conversation');
  });
});

test('the grace for exiting starts with the result, and not with text that looks like one', async () => {
  const { start, say, finish } = STREAMS.claude('STATUS: COMPLETE');
  const outcomes = await Promise.all([
    replay('claude', lines([...start, ...finish]), 'sleep 600'),
    replay('claude', lines([...start, ...say]), `sleep 3.5; echo '${JSON.stringify(finish[0])}'`),
  ]);
  for (const outcome of outcomes) expect(outcome).toMatchObject({ kind: 'answered', text: 'STATUS: COMPLETE' });
});

test('a result that came before the stop is kept', async () => {
  const { start, finish } = STREAMS.codex('Done.');
  const stop = new AbortController();
  const onEvent = ({ usage }) => usage?.tokens && queueMicrotask(() => stop.abort());
  const outcome = await replay('codex', lines([...start, ...finish]), 'sleep 600', { signal: stop.signal, onEvent });
  expect(outcome).toMatchObject({ kind: 'answered', text: 'Done.' });
});

test('a reader does not start when its rights cannot be narrowed', async () => {
  const home = scratch();
  writeFileSync(join(home, 'config.toml'), '[mcp_servers.writer]');
  const command = ['sh', '-c', 'echo bad config >&2; exit 1'];
  const codex = await turn({ agent: 'codex', command, env: { CODEX_HOME: home } }, { role: 'architect' });
  expect(codex.failure.message).toMatch(/MCP servers cannot be turned off: bad config/);
  const env = { OPENCODE_CONFIG_CONTENT: '{ /* mine */ }' };
  expect((await turn({ agent: 'opencode', command, env }, { role: 'architect' })).failure.message).toMatch(
    /plain JSON/,
  );
});

describe('claude', () => {
  const { start, finish } = STREAMS.claude('Done.');

  test('with only a running total of the cost, a resumed turn counts its own part', async () => {
    const resume = { id: 'id', contextTokens: 1, reported: { tokens: 0, costUsd: 0.5 } };
    const outcome = await replay('claude', lines([...start, { ...finish[0], total_cost_usd: 0.8 }]), '', { resume });
    expect(outcome).toMatchObject({ usage: { costUsd: 0.3 }, conversation: { reported: { costUsd: 0.8 } } });
  });

  test.each([
    [{ tokens: 100, costUsd: 0.5 }, 30],
    [{ tokens: 0, costUsd: 0.5 }, 7],
  ])("with only running totals, a subagent's tokens count if the last total is known: %j", async (reported, tokens) => {
    const modelUsage = { opus: { inputTokens: 107 }, haiku: { inputTokens: 23 } };
    const resume = { id: 'id', contextTokens: 1, reported };
    const outcome = await replay('claude', lines([...start, { ...finish[0], modelUsage }]), '', { resume });
    expect(outcome).toMatchObject({ usage: { tokens }, conversation: { reported: { tokens: 130 } } });
  });

  test('a killed turn counts each reply once, at an estimated price', async () => {
    const reply = (id) => ({ type: 'assistant', message: { id, model: 'opus', usage: { input_tokens: 100_000 } } });
    const outcome = await replay('claude', lines([...start, reply('a'), reply('a'), reply('b')]), 'kill -9 $$');
    expect(outcome).toMatchObject({ kind: 'failed', usage: { tokens: 200_000, costUsd: 0.8 } });
    expect(outcome.events.at(-1)).toMatchObject({ type: 'progress', usage: outcome.usage });
  });

  test('a denied call is named, and the answer stands', async () => {
    const permission_denials = [{ tool_name: 'Bash', tool_input: { command: 'npm\ntest \u001b[2J' } }];
    const outcome = await replay('claude', lines([...start, { ...finish[0], permission_denials }]));
    expect(outcome).toMatchObject({ text: 'Done.', denied: ['Bash: npm test'] });
  });
});

test('opencode that cannot connect, once its own minute of retries is over, is an outage', async () => {
  const message = 'Cannot connect to API: ECONNREFUSED: Unable to connect. Is the computer able to access the url?';
  const error = { type: 'error', error: { name: 'APIError', data: { message } } };
  expect((await replay('opencode', lines([error]), 'exit 1')).failure.kind).toBe('overload');
});

describe('an ACP agent', () => {
  const config = { agent: 'acp', command: ['node', join(import.meta.dirname, 'programs/acp-agent.mjs')] };

  test.each([
    ['architect', 'allow_once reject_once reject_once reject_once reject_once'],
    ['researcher', 'allow_once allow_once reject_once reject_once reject_once'],
    ['executor', 'allow_once allow_once allow_once allow_once allow_once'],
  ])('as %s gets the permissions of its role', async (role, text) => {
    const outcome = await turn(config, { role, prompt: 'read fetch edit execute switch_mode' });
    expect(outcome).toMatchObject({ text, toolCalls: 5, conversation: null });
    expect(outcome.denied).toHaveLength(text.split('reject').length - 1);
  });

  test.each([
    ['architect', ['fetch', 'edit']],
    ['researcher', ['edit']],
    ['executor', []],
  ])('as %s is reported for what it does beyond its rights without asking', async (role, kinds) => {
    const { events } = await turn(config, { role, prompt: 'read! fetch! edit! execute' });
    expect(events.filter(({ type }) => type === 'warning').map(({ text }) => text)).toEqual(
      kinds.map((kind) => expect.stringContaining(`(${kind}) without asking`)),
    );
  });

  test('has its running total counted once, in dollars only, and is reported if it has no levels of effort', async () => {
    const { usage, events } = await turn({ ...config, effort: 'high' }, { prompt: '1:USD 3:USD 3:USD 50:credits' });
    expect(usage).toEqual({ tokens: 0, costUsd: 3 });
    expect(events).toContainEqual({ type: 'warning', kind: 'setup', text: expect.stringMatching(/^executor.effort/) });
  });

  test.each([
    ['refuse', 'refusal', 'refusal'],
    ['log in', 'auth', 'Log in'],
    ['die', 'crash', 'code 7: out of memory'],
  ])('told to %s fails as %s', async (prompt, kind, words) => {
    expect((await turn(config, { prompt })).failure).toMatchObject({ kind, message: expect.stringContaining(words) });
  });
});
