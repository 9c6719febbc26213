import { expect, test } from 'vitest';
import { turn } from '../agents/support/turn.ts';
import { realAgent } from './support/clis.ts';
import { project } from './support/conformance.ts';
import { TOKENS_PER_REPLY } from './support/model.ts';

const COST_PER_REPLY = 0.00375;
const TASK = { tool: 'task', input: { description: 'Look', prompt: 'Look around.', subagent_type: 'general' } };

/** One turn, in which the model's replies come in this order, whoever asks. The last one repeats. */
async function run(steps, { own, ...request } = {}) {
  const { config, model } = await realAgent('opencode', () => (steps.length > 1 ? steps.shift() : steps[0]));
  const outcome = await turn({ ...config, ...own }, { cwd: project(), ...request });
  const eventsOf = (wanted) => outcome.events.filter(({ type }) => type === wanted);
  return { ...outcome, requests: model.requests, eventsOf };
}

test("a sub-agent's spend is counted, and an effort that the model lacks is reported", async () => {
  const outcome = await run([TASK, { shell: 'true' }, 'Looked.', 'Done.'], { own: { effort: 'high' } });
  const usage = { tokens: 4 * TOKENS_PER_REPLY, costUsd: expect.closeTo(4 * COST_PER_REPLY, 8) };
  expect(outcome).toMatchObject({ text: 'Done.', usage, conversation: { contextTokens: TOKENS_PER_REPLY } });
  expect(outcome.eventsOf('warning')[0].text).toMatch(/^executor.effort has no effect/);
});

test('the budget ends a sub-agent that is still at work', async () => {
  const steps = [TASK, { shell: 'true' }, { shell: 'echo' }, { hang: true }];
  const { failure, usage } = await run(steps, { budgetUsd: 1.5 * COST_PER_REPLY, limits: { silence: 60_000 } });
  expect(failure.kind).toBe('budget');
  expect(usage.costUsd).toBeGreaterThanOrEqual(2 * COST_PER_REPLY);
});

test('with --pure, where its spend would go unseen, a budget leaves no sub-agent', async () => {
  const { requests, usage } = await run([TASK, 'Done.'], { budgetUsd: 1, own: { args: ['--pure'] } });
  expect(requests.map(({ prompt }) => prompt)).not.toContain(TASK.input.prompt);
  expect(usage.tokens).toBe(requests.length * TOKENS_PER_REPLY);
});

test.each([[[]], [['--pure']]])('with %j, compaction is reported, and its summary is no answer', async (args) => {
  const full = { shell: 'true', usage: { input: 999_000, cached: 0, output: 5 } };
  const outcome = await run([full, 'A summary.', 'Done.'], { own: { args } });
  expect(outcome.text).toBe('Done.');
  expect(outcome.eventsOf('compacted')).toHaveLength(1);
});

test.each([
  ['low', 'low'],
  ['max', 'high'],
])('effort %s reaches the model as %s, and a reply that is cut off is named', async (effort, sent) => {
  const own = { model: 'stand-in/thinker', effort };
  const { requests, failure } = await run([{ say: 'Half a', finish: 'length' }], { own });
  expect(requests[0].body.reasoning_effort).toBe(sent);
  expect(failure).toMatchObject({ kind: 'too_large', message: expect.stringContaining('output limit') });
});

test('a model that opencode does not know is named', async () => {
  const { failure } = await run(['Hello.'], { own: { model: 'stand-in/absent' } });
  expect(failure).toMatchObject({ kind: 'model', message: expect.stringContaining('stand-in/absent') });
});

test('a plain 429 that opencode would sleep through ends the turn, with the time of its end', async () => {
  const before = Date.now();
  const limit = { status: 429, payload: { error: { message: 'Slow down' } }, headers: { 'retry-after': '3600' } };
  const { failure } = await run([limit], { limits: { silence: 60_000 } });
  expect(failure.kind).toBe('usage_limit');
  expect(failure.resetAt).toBeGreaterThanOrEqual(before + 3_600_000);
  expect(failure.resetAt).toBeLessThanOrEqual(Date.now() + 3_600_000);
});

test.each([
  [404, 'model', { message: 'No access.', code: 'model_not_found' }, {}],
  [502, 'overload', { message: 'Bad gateway' }, { 'retry-after-ms': '1' }],
  [503, 'overload', { message: 'Service unavailable' }, { 'retry-after': '3600' }],
])("the provider's %i is typed as %s", async (status, kind, error, headers) => {
  const { failure } = await run([{ status, payload: { error }, headers }], { limits: { silence: 60_000 } });
  expect(failure.kind).toBe(kind);
});

test("the plugin's variables do not reach the shell, where the user's denials hold", async () => {
  const { config, model } = await realAgent('opencode', [{ shell: 'env' }, { shell: 'rm notes.txt' }, 'Done.']);
  const OPENCODE_CONFIG_CONTENT = JSON.stringify({ permission: { bash: { 'rm *': 'deny' } } });
  const env = { ...config.env, npm_config_fetch_retries: undefined, OPENCODE_CONFIG_CONTENT };
  expect((await turn({ ...config, env }, { cwd: project() })).denied).toEqual(['bash: rm notes.txt']);
  const [variables] = model.requests.at(-1).results;
  expect(variables).toContain('opencode-plugin.js');
  expect(variables).not.toMatch(/LOOPD_OPENCODE_PLUGIN|fetch_retries/);
});
