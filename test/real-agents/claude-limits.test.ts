import { expect, test } from 'vitest';
import { realClaude } from './support/claude.ts';

const resetAt = Math.ceil(Date.now() / 60_000 + 90) * 60_000;
const API_KEY = { CLAUDE_CODE_OAUTH_TOKEN: undefined, ANTHROPIC_API_KEY: 'dummy' };
const FIVE_HOURS = { reset: resetAt / 1000, 'representative-claim': 'five_hour' };

const error = (status, type, message) => ({ status, payload: { type: 'error', error: { type, message } } });
const limitHeaders = (values) =>
  Object.fromEntries(
    Object.entries({ status: 'rejected', ...values }).map(([key, value]) => [
      `anthropic-ratelimit-unified-${key}`,
      value,
    ]),
  );
const noCredits = (reason, more) => ({
  ...error(429, 'rate_limit_error', 'Limited.'),
  headers: limitHeaders({ 'overage-status': 'rejected', 'overage-disabled-reason': reason, ...more }),
});
const spendCap = (more) =>
  error(400, 'invalid_request_error', `You have reached your specified API usage limits.${more}`);
const [day, time] = new Date(resetAt).toISOString().slice(0, 16).split('T');
const WAITS = { kind: 'usage_limit', resetAt };

test.each([
  ['no usage credits', noCredits('out_of_credits'), { kind: 'quota' }],
  ['no usage credits until a reset', noCredits('out_of_credits', FIVE_HOURS), WAITS],
  ['an allocation that is turned off', noCredits('member_level_disabled'), { kind: 'quota' }],
  ["an organisation's spend limit", noCredits('org_level_disabled_until'), { kind: 'quota' }],
  [
    'a long context that needs credits',
    error(429, 'rate_limit_error', 'Usage credits are required for long context requests.'),
    { kind: 'quota' },
  ],
  [
    'a bare 429',
    error(429, 'rate_limit_error', 'Slow down.'),
    { kind: 'usage_limit' },
    { CLAUDE_CODE_MAX_RETRIES: '0' },
  ],
  ['a spend cap with a date', spendCap(` You will regain access on ${day} at ${time} UTC.`), WAITS, API_KEY],
  ['a spend cap with none', spendCap(''), { kind: 'quota' }, API_KEY],
  ['an unknown model', error(404, 'not_found_error', 'model: unknown'), { kind: 'model' }],
  [
    'a forbidden model',
    error(403, 'permission_error', 'You do not have access to this model'),
    { kind: 'model' },
    API_KEY,
  ],
  ['a request of over 32 MB', error(413, 'request_too_large', 'Too large'), { kind: 'context' }],
  ['a refusal', { say: 'I', stopReason: 'refusal' }, { kind: 'refusal' }],
  ['a limit that it would sit out', { error: 'usage_limit', resetAt }, WAITS, { CLAUDE_CODE_RETRY_WATCHDOG: '1' }],
])('%s is typed', async (_, step, failure, env) => {
  const { play } = await realClaude();
  expect((await play([step], { limits: { turn_time: 60_000 } }, { env })).failure).toMatchObject(failure);
});

test.each([
  ['expired', { AWS_ACCESS_KEY_ID: 'dummy', AWS_SECRET_ACCESS_KEY: 'dummy' }],
  ['missing', {}],
])('with %s credentials for Bedrock, the advice is about AWS', async (_, keys) => {
  const { play, model } = await realClaude();
  const env = {
    ...keys,
    CLAUDE_CODE_OAUTH_TOKEN: undefined,
    CLAUDE_CODE_USE_BEDROCK: '1',
    ANTHROPIC_BEDROCK_BASE_URL: model.url,
    AWS_ENDPOINT_URL: model.url,
    AWS_REGION: 'us-east-1',
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  const expired = { status: 403, payload: { message: 'The security token included in the request is expired' } };
  const { failure } = await play([expired], { limits: { turn_time: 60_000 } }, { env });
  expect(failure).toMatchObject({ kind: 'auth', message: expect.stringContaining('aws sso login') });
});

test('paid overage is reported, and a turn within the limit reports none', async () => {
  const { play } = await realClaude();
  const warnings = async (step) => (await play([step])).events.filter(({ type }) => type === 'warning');
  const headers = limitHeaders({ ...FIVE_HOURS, 'overage-status': 'allowed' });
  expect(await warnings({ say: 'Paid.', headers })).toMatchObject([{ kind: 'overage' }]);
  expect(await warnings('Free.')).toEqual([]);
});

test.each([
  ...['opus', 'sonnet', 'haiku', 'fable', 'claude-opus-5', 'claude-sonnet-5', 'claude-fable-5'],
  ...['claude-opus-4-5', 'claude-sonnet-4-5', 'claude-haiku-4-5'],
])('the estimate for %s, which a killed turn is left with, matches the bill', async (model) => {
  const { play } = await realClaude();
  const cache_creation = { ephemeral_5m_input_tokens: 4000, ephemeral_1h_input_tokens: 6000 };
  const raw = { cache_creation_input_tokens: 10_000, cache_creation };
  const { events } = await play(
    [{ say: 'Hi.', usage: { input: 1000, cached: 100_000, output: 1000, raw } }],
    {},
    { model },
  );
  const [estimate, bill] = events.filter(({ type }) => type === 'progress').slice(-2);
  expect(estimate.conversation.reported.costUsd).toBe(0);
  expect(estimate.usage.costUsd).toBeCloseTo(bill.conversation.reported.costUsd, 6);
});
