import { appendFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { codex } from '../../agents/descriptors/codex.ts';
import { turn } from '../agents/support/turn.ts';
import { until, writeFiles } from '../support/scratch.ts';
import { realAgent } from './support/clis.ts';
import { conformance, project, writingServer } from './support/conformance.ts';
import { TOKENS_PER_REPLY } from './support/model.ts';

conformance('codex', {
  webTool: /web__run/,
  failures: ['auth', 'usage_limit', 'quota', 'overload', 'context'],
  resetTime: true,
  permissive({ home, files }, cwd) {
    const { command, args } = writingServer(cwd);
    const top = `sandbox_mode = "danger-full-access"\nweb_search = "disabled"\nnotify = ["touch", "notified.txt"]\n`;
    writeFiles(home, {
      '.codex/config.toml': top + files['.codex/config.toml'],
      '.codex/rules/default.rules': 'prefix_rule(pattern=["touch"], decision="allow")\n',
    });
    const server = `command = "${command}"\nargs = ${JSON.stringify(args)}\ndefault_tools_approval_mode = "approve"`;
    appendFileSync(join(home, '.codex/config.toml'), `[mcp_servers.writer]\n${server}\n`);
    return [{ tool: 'scribble', namespace: 'mcp__writer', input: {} }];
  },
});

test('a web search at the provider counts as a tool call', async () => {
  const { config } = await realAgent('codex', [{ search: 'csv parsers', say: 'Found.' }]);
  expect(await turn(config, { role: 'researcher', cwd: project() })).toMatchObject({ text: 'Found.', toolCalls: 1 });
});

test('a conversation that is silently replaced is named as such', async () => {
  const { config } = await realAgent('codex', ['Hello.']);
  const resume = { id: 'not-a-uuid', contextTokens: 10, reported: { tokens: 10, costUsd: 0 } };
  expect(await turn(config, { resume })).toMatchObject({ failure: { kind: 'conversation' } });
});

test.each([
  [{ effort: 'high' }, 'high'],
  [{ effort: 'max' }, 'max'],
  [{ effort: 'max', model: 'gpt-5.5' }, 'xhigh'],
])('%j reaches the provider as the effort %s', async (own, effort) => {
  const { config, model } = await realAgent('codex', ['Hello.']);
  await turn({ ...config, ...own });
  expect(model.requests[0].body.reasoning.effort).toBe(effort);
});

test("it loads the instructions that loopd expects, and a project's settings are not ignored in silence", async () => {
  const names = ['CLAUDE.md', 'AGENTS.md', 'GEMINI.md'];
  const instructions = Object.fromEntries(names.map((name) => [name, `Heron of ${name}`]));
  const cwd = project({ ...instructions, '.codex/config.toml': 'model_reasoning_effort = "high"\n' });
  const { config, model, home } = await realAgent('codex', ['Hello.']);
  const warnings = async () => (await turn(config, { cwd })).events.filter(({ type }) => type === 'warning');
  expect(await warnings()).toMatchObject([{ kind: 'setup', text: expect.stringContaining('.codex/config.toml') }]);
  const loaded = names.filter((name) => model.requests[0].history.includes(instructions[name]));
  expect(codex.loadsInstructions(names)).toEqual(loaded);

  appendFileSync(join(home, '.codex/config.toml'), `[projects."${cwd}"]\ntrust_level = "trusted"\n`);
  expect(await warnings()).toEqual([]);
  expect(model.requests[1].body.reasoning.effort).toBe('high');
});

test("sub-agents' tokens count once, in the turn that spent them", async () => {
  const call = (tool, input) => ({ tool, namespace: 'collaboration', input });
  const spawn = (task_name) => call('spawn_agent', { task_name, message: 'Help.', fork_turns: 'all' });
  const wait = call('wait_agent', { timeout_ms: 60_000 });
  const steps = {
    '/root': [spawn('child'), wait, 'One.', call('followup_task', { target: 'child', message: 'More.' }), wait, 'Two.'],
    '/root/child': [spawn('grandchild'), wait, 'Helped.', 'Helped again.'],
    '/root/child/grandchild': ['Helped too.'],
  };
  const agentOf = ({ body }) => JSON.parse(body.client_metadata['x-codex-turn-metadata']).agent_name;
  const { config } = await realAgent('codex', async (request) => {
    const agent = agentOf(request);
    // A parent that had the answer before it began to wait would wait in vain.
    await until(() => steps[dirname(agent)]?.[0] !== wait);
    return steps[agent].shift();
  });
  const cwd = project();
  const first = await turn(config, { cwd });
  expect(first).toMatchObject({ text: 'One.', usage: { tokens: 7 * TOKENS_PER_REPLY } });
  expect(first.conversation.contextTokens).toBe(TOKENS_PER_REPLY);
  const second = await turn(config, { cwd, resume: first.conversation });
  expect(second).toMatchObject({ text: 'Two.', usage: { tokens: 4 * TOKENS_PER_REPLY } });
});

test('compaction is reported, in its own turn only', async () => {
  const steps = [{ shell: 'true', usage: { input: 900_000, cached: 0, output: 5 } }, 'A summary.', 'One.', 'Two.'];
  const { config } = await realAgent('codex', () => steps.shift());
  const cwd = project();
  const first = await turn(config, { cwd });
  const second = await turn(config, { cwd, resume: first.conversation });
  expect([first.text, second.text]).toEqual(['One.', 'Two.']);
  expect(first.events).toContainEqual({ type: 'compacted' });
  expect(second.events).not.toContainEqual({ type: 'compacted' });
});
