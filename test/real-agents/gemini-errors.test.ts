import { expect, test } from 'vitest';
import { turn } from '../agents/support/turn.ts';
import { realAgent } from './support/clis.ts';

const QUOTA = 'You exceeded your current quota, please check your plan and billing details.';

test.each([
  ['a model that the plan leaves out', 'model', 429, `${QUOTA}\n* Quota exceeded, limit: 0\nPlease retry in 32s.`],
  ['an unknown model', 'model', 404, 'Requested entity was not found.'],
  ['a spending cap', 'quota', 429, 'Your project has exceeded its monthly spending cap.'],
  ['a quota that resets', 'usage_limit', 429, QUOTA],
  ["a gateway's own error", 'overload', 522, 'No.'],
])('%s is typed as %s', async (_, kind, code, message) => {
  const { config } = await realAgent('gemini', [{ status: code, payload: { error: { code, message } } }]);
  expect((await turn(config)).failure).toMatchObject({ kind });
});

test('a refused connection is an outage', async () => {
  const { config, model } = await realAgent('gemini', []);
  model.close();
  expect((await turn(config)).failure).toMatchObject({ kind: 'overload' });
});
