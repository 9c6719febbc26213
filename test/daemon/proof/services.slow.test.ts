import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { ServiceGroup } from '../../../dist/daemon/services/group.js';
import { startOwner } from '../../../dist/processes/owner.js';
import { APP, GET, startsOf, WEB } from '../../support/app.ts';
import { brief, createPairing, launch } from '../../support/pairing.ts';
import { isRunning, runningUnder } from '../../support/processes.ts';
import { cleanEnv, git, scratch, until, writeFiles } from '../../support/scratch.ts';

const appPairing = (options = {}) =>
  createPairing({
    git: true,
    files: APP,
    brief: brief('It says the new word. check: `node get.cjs new`'),
    config: { services: WEB },
    executor: ({ fs, sh }) => {
      fs.writeFileSync('word.txt', 'new');
      return `Before the restart it says ${sh('node get.cjs')}\nFILES: word.txt`;
    },
    ...options,
  });

test('agents and checks reach a service, which is restarted only for a changed tree and ends with the run', async () => {
  const p = appPairing({
    architect: ({ seq, dispatch, complete, sh }) => (seq < 3 ? dispatch(`it says ${sh('node get.cjs')}`) : complete()),
  });
  const { code, output } = await p.run();
  expect(code, output).toBe(0);
  expect(p.read('to-executor-1.md')).toContain('it says old');
  expect(p.read('to-architect-1.md')).toContain('it says old');
  expect(p.read('to-executor-2.md')).toContain('it says new');
  const starts = startsOf(p);
  expect(starts.map(({ word }) => word)).toEqual(['old', 'new']);
  expect(starts[1].port).toBe(starts[0].port);
  expect(p.prompts('executor')[0]).toContain(`localhost:${starts[0].port} ($LOOPD_PORT_WEB)`);
  expect(output).toContain('web: node server.cjs');
  expect(runningUnder(p.home)).toEqual([]);
});

test('without git it is restarted for every run of the checks', async () => {
  const p = appPairing({ git: false });
  expect((await p.run()).code).toBe(0);
  expect(startsOf(p).map(({ word }) => word)).toEqual(['old', 'new', 'new']);
});

test('one that dies during a turn comes back on its port, and none outlives a killed daemon', async () => {
  const p = appPairing({ executor: ({ hold }) => hold('step') });
  const daemon = p.start();
  await p.reached('step');
  process.kill(startsOf(p)[0].pid, 'SIGKILL');
  const { pid, port } = await until(() => startsOf(p)[1]);
  expect(port).toBe(startsOf(p)[0].port);
  await until(() => fetch(`http://127.0.0.1:${port}`).catch(() => false));
  expect(p.log()).toMatch(/web .*, and is started again/);
  daemon.child.kill('SIGKILL');
  await until(() => !isRunning(pid));
});

test('the architect hears what one died of', async () => {
  const p = appPairing({
    files: {
      ...APP,
      'server.cjs': APP['server.cjs'].replace("fs.writeFileSync('saved.txt', 'saved')", 'cannotSave()'),
    },
    brief: brief('check: `node get.cjs`'),
    executor: ({ sh }) => {
      sh('node get.cjs "" /save || until node get.cjs; do sleep 0.1; done');
      return 'FILES: none';
    },
  });
  expect((await p.run()).code).toBe(0);
  expect(p.prompts('architect')[1]).toMatch(/web died while it was up.*cannotSave is not defined/s);
});

test('no service is said to be up that died in a pause, or with the last daemon', async () => {
  const p = appPairing({ config: { services: { ...WEB, api: { run: 'node server.cjs' } }, approve: ['dispatch'] } });
  const first = p.start();
  await p.reaches({ reason: 'approval' });
  process.kill(startsOf(p)[0].pid, 'SIGKILL');
  await until(() => p.state().services[0].problem);
  first.child.kill('SIGTERM');
  await first.done;
  p.start();
  await until(() => p.state().services.length === 1);
  expect((await p.loopd('status')).stdout).not.toContain('is up at');
  expect(startsOf(p)).toHaveLength(2);
});

test('one that will not start is evidence, with its output, and the run goes on until it does', async () => {
  const { 'word.txt': _word, ...files } = APP;
  const p = appPairing({
    files,
    architect: ({ seq, dispatch, complete }) => (seq < 3 ? dispatch() : complete()),
    executor: ({ fs, seq }) => {
      fs.writeFileSync(seq === 1 ? 'other.txt' : 'word.txt', 'new');
      return 'FILES: *.txt';
    },
  });
  expect((await p.run()).code).toBe(0);
  const [first, second, third] = p.prompts('architect');
  for (const prompt of [first, second])
    expect(prompt).toMatch(/exited with code 1 before it was ready.*ENOENT.*word\.txt/s);
  expect(p.read('turns/step-1/evidence.md')).toContain('The service web exited');
  expect(third).not.toContain('before it was ready');
  expect(p.log().match(/the service web exited/g)).toHaveLength(1);
  expect(p.state().services).toEqual([{ name: 'web', port: expect.any(Number), problem: null }]);
});

test('a completion says that a service is down', async () => {
  const p = createPairing({ config: { services: { web: { run: 'sleep 5 &' } } } });
  expect((await p.run()).code).toBe(0);
  expect(p.state().detail).toContain('the service web is not up');
  expect(p.log()).toContain('it must stay in the foreground');
});

test('STOP does not wait for a service to get ready', async () => {
  const p = createPairing({
    config: { services: { web: { run: 'touch "$HOME/up"; sleep 600', ready: 'sleep 600' } } },
  });
  const daemon = p.start();
  await until(() => existsSync(join(p.home, 'up')));
  p.write('control.txt', 'STOP');
  await daemon.done;
  expect(p.state()).toMatchObject({ reason: 'user', services: [] });
  expect(runningUnder(p.home)).toEqual([]);
});

test('a service that is changed or removed during a pause is so from the resume on', async () => {
  const p = appPairing({ config: { services: { ...WEB, api: { run: 'node server.cjs' } }, approve: ['dispatch'] } });
  const daemon = p.start();
  await p.reaches({ reason: 'approval' });
  const before = startsOf(p);
  p.configure({ services: { web: { run: 'echo changed; node server.cjs' } } });
  await p.loopd('resume');
  expect((await daemon.done).code).toBe(0);
  expect(before).toHaveLength(2);
  expect(p.read('turns/services/web.log')).toContain('changed');
  expect(p.state().services.map(({ name }) => name)).toEqual(['web']);
});

test.each([
  [{ 'my-web': { run: 'x' } }, /services\.my-web: .*small letters/],
  [{ web: { ready: 'x' } }, /services\.web\.run: /],
  [{ web: { run: 'x', redy: 'y' } }, /Did you mean "ready"/],
  [{ web: 'npm run dev' }, /services\.web: expected indented/],
])('a faulty service is refused by name (%#)', async (services, message) => {
  const { code, stderr } = await createPairing({ config: { services } }).run();
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});

function group(readyMs = undefined) {
  const cwd = scratch();
  writeFiles(cwd, APP);
  const owner = startOwner(crypto.randomUUID());
  const services = new ServiceGroup({ owner, logFolder: cwd, readyMs, mayRestart: () => false });
  onTestFinished(() => services.stop().then(owner.close));
  const env = cleanEnv(join(cwd, 'home'));
  const ensure = (wanted) =>
    services.ensure({ services: wanted, cwd, env, tree: 'same', forChecks: true }, new AbortController().signal);
  return { services, ensure };
}

test('one that never gets ready is given up, with what it and its probe said', async () => {
  const { services, ensure } = group(1500);
  await ensure({ web: { run: 'echo compiling; sleep 600', ready: 'echo refused; false' } });
  expect(services.statuses[0].trouble).toEqual({
    problem: expect.stringContaining('`echo refused; false` did not pass'),
    output: 'compiling\n[ready] refused',
  });
});

test("a stranger on a dead service's port does not pass for it", async () => {
  const { services, ensure } = group();
  await ensure({ web: { run: 'exit 1' } });
  const { port } = services.statuses[0];
  const stranger = createServer().listen(port, '127.0.0.1');
  onTestFinished(() => void stranger.close());
  await ensure({ web: { run: 'sleep 1; exit 1' } });
  expect(services.statuses[0].port).not.toBe(port);
  expect(services.statuses[0].trouble).toBeDefined();
});

test('what agents and checks leave in LOOPD_ARTIFACTS stays out of the diff, and the architect is pointed to it', async () => {
  const p = createPairing({
    git: true,
    brief: brief('check: `echo check >"$LOOPD_ARTIFACTS/by check.png"; test -f done.txt`'),
    architect: ({ seq, dispatch, complete, fs }) =>
      seq === 1 ? dispatch() : complete(`NOTE: it shows ${fs.readFileSync(`${process.env.LOOPD_ARTIFACTS}/home.png`)}`),
    executor: ({ sh }) => `${sh('touch done.txt; printf pixels >"$LOOPD_ARTIFACTS/home.png"')}FILES: done.txt`,
  });
  expect((await p.run()).code).toBe(0);
  expect(p.prompts('architect')[1]).toContain(
    `\`${join(p.dir, 'turns/step-1/artifacts')}\`: \`by check.png\`, \`home.png\``,
  );
  expect(p.state().grounds.notes).toEqual(['it shows pixels']);
  expect(git(p.project, 'status', '--porcelain')).toBe('?? done.txt');
  expect(p.read('turns/final/artifacts/by check.png')).toBe('check\n');
});

test('a real Vite app is checked through its service in two worktrees at once', async () => {
  const vite = fileURLToPath(new URL('../../../node_modules/vite/bin/vite.js', import.meta.url));
  const p = createPairing({
    git: true,
    files: {
      '.gitignore': 'node_modules\n',
      'package.json': '{ "type": "module" }',
      'index.html': '<script type="module" src="/main.ts"></script>',
      'main.ts': 'const title: string = "old";\ndocument.title = title;\n',
      'get.cjs': GET,
    },
    // Only Vite's answer has the word without the type.
    brief: brief('check: `node get.cjs "title = \\"$LOOPD_PAIRING\\"" /main.ts`'),
    config: {
      services: { web: { run: `node '${vite}' --port $PORT --strictPort`, ready: 'node get.cjs @vite/client' } },
    },
    executor: async ({ fs, hold }) => {
      const name = process.env.LOOPD_PAIRING;
      fs.writeFileSync('main.ts', fs.readFileSync('main.ts', 'utf8').replace('old', name));
      await hold(name);
      return 'FILES: main.ts';
    },
  });
  const names = ['left', 'right'];
  const runs = names.map((name) => {
    writeFiles(join(p.project, '.loopd', name), {
      'brief.md': p.read('brief.md'),
      'config.yaml': p.read('config.yaml'),
    });
    return launch(['start', p.project, name, '--worktree', '--no-wait'], { env: p.env });
  });
  for (const name of names) await p.reached(name);
  for (const name of names) {
    const [{ port }] = JSON.parse(readFileSync(join(p.project, '.loopd', name, 'state.json'), 'utf8')).services;
    await until(async () => (await (await fetch(`http://localhost:${port}/main.ts`)).text()).includes(`"${name}"`));
  }
  for (const name of names) p.release(name);
  for (const [index, name] of names.entries()) {
    const { code, output } = await runs[index].done;
    expect(code, output).toBe(0);
    expect(output).toContain('before any work: checks 0/1');
    expect(git(p.project, 'show', `loopd/${name}:main.ts`)).toContain(`"${name}"`);
  }
  expect(runningUnder(p.home)).toEqual([]);
});
