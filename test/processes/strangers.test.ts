import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { reap } from '../../dist/processes/owner.js';
import { runOwned } from '../../dist/processes/run.js';
import { currentStart, processClock } from '../../dist/processes/table.js';
import { pidsIn, testOwner } from '../agents/support/turn.ts';
import { isRunning, toolPath } from '../support/processes.ts';
import { cleanEnv, scratch, until, writeFiles } from '../support/scratch.ts';

// A build server: it waits for a client's environment, then runs the work with it, as a child or in its own place.
const SERVER = `echo $$ >>pids; until [ -s request ]; do sleep 0.02; done
$HOW env "$(cat request)" sh -c 'echo $$ >worker; exec sleep 600'; exec sleep 600`;
const SUBMIT = 'env | grep "^LOOPD_OWNER_$TOKEN" >r; mv r request; until [ -s worker ]; do sleep 0.02; done';

function setUp() {
  const cwd = scratch();
  const owner = testOwner();
  const env = cleanEnv(cwd, { TOKEN: owner.token.replaceAll('-', '_') });
  writeFiles(cwd, { 'server.sh': SERVER });
  const run = (script, options = {}) => runOwned(owner, { argv: ['sh', '-c', script], cwd, env, ...options });
  /** A terminal that starts the server and an unrelated job, and is then closed. */
  async function closedTerminal(HOW = '') {
    const script = `nohup sh server.sh & nohup sh -c 'echo $$ >>pids; exec sleep 600' &`;
    const terminal = spawn('sh', ['-c', script], { cwd, env: { ...env, HOW }, stdio: 'ignore', detached: true });
    const pids = await pidsIn(join(cwd, 'pids'), 2);
    onTestFinished(() => void (pids.some(isRunning) && process.kill(-terminal.pid, 'SIGKILL')));
    await until(() => !isRunning(terminal.pid));
    return pids;
  }
  return { cwd, env, owner, run, closedTerminal, worker: async () => (await pidsIn(join(cwd, 'worker'), 1))[0] };
}

const nextTick = async () => {
  const now = processClock();
  await until(() => processClock() > now);
};

describe("a server that runs work with the run's environment", () => {
  test.each([
    ['a short run', ':'],
    ['a run of over a second', 'sleep 1.1'],
  ])('outlives %s, and so does the job beside it; the work does not', async (_, linger) => {
    const { run, closedTerminal, worker, owner } = setUp();
    const strangers = await closedTerminal();
    await run(`${SUBMIT}; ${linger}`);
    await owner.close();
    expect([...strangers, await worker()].map(isRunning)).toEqual([true, true, false]);
  });

  test('is spared when it takes that environment on itself, also by the next daemon', async () => {
    const { run, closedTerminal, owner } = setUp();
    const strangers = await closedTerminal('exec');
    await nextTick();
    await run(SUBMIT);
    await owner.close();
    expect([await reap(owner.token), ...strangers.map(isRunning)]).toEqual([0, true, true]);
  });

  test('is spared when the user started it during the run', async () => {
    const { cwd, run, closedTerminal, worker } = setUp();
    const running = run(`until [ -e go ]; do sleep 0.02; done; ${SUBMIT}`);
    const strangers = await closedTerminal();
    writeFiles(cwd, { go: '' });
    await running;
    expect([...strangers, await worker()].map(isRunning)).toEqual([true, true, false]);
  });

  test('is spared by the sweep after a crash', async () => {
    const { cwd, closedTerminal, worker } = setUp();
    const strangers = await closedTerminal();
    const token = randomUUID().replaceAll('-', '');
    writeFiles(cwd, { request: `LOOPD_OWNER_${token}=1.` });
    const work = await worker();
    expect([await reap(token), ...[...strangers, work].map(isRunning)]).toEqual([1, true, true, false]);
  });
});

test("a session that the run opened is ended whole, though its leader has gone and a member's environment too", async () => {
  const { cwd, run } = setUp();
  const wiped = `env -i PATH="$PATH" sh -c 'echo $$ >>pids; exec sleep 600'`;
  writeFiles(cwd, { 'leader.sh': `${wiped} & sleep 600 & until [ -s pids ]; do sleep 0.01; done` });
  await run('setsid -w sh leader.sh');
  expect((await pidsIn(join(cwd, 'pids'), 1)).map(isRunning)).toEqual([false]);
});

test("a stranger that has the pid of a run's first process is not signalled", async () => {
  const stranger = spawn('sleep', ['600'], { detached: true, stdio: 'ignore' });
  onTestFinished(() => void stranger.kill());
  const { pid } = stranger;
  const start = currentStart(pid);
  expect(await reap(randomUUID(), [{ pid, began: start - 50, leaderStart: start - 50 }])).toBe(0);
  expect(isRunning(pid)).toBe(true);
  expect(await reap(randomUUID(), [{ pid, began: start, leaderStart: start }])).toBe(1);
});

describe.skipIf(spawnSync('tmux', ['-V']).status !== 0)('tmux', () => {
  function withTmux() {
    const world = setUp();
    const TMUX_TMPDIR = scratch();
    vi.stubEnv('TMUX_TMPDIR', TMUX_TMPDIR);
    Object.assign(world.env, { TMUX_TMPDIR, SHELL: '/bin/sh' });
    const env = { ...world.env };
    symlinkSync(toolPath('tmux'), join(env.PATH, 'tmux'));
    onTestFinished(() => {
      spawnSync('tmux', ['kill-server'], { env });
      vi.unstubAllEnvs();
    });
    const tmux = (...args) => execFileSync('tmux', args, { env, encoding: 'utf8' }).trim();
    return { ...world, tmux, sessions: () => tmux('list-sessions', '-F', '#S') };
  }

  test.each([
    ['a check', {}],
    ['a notifier', { usersTmux: true }],
  ])("the server that %s starts ends with it, and the user's later session is not in it", async (_, options) => {
    const { cwd, run, tmux, sessions } = withTmux();
    let folder = '';
    const script = `tmux new -d -P -F '#{pid}' 'sleep 600' >pids; printf %s "$TMUX_TMPDIR"; until [ -e go ]; do sleep 0.02; done`;
    const running = run(script, { ...options, onStdout: (chunk) => (folder += chunk) });
    const [server] = await pidsIn(join(cwd, 'pids'), 1);
    tmux('new', '-d', '-s', 'mine', 'sleep 600');
    writeFiles(cwd, { go: '' });
    await running;
    expect([isRunning(server), sessions(), folder !== '' && existsSync(folder)]).toEqual([false, 'mine', false]);
  });

  test('a run cannot reach the tmux that loopd runs in, unless it is a notifier or its config says so', async () => {
    const { run, env, tmux, sessions } = withTmux();
    env.TMUX = tmux('new', '-d', '-s', 'mine', '-P', '-F', '#{socket_path},#{pid},0', 'sleep 600');
    vi.stubEnv('TMUX', env.TMUX);
    await run('tmux kill-server');
    expect(sessions()).toBe('mine');
    expect((await run('tmux has-session -t mine', { usersTmux: true })).exitCode).toBe(0);
    const configured = { ...env, TMUX: undefined, TMUX_TMPDIR: `${env.TMUX_TMPDIR}/` };
    expect((await run('tmux has-session -t mine', { env: configured })).exitCode).toBe(0);
  });
});
