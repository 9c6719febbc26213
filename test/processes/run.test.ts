import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { reap } from '../../dist/processes/owner.js';
import { runOwned } from '../../dist/processes/run.js';
import { selectOwned } from '../../processes/claim.ts';
import { parsePs } from '../../processes/table.ts';
import { pidsIn, testOwner } from '../agents/support/turn.ts';
import { isRunning } from '../support/processes.ts';
import { cleanEnv, scratch, until } from '../support/scratch.ts';

const program = (name) => join(import.meta.dirname, 'programs', name);

function setUp() {
  const cwd = scratch();
  const env = cleanEnv(cwd);
  const pids = join(cwd, 'pids');
  const owner = testOwner();
  const run = async (argv, options) => {
    let output = '';
    const collect = (chunk) => {
      output += chunk;
    };
    const result = await runOwned(owner, { argv, cwd, env, onStdout: collect, onStderr: collect, ...options });
    return { ...result, output };
  };
  const start = (argv, more) => {
    const child = spawn(argv[0], argv.slice(1), { cwd, env: { ...env, ...more }, stdio: 'ignore', detached: true });
    onTestFinished(() => child.kill('SIGKILL'));
    return child;
  };
  return { pids, run, start, messy: ['sh', program('leaves-children.sh'), pids] };
}

describe('a run', () => {
  test('ends every kind of child, though they hold its stdout', async () => {
    const { run, pids, messy } = setUp();
    expect(await run(messy)).toMatchObject({ exitCode: 0, output: 'ready\n' });
    expect((await pidsIn(pids, 5)).filter(isRunning)).toEqual([]);
  });

  test('ends a child that is still detaching itself when the program exits', async () => {
    const { run } = setUp();
    for (let round = 0; round < 40; round++) {
      const { output } = await run(['sh', '-c', 'setsid nohup env sleep 600 > /dev/null 2>&1 & echo $!']);
      expect(isRunning(Number(output))).toBe(false);
    }
  });

  test('kills what ignores SIGTERM, even a child that wiped its environment in a session of its own', async () => {
    const { run, pids } = setUp();
    const stop = new AbortController();
    const child = `setsid env -i PATH="$PATH" sh -c 'echo $$ >> ${pids}; exec sleep 600'`;
    const script = `trap '' TERM; ${child} & echo $$ >> ${pids}; wait`;
    const running = run(['sh', '-c', script], { signal: stop.signal, graceMs: 10 });
    const started = await pidsIn(pids, 2);
    stop.abort();
    expect(await running).toMatchObject({ cancelled: true, timedOut: false });
    expect(started.filter(isRunning)).toEqual([]);
  });

  test('does not wait for an escaped child that holds its stdout, nor hear it in a later run', async () => {
    const { run, pids } = setUp();
    const child = `trap "" PIPE; echo $$ >> ${pids}; while sleep 0.01; do echo ghost; done`;
    await run(['sh', '-c', `env -i PATH="$PATH" setsid sh -c '${child}' & until [ -s ${pids} ]; do sleep 0.01; done`]);
    const [pid] = await pidsIn(pids, 1);
    onTestFinished(() => process.kill(pid, 'SIGKILL'));
    for (let round = 0; round < 3; round++) expect((await run(['sleep', '0.05'])).output).toBe('');
  });

  test('leaves alone a stranger, and another run of the same owner', async () => {
    const { run, start, pids } = setUp();
    const stop = new AbortController();
    const other = run(['sh', '-c', `echo $$ >> ${pids}; exec sleep 600`], { signal: stop.signal });
    const [sibling] = await pidsIn(pids, 1);
    let stranger = { pid: 0 };
    await run(['sh', '-c', 'sleep 600 & echo'], { onStdout: () => (stranger = start(['sleep', '600'])) });
    for (let round = 0; round < 10; round++) await run(['sh', '-c', ':']);
    expect([sibling, stranger.pid].map(isRunning)).toEqual([true, true]);
    stop.abort();
    await other;
  });

  test('times out, but not at once when the limit is beyond what a timer holds', async () => {
    const { run } = setUp();
    expect(await run(['sleep', '600'], { timeoutMs: 20 })).toMatchObject({ timedOut: true, signal: 'SIGTERM' });
    expect(await run(['sleep', '0.05'], { timeoutMs: 2 ** 32 })).toMatchObject({ timedOut: false, exitCode: 0 });
  });

  test('lets a program open its standard streams by name, or ignore its input', async () => {
    const { run } = setUp();
    const script = 'cat /dev/stdin > /dev/stdout && echo b > /dev/stderr';
    expect(await run(['sh', '-c', script], { input: 'é\n' })).toMatchObject({ exitCode: 0, output: 'é\nb\n' });
    expect(await run(['sh', '-c', ':'], { input: 'x'.repeat(1e6) })).toMatchObject({ exitCode: 0 });
  });

  test('says why a program did not start, and leaks no descriptor either way', async () => {
    const { run } = setUp();
    const both = async () => [await run(['no-such-program'], { input: 'x' }), await run(['cat'], { input: 'x' })];
    expect((await both())[0].spawnError.code).toBe('ENOENT');
    expect((await run(['cat', 'a\0b'])).spawnError.message).toMatch(/null byte/);
    const open = readdirSync('/proc/self/fd').length;
    for (let round = 0; round < 20; round++) await both();
    expect(readdirSync('/proc/self/fd').length).toBeLessThan(open + 10);
  });

  test('ends the program and throws when a listener does, as on a full disk', async () => {
    const { run } = setUp();
    let pid = 0;
    const onStdout = (chunk) => {
      pid = Number(chunk);
      throw new Error('no space');
    };
    await expect(run(['sh', '-c', 'echo $$; exec sleep 600'], { onStdout })).rejects.toThrow('no space');
    expect(isRunning(pid)).toBe(false);
  });
});

describe('an owner that is killed', () => {
  const owning = (argv, token = randomUUID()) => ['node', program('owner.mjs'), token, ...argv];

  test.each([
    ['its own run', (argv) => owning(argv)],
    ["a child job's run", (argv) => owning(owning(argv))],
  ])('takes every process of %s with it', async (_, wrap) => {
    const { start, pids, messy } = setUp();
    const daemon = start(wrap([...messy, 'stay']));
    const started = await pidsIn(pids, 5);
    process.kill(-daemon.pid, 'SIGKILL');
    await until(() => !started.some(isRunning));
  });

  test('takes a program that wiped its environment with it', async () => {
    const { start, pids } = setUp();
    const daemon = start(owning(['env', '-i', '/bin/sh', '-c', 'echo $$; exec /bin/sleep 600']), { COPY_TO: pids });
    const [pid] = await pidsIn(pids, 1);
    daemon.kill('SIGKILL');
    await until(() => !isRunning(pid));
  });

  test('is cleaned up after by its token, when its reaper died too', async () => {
    const { start, pids, messy } = setUp();
    const token = randomUUID().replaceAll('-', '');
    start([...messy, 'stay'], { [`LOOPD_OWNER_${token}`]: '1.' });
    const started = await pidsIn(pids, 5);
    expect(await reap(token.slice(0, -1))).toBe(0);
    expect(await reap(token)).toBeGreaterThanOrEqual(6);
    expect(started.filter(isRunning)).toEqual([]);
  });
});

test('on macOS, the same processes are found in the output of ps', () => {
  // A model-written sample in the format of `ps -xwwE -o pid=,ppid=,pgid=,stat=,lstart=,command=`.
  const output = `  400     1   400 Ss   Mon Mar  2 09:00:00 2026     -zsh HOME=/Users/u
  410   400   410 S+   Mon Mar  2 09:00:01 2026     node loopd start HOME=/Users/u
  500   410   500 Ss   Mon Mar  2 09:00:02 2026     claude -p HOME=/Users/u LOOPD_OWNER_t=1.
  501     1   500 S    Mon Mar  2 09:00:03 2026     sleep 600
  502     1   502 Ss   Mon Mar  2 09:00:03 2026     /Applications/My App.app/run LOOPD_OWNER_t=1. A=b c
  503   502   503 Ss   Mon Mar  2 09:00:03 2026     sleep 600
  504   500   500 Z    Mon Mar  2 09:00:03 2026     <defunct>
  600   410   600 Ss   Mon Mar  2 09:00:04 2026     npm test LOOPD_OWNER_t=12.
  601   400   400 S    Mon Mar  2 09:00:04 2026     vim OLD_LOOPD_OWNER_t=1.
`;
  const marker = 'LOOPD_OWNER_t=1.';
  const owned = selectOwned(parsePs(output, marker), { marker, families: [], found: new Map() }, 410);
  expect(owned.map(({ pid }) => pid).sort()).toEqual([500, 501, 502, 503]);
});
