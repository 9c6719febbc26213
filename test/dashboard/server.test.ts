import { appendFileSync, renameSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Timeline } from '../../client/timeline.ts';
import { encodeLine } from '../../notebooks/journal-format.ts';
import { openDashboard } from '../support/dashboard.ts';
import { createPairing, launch } from '../support/pairing.ts';
import { scratch, until, writeFiles } from '../support/scratch.ts';

test('it answers only its own page, and only about the notebooks', async () => {
  const p = createPairing({ git: true, files: { 'private.txt': 'not for the page' } });
  await p.run();
  const { url, ask, api, run } = await openDashboard(p.project, p.env);
  const base = url.pathname;
  const statusOf = async (...args) => (await ask(...args)).status;
  expect(url.href).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  expect((await ask(base)).headers['content-security-policy']).toContain("default-src 'none'; script-src 'self'");

  for (const path of [
    '/',
    '/api/overview',
    '/app.js',
    `/${'0'.repeat(32)}/api/overview`,
    `/${'é'.repeat(32)}/`,
    '/gate/x',
  ]) {
    expect(await statusOf(encodeURI(path)), path).toBe(403);
  }
  for (const headers of [{ Host: 'example.invalid' }, { Origin: 'http://example.invalid' }, { Origin: 'null' }]) {
    expect(await statusOf(`${base}api/overview`, { headers })).toBe(403);
  }
  const strays = [
    '../server.js',
    '..%2fserver.js',
    'private.txt',
    'api/pairing/..',
    'api/pairing/q',
    'api/job/../../p',
  ];
  for (const path of strays) expect(await statusOf(base + path), path).toBe(404);

  const post = (headers, body = '{"action":"note","text":"hi"}') =>
    statusOf(`${base}api/pairing/p`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', ...headers },
      body,
    });
  const own = { Origin: url.origin };
  expect([await post({}), await post({ Origin: 'http://127.0.0.1:1' })]).toEqual([403, 403]);
  expect(await post({ ...own, 'Content-Type': 'text/plain' })).toBe(415);
  for (const body of ['{', 'null', '{"action":"note","text":1}', '{"action":"rm"}'])
    expect(await post(own, body)).toBe(400);
  expect(await post(own, 'x'.repeat(3e6))).toBe(413);
  expect(await api('pairing/p', { action: 'note', text: ' ' })).toMatchObject({
    code: 422,
    error: expect.stringContaining('empty'),
  });
  expect((await api('pairing/p')).unreadNotes).toBe(0);

  expect(await api('pairing/p/1')).toMatchObject({
    reasoning: expect.stringContaining('Reasoning 1.'),
    dispatch: expect.stringContaining('do step 1'),
    reply: expect.stringContaining('FILES: done.txt'),
    checks: [{ passed: true }],
    diff: { text: expect.stringContaining('+done') },
  });
  const diff = join(p.dir, 'turns/step-1/diff.patch');
  rmSync(diff);
  symlinkSync(join(p.project, 'private.txt'), diff);
  expect((await api('pairing/p/1')).diff).toBe(null);

  const busy = await launch(['ui', p.project, '--port', url.port], { env: p.env }).done;
  expect([busy.code, busy.stderr]).toEqual([2, expect.stringContaining('it is in use')]);
  run.child.kill('SIGINT');
  expect((await run.done).code).toBe(130);
});

test('it serves the images that really lie in an artifacts folder, and only so many', async () => {
  const p = createPairing({ files: { 'private/secret.png': 'not for the page' } });
  await p.run();
  const folder = join(p.dir, 'turns/step-1/artifacts');
  const odd = 'deep/a b?c#d%2e&e+\\é\n<i>.PNG';
  writeFiles(folder, { [odd]: 'odd', 'shot.svg': '<svg/>', 'page.html': '<script>', 'huge.png': '' });
  truncateSync(join(folder, 'huge.png'), 10 * 1024 * 1024 + 1);
  symlinkSync(join(p.project, 'private/secret.png'), join(folder, 'link.png'));
  symlinkSync(join(p.project, 'private'), join(folder, 'out'));
  writeFiles(p.dir, { 'turns/step-1/beside.png': 'not an artifact' });
  const { url, ask, api } = await openDashboard(p.project, p.env);
  const path = (name, source = '1') => `api/pairing/p/image/${source}?${new URLSearchParams({ name })}`;
  const get = (name, source?) => ask(url.pathname + path(name, source));

  expect(await api('pairing/p/1/artifacts')).toMatchObject({
    images: [{ name: odd }, { name: 'shot.svg' }],
    others: ['huge.png', 'page.html'],
    hasMore: false,
  });
  expect(await get(odd)).toMatchObject({ status: 200, text: 'odd', headers: { 'content-type': 'image/png' } });
  expect((await get('shot.svg')).headers).toMatchObject({
    'content-security-policy': expect.stringMatching(/^sandbox; default-src 'none';/),
    'x-content-type-options': 'nosniff',
  });
  for (const name of ['link.png', 'out/secret.png', '../beside.png', 'page.html', 'huge.png', 'a\0.png', '']) {
    expect((await get(name)).status, name).toBe(404);
  }
  for (const source of ['2', 'review', 'final', '..']) expect((await get(odd, source)).status, source).toBe(404);
  expect((await ask(`/${'0'.repeat(32)}/${path(odd)}`)).status).toBe(403);
  for (const headers of [{ Host: 'example.invalid' }, { Origin: 'null' }]) {
    expect((await ask(url.pathname + path(odd), { headers })).status).toBe(403);
  }

  writeFiles(folder, Object.fromEntries(Array.from({ length: 120 }, (_, index) => [`${index}.png`, 'x'])));
  const many = await api('pairing/p/1/artifacts');
  expect([many.images.length, many.images[10].name, many.others.length, many.hasMore]).toEqual([
    48,
    '10.png',
    50,
    true,
  ]);

  renameSync(folder, `${folder}-moved`);
  symlinkSync(join(p.project, 'private'), folder);
  expect(await api('pairing/p/1/artifacts')).toMatchObject({ images: [], others: [] });
  expect((await get('secret.png')).status).toBe(404);
});

test('a stale page approves and answers nothing but what it showed', async () => {
  const p = createPairing({
    architect: ({ call, block, dispatch }) => (call < 3 ? block('ESCALATE: sure?') : dispatch()),
    config: { approve: ['dispatch'] },
  });
  p.start();
  const { api } = await openDashboard(p.project, p.env);
  const resume = ({ seen }, more = {}) => api('pairing/p', { action: 'resume', seen, ...more });
  const next = (kind, earlier?) =>
    until(async () => {
      const view = await api('pairing/p');
      return view.hold?.kind === kind && view.seen !== earlier?.seen && !view.pending && view;
    });

  const first = await next('question');
  expect((await resume({}, { text: 'blind' })).code).toBe(409);
  expect((await resume(first, { text: 'yes' })).code).toBe(200);
  expect((await resume(first, { text: 'twice' })).code).toBe(409);
  // The same words, asked again, are another question.
  const second = await next('question', first);
  expect((await resume(first, { text: 'late' })).code).toBe(409);
  await resume(second, { text: 'quite' });

  const held = await next('dispatch');
  await p.reaches({ reason: 'approval' });
  expect((await resume(second)).code).toBe(409);
  p.write('to-executor.md', held.hold.text.replace('do step 1', 'edited in an editor'));
  expect((await resume(held, { dispatch: held.hold.text })).code).toBe(409);
  const edited = await next('dispatch', held);
  expect((await resume(edited, { dispatch: ' ' })).code).toBe(400);
  expect(p.calls('executor')).toEqual([]);
  await resume(edited, { dispatch: `${edited.hold.text}And on the page.` });
  await until(() => p.calls('executor').length);
  expect(p.prompts('executor')[0]).toMatch(/edited in an editor.*And on the page\./s);
  expect(p.log().match(/\[note\] - .*/g)).toEqual(['[note] - yes', '[note] - quite']);
});

test('the index takes only new lines, waits out a half-written one, and notices another journal', () => {
  const dir = scratch();
  vi.stubEnv('XDG_STATE_HOME', join(dir, 'state'));
  onTestFinished(() => vi.unstubAllEnvs());
  const path = join(dir, 'journal.jsonl');
  const header = (id, format = 1) => encodeLine(1, { format, kind: 'pairing', id });
  const step = (seq, text = `é ${seq}`) =>
    encodeLine(seq + 1, { at: seq, facts: [{ type: 'dispatch', seq, text, headline: text.slice(0, 9), held: false }] });
  const long = 'x'.repeat(1_500_000);
  writeFiles(dir, { 'journal.jsonl': Buffer.concat([header('a'), step(1), step(2, long), step(3).subarray(0, 30)]) });

  const timeline = Timeline.of(dir);
  const { revision } = timeline;
  expect(timeline.rowsSince(-1).map(({ seq }) => seq)).toEqual([1, 2]);
  appendFileSync(path, step(3).subarray(30));
  expect(Timeline.of(dir, timeline)).toBe(timeline);
  expect(timeline.rowsSince(revision).map(({ seq }) => seq)).toEqual([3]);
  expect([2, 3].map((seq) => timeline.step(seq).facts[0].text)).toEqual([long, 'é 3']);

  appendFileSync(path, Buffer.concat([Buffer.from(step(4).toString().replace('é', 'e')), step(5)]));
  expect(() => Timeline.of(dir, timeline)).toThrow('damaged at line 5');
  writeFileSync(path, Buffer.concat([header('b'), step(1, 'anew'), step(2, long + long)]));
  expect(Timeline.of(dir, timeline).rowsSince(-1)).toMatchObject([{ headline: 'anew' }, { seq: 2 }]);
  writeFileSync(path, header('c', 2));
  expect(() => Timeline.of(dir, timeline)).toThrow('Upgrade loopd');
});
