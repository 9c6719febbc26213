import { expect, test } from 'vitest';
import { turn } from '../agents/support/turn.ts';
import { realAgent } from './support/clis.ts';

const refuse = (status, error, headers) => ({ status, payload: { error }, headers });
const rateLimit = (seconds) => refuse(429, { code: 'rate_limit_exceeded' }, { 'retry-after': `${seconds}` });
const SPEND_CAP = { 'x-codex-rate-limit-reached-type': 'workspace_owner_usage_limit_reached' };
const NOT_ALLOWED = "The 'gpt-x' model is not supported when using Codex with a ChatGPT account.";

test.each([
  ["a workspace's spend cap", 'quota', refuse(429, { type: 'usage_limit_reached' }, SPEND_CAP)],
  ['a plan without Codex', 'quota', refuse(429, { type: 'usage_not_included' })],
  ['a model that the account may not use', 'model', { status: 400, payload: { detail: NOT_ALLOWED } }],
  ['an unknown model', 'model', refuse(404, { code: 'model_not_found', message: 'The model `gpt-x` does not exist.' })],
  ['a flagged request', 'refusal', refuse(400, { code: 'cyber_policy', message: '' })],
  ['a bad gateway', 'overload', refuse(502, { message: 'No.' })],
])('%s is typed as %s', async (_, kind, step) => {
  const { config } = await realAgent('codex', [step]);
  expect((await turn(config)).failure).toMatchObject({ kind });
});

test('a refused connection is an outage', async () => {
  const { config, model } = await realAgent('codex', []);
  model.close();
  expect((await turn(config)).failure).toMatchObject({ kind: 'overload' });
});

test('a rate limit that Codex would sleep through ends the turn, and one that passes does not', async () => {
  const lasting = await realAgent('codex', [rateLimit(3600)]);
  const steps = [rateLimit(0), { shell: 'sleep 4' }, { shell: 'sleep 4' }, 'Done.'];
  const passing = await realAgent('codex', () => steps.shift());
  const limits = { silence: 14_000 };
  const outcomes = await Promise.all([lasting, passing].map(({ config }) => turn(config, { limits })));
  expect(outcomes).toMatchObject([{ failure: { kind: 'usage_limit' } }, { text: 'Done.' }]);
});
