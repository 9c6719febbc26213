import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BLOCKS, createBacklog } from '../support/backlog.ts';
import { createPairing, launch } from '../support/pairing.ts';
import { until } from '../support/scratch.ts';
import { HOOK_PATH, useWebhook } from '../support/webhook.ts';

const CRASH_AT = join(import.meta.dirname, '../support/crash-at.mjs');
const asks = ({ call, seq, block, dispatch, complete }) =>
  call === 1 ? block('ESCALATE: Tell <!channel>, @everyone and <@U1>?') : seq === 1 ? dispatch() : complete();
const hooked = (hook, more = {}) => createPairing({ config: hook.config, env: hook.env, ...more });

test('the webhook gets the event, with a text for Slack and one for Discord, and its address goes nowhere else', async () => {
  const hook = await useWebhook((_) => (hook.tries.length === 0 ? 404 : 204));
  const executor = ({ fs }) => {
    fs.writeFileSync('done.txt', '');
    return JSON.stringify(process.env);
  };
  const p = hooked(hook, { architect: asks, executor });
  await p.run();
  await p.loopd('answer', 'No.');
  await p.run();
  expect(hook.posts).toMatchObject([
    {
      format: 1,
      event: 'escalated',
      pairing: 'p',
      project: p.project,
      status: 'paused',
      allowed_mentions: { parse: [] },
    },
    { event: 'complete', text: expect.stringMatching(/^p is complete \(project\)\n.*all checks pass/), caveats: [] },
  ]);
  for (const key of ['text', 'content'])
    expect(hook.posts[0][key]).toMatch(/^p asks \(project\)\nTell (?!.*(<!|<@U|@everyone))/);
  expect(p.log()).toMatch(/could not send p's "escalated" by webhook \(HTTP 404.*\n.*is sent now/);
  expect(execFileSync('sh', ['-c', 'grep -rlF "$0" . || true', HOOK_PATH], { cwd: p.root }).toString()).toBe('');
});

test.each([
  ['never answers', undefined],
  ['fails', 503],
  ['redirects', 301],
])('a channel that %s holds up neither the work nor the exit, and the next start sends in order', async (_, status) => {
  const hook = await useWebhook(() => status);
  const p = hooked(hook, { architect: asks });
  const daemon = p.start();
  await until(() => hook.tries.length > 0);
  await p.loopd('answer', 'No.');
  expect(await daemon.done).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('2 notices not sent yet; the next start tries again'),
  });
  hook.answer = () => 200;
  expect((await p.run()).code).toBe(0);
  expect(hook.posts.map(({ text }) => text.split('\n')[1])).toEqual([
    'This has been settled since.',
    expect.stringContaining('checks pass'),
  ]);
  await p.run();
  expect([hook.events(), p.state().unsent_notices]).toEqual([['escalated', 'complete'], undefined]);
});

test('a message that the channel will not take holds up no other, and goes with the channel', async () => {
  const hook = await useWebhook(({ event }) => (event === 'escalated' ? 400 : 200));
  const p = hooked(hook, { architect: asks });
  const daemon = p.start();
  await until(() => hook.tries.length > 1);
  await p.loopd('answer', 'No.');
  await daemon.done;
  expect([hook.events(), p.state().unsent_notices]).toEqual([['complete'], 1]);
  p.configure({});
  await p.run();
  expect([hook.events(), p.state().unsent_notices]).toEqual([['complete'], undefined]);
});

test('a kill at any write from the last turn on loses no notice', async () => {
  const hook = await useWebhook();
  let kills = 0;
  for (let boundary = 1; boundary === 3 * kills + 1; boundary += 3) {
    const p = hooked(hook, { architect: ({ block }) => block('STATUS: BLOCKED', 'No key.') });
    const env = { ...p.env, CRASH_AT: `${boundary}`, CRASH_FROM: 'answer\\.md' };
    if ((await launch(['start', p.project, 'p'], { env, nodeArgs: ['--import', CRASH_AT] }).done).signal) kills++;
    // The next start has the architect try again, and each time that it is blocked must be told.
    await p.run();
    const told = new Set(hook.posts.filter(({ project }) => project === p.project).map(({ time }) => time));
    expect(told.size, `boundary ${boundary}`).toBe(p.log().match(/\[blocked\]/g).length);
  }
  expect(kills).toBeGreaterThan(4);
});

test('a daemon that cannot write says so', async () => {
  const hook = await useWebhook();
  const p = hooked(hook);
  const env = { ...p.env, CRASH_AT: '1', CRASH_FROM: 'answer\\.md', CRASH_ERROR: 'ENOSPC' };
  expect((await launch(['start', p.project, 'p'], { env, nodeArgs: ['--import', CRASH_AT] }).done).code).toBe(1);
  expect(hook.posts).toMatchObject([{ event: 'failed', text: expect.stringContaining('the disk is full') }]);
});

test('what a run and its tickets could not send, the next run does, also when the queue is empty', async () => {
  const hook = await useWebhook(() => 500);
  const b = createBacklog({ config: hook.config });
  Object.assign(b.env, hook.env);
  await b.add('one', { architect: 'once && kill -9 $PPID' });
  expect((await b.run('--into', 'night')).code).toBe(0);
  expect(b.log()).toContain('3 notices could not be sent; the next run tries again');
  hook.answer = () => 200;
  await b.run('--into', 'night');
  await b.run('--into', 'night');
  expect(hook.events().sort()).toEqual(['complete', 'restarted', 'run-ended']);
  expect(await b.status('one')).not.toHaveProperty('unsent_notices');
});

test('a ticket that a run gives up is told of once, and one ticket never sees the secret of another', async () => {
  const hook = await useWebhook();
  const b = createBacklog();
  Object.assign(b.env, hook.env);
  await b.add('one', { config: hook.config, architect: 'kill -9 $PPID' });
  await b.add('two', { architect: `env >"$HOME/seen"; ${BLOCKS}` });
  expect((await b.run()).code).toBe(3);
  expect(hook.posts.filter(({ event }) => event !== 'restarted')).toMatchObject([
    { event: 'paused', pairing: 'one', text: expect.stringContaining('its daemon died 6 times') },
  ]);
  expect(b.inHome('seen')).toMatch(/^(?!.*HOOK=).*LOOPD_ROLE/s);
});

test('doctor --notify sends one test through each channel, and says which did not take it', async () => {
  const hook = await useWebhook();
  const p = createPairing({ env: hook.env });
  expect(await p.loopd('doctor', '--notify')).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('no channel is set'),
  });
  p.configure({ ...hook.config, notify: ['sh', '-c', 'cat >.loopd/p/told'] });
  expect([(await p.loopd('doctor')).code, hook.tries, p.read('told')]).toEqual([0, [], undefined]);
  expect((await p.loopd('doctor', '--notify')).code).toBe(0);
  expect([hook.events(), JSON.parse(p.read('told')).event]).toEqual([['test'], 'test']);
  hook.answer = () => 403;
  const { code, stdout } = await p.loopd('doctor', '--notify');
  expect([code, stdout]).toEqual([
    3,
    expect.stringMatching(/FAIL +webhook +the address in HOOK did not take a test: HTTP 403/),
  ]);
  expect(stdout).not.toContain(HOOK_PATH);
});

const SERVER = 'http://127.0.0.1:9';
test.each([
  [{ ntfy: { topic: 'night' } }, 'ntfy.server is not set, and has no default'],
  [{ ntfy: { server: SERVER } }, 'ntfy.topic is not set'],
  [{ ntfy: { server: SERVER, topic: 'x'.repeat(19), replies: true } }, 'under 20 characters with no token'],
  [{ ntfy: { server: SERVER, topic: 'night', replies: true, token_env: 'UNSET' } }, 'names UNSET, which is not set'],
  [{ ntfy: { server: SERVER, topic: 'night', token_env: 'WORDS' } }, 'WORDS holds more than a token'],
  [{ ntfy: { server: SERVER, topic: 'night', token_env: 'tk_secret' } }, 'must stay out of the config'],
  [{ ntfy: { server: 'http://me:secret@127.0.0.1:9', topic: 'night' } }, 'with no login'],
  [{ ntfy: { server: `${SERVER}?auth=secret`, topic: 'night' } }, 'with no login'],
  [{ webhook: { url_env: `${SERVER}/secret` } }, 'must stay out of the config'],
  [{ webhook: `${SERVER}/secret` }, 'webhook: expected'],
  [{ webhook: { url_env: 'WORDS' } }, 'WORDS holds no usable address'],
])('%j is refused before any work, and no secret is repeated', async (config, why) => {
  const p = createPairing({ config, env: { WORDS: 'Bearer secret' } });
  const { code, output } = await p.run();
  expect([code, output, p.calls()]).toEqual([2, expect.stringContaining(why), []]);
  expect(output).not.toContain('secret');
});

test('a notebook that goes on without its journal does not keep the old count of notices, nor the old --config', async () => {
  const hook = await useWebhook(() => 500);
  const p = hooked(hook);
  await p.run('--config', join(p.dir, 'config.yaml'));
  expect(p.state()).toMatchObject({ unsent_notices: 1, config_file: join(p.dir, 'config.yaml') });
  rmSync(join(p.dir, 'journal.jsonl'));
  p.configure({});
  await p.run();
  expect(p.log()).toContain('adopted the notebook');
  expect([p.state().unsent_notices, p.state().config_file]).toEqual([undefined, undefined]);
});
