import { expect, test } from 'vitest';
import { turn } from '../agents/support/turn.ts';
import { realAgent } from './support/clis.ts';
import { conformance, project } from './support/conformance.ts';
import { permissive } from './support/permissive-opencode.ts';

// opencode over ACP, with its default settings, under which it asks about nothing.
conformance('acp', {
  reportsAtEnd: true,
  costPerReply: 0.00375,
  failures: ['auth'],
  unknownId: 'ses_000000000000000000000000',
  permissive,
});

test("effort is the nearest of the chosen model's levels", async () => {
  const { config, model } = await realAgent('acp', ['Done.']);
  const { events } = await turn({ ...config, model: 'stand-in/thinker', effort: 'max' }, { cwd: project() });
  expect(model.requests[0].body.reasoning_effort).toBe('high');
  expect(events.filter(({ type }) => type === 'warning')).toEqual([]);
});

test('opencode behind a wrapper that loopd cannot see through is reported when it writes as a reader', async () => {
  const { config } = await realAgent('acp', [{ shell: 'touch touched.txt' }, 'Done.']);
  const command = ['sh', '-c', `exec ${config.command.join(' ')}`];
  const { events } = await turn({ ...config, command }, { role: 'architect', cwd: project() });
  expect(events).toContainEqual({ type: 'warning', kind: 'setup', text: expect.stringContaining('(execute)') });
});
