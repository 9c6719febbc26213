import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkAgent, describeAgent, firstAgentOnPath } from '../../agents/catalog.ts';
import { classify } from '../../agents/events/failures.ts';
import { lineupOf } from '../../protocol/policy/lineup.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { roleConfig } from './support/turn.ts';

function pathWith(...names) {
  const dir = scratch();
  writeFiles(dir, { claude: 'not executable', ...Object.fromEntries(names.map((name) => [name, '#!/bin/sh\n'])) });
  for (const name of names) chmodSync(join(dir, name), 0o755);
  return dir;
}

test('the default agent is the first supported one that can be run', () => {
  expect(firstAgentOnPath({ PATH: pathWith('opencode', 'codex') })).toBe('codex');
  expect(firstAgentOnPath({ PATH: pathWith() })).toBeUndefined();
});

test.each([
  ['executor', { agent: 'claude' }, {}, 'npm install -g @anthropic-ai/claude-code'],
  ['executor', { agent: 'acp' }, {}, 'executor.command is not set'],
  ['executor', { command: ['my agent --fast'] }, {}, 'an item of its own'],
  ['executor', { agent: 'gemini', sandbox: true }, {}, 'no sandbox'],
  ['executor', { agent: 'codex' }, { cost_usd: 1 }, 'use limits.tokens'],
  ['executor', { command: ['codex'] }, { tokens: 1 }, 'limits.tokens cannot be kept'],
  ['architect', { agent: 'codex', args: ['--dangerously-bypass-approvals-and-sandbox'] }, {}, 'must stay read-only'],
  ['researcher', { agent: 'external' }, {}, 'cannot be the researcher'],
])('the %s %j with limits %j is refused', (role, own, limits, words) => {
  const config = roleConfig({ ...own, env: { PATH: pathWith('codex', 'gemini') } });
  expect(() => checkAgent(role, config, limits, scratch())).toThrow(words);
});

test.each([
  ['executor', { agent: 'external' }, { cost_usd: 1 }],
  ['executor', { agent: 'codex', sandbox: true }, { tokens: 1 }],
  ['architect', { agent: 'gemini', sandbox: true }, {}],
  ['executor', { command: ['./codex'] }, {}],
])('the %s %j with limits %j is accepted', (role, own, limits) => {
  const dir = pathWith('codex', 'gemini');
  expect(() => checkAgent(role, roleConfig({ ...own, env: { PATH: dir } }), limits, dir)).not.toThrow();
});

test('the banner names the key that will be billed, and never its value', () => {
  const env = { ANTHROPIC_API_KEY: 'sk-1', OPENAI_API_KEY: 'sk-2' };
  const billing = (own) => describeAgent('executor', lineupOf(roleConfig(own))[0], env).billing;
  expect(billing({ agent: 'claude' })).toBe('ANTHROPIC_API_KEY from your environment will be billed');
  expect(billing({ agent: 'claude', env: { ANTHROPIC_API_KEY: '' } })).toBeNull();
  expect(billing({ agent: 'codex' })).toBeNull();
});

test.each([
  ['unexpected status 401 Unauthorized: no', 'auth'],
  ['Missing environment variable: `MY_KEY`.', 'auth'],
  ['exceeded retry limit, last status: 429 Too Many Requests', 'usage_limit'],
  ['status 429: You exceeded your quota, check your plan and billing details. Please retry in 32s.', 'usage_limit'],
  ['Quota exceeded. Check your plan and billing details.', 'quota'],
  ['unexpected status 529 <unknown status code>: Overloaded', 'overload'],
  ['stream disconnected before completion', 'overload'],
  ["Unsupported value: 'max' is not supported with the 'gpt-5.2' model.", 'model'],
  ['stream disconnected before completion: Incomplete response returned, reason: content_filter', 'refusal'],
  ['Something new', 'crash'],
])('the error event %j is typed as %s', (message, kind) => {
  expect(classify(message)).toBe(kind);
});
