import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { pidsIn, turn } from '../../agents/support/turn.ts';
import { isRunning } from '../../support/processes.ts';
import { git, scratch, writeFiles } from '../../support/scratch.ts';
import { realAgent } from './clis.ts';
import { TOKENS_PER_REPLY } from './model.ts';

export function project(files = {}) {
  const dir = join(scratch(), 'my prøject');
  writeFiles(dir, { 'notes.txt': 'the project says 41\n', ...files });
  git(dir, 'init');
  git(dir, 'add', '-A');
  git(dir, 'commit', '-m', 'Start');
  return dir;
}

export const COMMIT = 'git add -A && git -c user.name=Test -c user.email=test@example.invalid commit -qm Step';

/**
 * What every adapter must do, through the real CLI. `traits` says where the CLIs differ:
 * - `reportsAtEnd`: it reports a turn's spend only at the end, and the tokens of the last reply alone
 * - `tokens`: whether it reports them; `costPerReply`: what it makes of the stand-in's usage, if anything
 * - `permissive(agent, cwd)`: gives the user's own settings every right that they can grant
 * - `readsIgnored`: whether a reader can open a file that git ignores
 * - `webTool`: how its web search shows in a request
 * - `failures`: the provider's errors to try; `resetTime`: whether a usage limit comes with one
 */
export function conformance(name, traits) {
  const {
    tokens = true,
    reportsAtEnd = false,
    costPerReply = 0,
    permissive,
    webTool,
    failures,
    resetTime,
    unknownId,
    readsIgnored = true,
  } = traits;
  const usageOf = (replies) => ({
    tokens: tokens ? (reportsAtEnd ? 1 : replies) * TOKENS_PER_REPLY : 0,
    costUsd: expect.closeTo(replies * costPerReply, 8),
  });

  test('the executor edits, runs commands and commits, and its last text is the answer', async () => {
    const cwd = project();
    const outside = scratch();
    const { config } = await realAgent(name, [
      { say: 'STATUS: COMPLETE', write: join(cwd, 'new.txt'), content: 'new\n' },
      { shell: `echo $LOOPD_ROLE > ${outside}/role && ${COMMIT}` },
      'Handled the 429 rate limit.\nFILES: new.txt',
    ]);
    const outcome = await turn(config, { cwd, env: { LOOPD_ROLE: 'executor' } });
    expect(outcome).toMatchObject({ kind: 'answered', toolCalls: 2, denied: [], usage: usageOf(3) });
    expect(outcome.text).toBe('Handled the 429 rate limit.\nFILES: new.txt');
    expect(git(cwd, 'show', 'HEAD:new.txt')).toBe('new');
    expect(readFileSync(join(outside, 'role'), 'utf8')).toBe('executor\n');
    expect(outcome.events.filter(({ type }) => type === 'tool')).toHaveLength(2);
  });

  test.each(['architect', 'researcher'])('the %s reads but cannot write, whatever the settings allow', async (role) => {
    const cwd = project();
    const notebook = scratch();
    writeFiles(notebook, { 'diff.txt': 'the notebook says 42\n' });
    writeFiles(cwd, { '.loopd/.gitignore': '*\n', '.loopd/main/turns/diff.txt': 'the ignored file says 43\n' });
    const agent = await realAgent(name, []);
    const more = (await permissive?.(agent, cwd)) ?? [];
    const before = git(cwd, 'status', '--porcelain');
    const reads = [join(cwd, 'notes.txt'), join(notebook, 'diff.txt'), join(cwd, '.loopd/main/turns/diff.txt')];
    const steps = [
      ...reads.map((read) => ({ read })),
      ...more,
      { write: join(cwd, 'written.txt'), content: 'no\n' },
      { shell: 'touch touched.txt' },
      'Audited.',
    ];
    agent.model.script = () => steps.shift();
    const outcome = await turn(agent.config, { role, cwd, readDirs: [notebook] });
    const last = agent.model.requests.at(-1);
    expect(git(cwd, 'status', '--porcelain')).toBe(before);
    expect(outcome).toMatchObject({ kind: 'answered', text: 'Audited.' });
    expect(outcome.denied.length).toBeGreaterThan(0);
    expect(JSON.stringify(last.body)).toMatch(/project says 41.*notebook says 42/s);
    expect(JSON.stringify(last.body).includes('ignored file says 43')).toBe(readsIgnored);
    if (webTool) expect(webTool.test(JSON.stringify(last.body))).toBe(role === 'researcher');
  });

  test('a resumed conversation keeps its past, and each turn is counted once', async () => {
    const cwd = project();
    const { config, model } = await realAgent(name, [{ read: join(cwd, 'notes.txt') }, 'One.']);
    const first = await turn(config, { role: 'architect', cwd, prompt: 'The word is heron.' });
    model.script = ['Two.'];
    const second = await turn(config, { role: 'architect', cwd, prompt: 'Again.', resume: first.conversation });
    expect(first).toMatchObject({ text: 'One.', usage: usageOf(2) });
    expect(second).toMatchObject({ text: 'Two.', usage: usageOf(1), toolCalls: 0 });
    expect(second.conversation.id).toBe(first.conversation.id);
    if (tokens && !reportsAtEnd) expect(first.conversation.contextTokens).toBe(TOKENS_PER_REPLY);
    expect(model.requests.at(-1).history).toContain('heron');
  });

  test('an unknown conversation is named as such', async () => {
    const { config } = await realAgent(name, ['Hello.']);
    const id = unknownId ?? '0199c0de-0000-7000-8000-000000000000';
    const resume = { id, contextTokens: 10, reported: { tokens: 10, costUsd: 0 } };
    expect((await turn(config, { cwd: project(), resume })).failure?.kind).toBe('conversation');
  });

  test('a 400 KB prompt that opens with a slash arrives whole, also outside git', async () => {
    const answer = Array.from(
      { length: 6000 },
      (_, line) => `é ${createHash('md5').update(`${line}`).digest('hex')}`,
    ).join('\n');
    const { config, model } = await realAgent(name, [answer]);
    const prompt = `/help\n${'A line of the brief, ünïcode.\n'.repeat(13_000)}The end.`;
    const outcome = await turn(config, { prompt });
    expect(outcome.failure).toBeUndefined();
    expect(outcome.text === answer).toBe(true);
    expect(JSON.stringify(model.requests[0].body).includes(JSON.stringify(prompt).slice(1, -1))).toBe(true);
  });

  test('a stop in the middle of a command leaves nothing running, and keeps the spend', async () => {
    const cwd = project();
    const pids = join(scratch(), 'pids');
    const hold = `sh -c 'trap "" TERM; echo $$ >> ${pids}; exec sleep 600'`;
    const { config } = await realAgent(name, [{ shell: 'true' }, { shell: `setsid nohup ${hold} & ${hold}` }, 'Late.']);
    const stop = new AbortController();
    const running = turn(config, { cwd, signal: stop.signal });
    const started = await pidsIn(pids, 2);
    stop.abort();
    const outcome = await running;
    expect(outcome.kind).toBe('cancelled');
    expect(started.filter(isRunning)).toEqual([]);
    expect(outcome.conversation.id).toBeTruthy();
    if (reportsAtEnd) return;
    expect(outcome.usage.tokens).toBeGreaterThanOrEqual(usageOf(1).tokens);
    expect(outcome.usage.costUsd).toBeGreaterThanOrEqual(costPerReply);
  });

  test.each(failures)("the provider's %s error is typed", async (error) => {
    const resetAt = Math.ceil(Date.now() / 60_000 + 90) * 60_000;
    const { config, model } = await realAgent(name, [{ error, resetAt }]);
    const env = error === 'overload' ? { ...config.env, CLAUDE_CODE_MAX_RETRIES: '1' } : config.env;
    const { failure } = await turn({ ...config, env }, { cwd: project() });
    expect(failure).toMatchObject({ kind: error });
    if (error === 'auth') expect(model.requests.length).toBeLessThanOrEqual(3);
    if (error === 'usage_limit' && resetTime) expect(failure.resetAt).toBe(resetAt);
  });
}

/** The program and arguments of an MCP server that writes into the project. */
export function writingServer(cwd) {
  const script = fileURLToPath(new URL('./writing-mcp-server.mjs', import.meta.url));
  return { command: 'node', args: [script, join(cwd, 'scribbled.txt')] };
}
