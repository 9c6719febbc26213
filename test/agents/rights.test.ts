import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.ts';
import { turn } from './support/turn.ts';

async function argumentsOf(agent, role, rights) {
  const cwd = scratch();
  await turn({ agent, command: ['sh', '-c', 'echo "$@" > arguments', 'sh'] }, { role, rights, cwd });
  return readFileSync(join(cwd, 'arguments'), 'utf8');
}

test.each([
  ['claude', '--permission-mode dontAsk', '--permission-mode acceptEdits'],
  ['codex', '-s read-only', '-s danger-full-access'],
  ['gemini', '--approval-mode default', '--approval-mode yolo'],
  ['opencode', '--agent loopd-reader', '--auto'],
])("rights decide %s's arguments, whatever the role is called", async (agent, reading, writing) => {
  const readOnly = await argumentsOf(agent, 'executor', { kind: 'read-only', webTools: false });
  expect(readOnly).toContain(reading);
  expect(readOnly).not.toContain(writing);
  expect(await argumentsOf(agent, 'architect', { kind: 'unrestricted' })).toContain(writing);
});
