import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readNotes } from '../../notebooks/inbox.ts';
import { holderOf } from '../../notebooks/lock.ts';
import { createBacklog } from '../support/backlog.ts';
import { CLI, createPairing, launch } from '../support/pairing.ts';
import { scratch, until, writeFiles } from '../support/scratch.ts';

const TMUX = spawnSync('sh', ['-c', 'command -v tmux'], { encoding: 'utf8' }).stdout.trim();
const withTmux = test.skipIf(!TMUX);

/** Gives the pairing a tmux server of its own, with settings that a careless script would trip over. */
function privateTmux(p) {
  Object.assign(p.env, { TMUX_TMPDIR: scratch(), TMPDIR: join(p.root, 'tmp'), SHELL: '/bin/sh' });
  mkdirSync(p.env.TMPDIR);
  symlinkSync(TMUX, join(p.env.PATH, 'tmux'));
  writeFiles(p.home, { '.tmux.conf': 'set -g base-index 7\nset -g pane-base-index 3\n' });
  const env = { ...p.env };
  const tmux = (...args) => execFileSync(TMUX, args, { env, encoding: 'utf8', stdio: 'pipe' }).trim();
  onTestFinished(async () => {
    spawnSync(TMUX, ['kill-server'], { env });
    await until(() => !holderOf(p.dir));
  });
  const pane = (role) => tmux('list-panes', '-a', '-f', `#{==:#{@loopd},${role}}`, '-F', '#{pane_id}');
  const screen = (role) => tmux('capture-pane', '-p', '-J', '-S', '-200', '-t', pane(role));
  const shows = (role, text) => until(() => screen(role).includes(text), `"${text}" in the ${role} pane`);
  return { tmux, pane, shows, type: (line) => tmux('send-keys', '-t', pane('daemon'), line, 'Enter') };
}

withTmux('a pairing in tmux is paused by its file, steered by typing, and followed in the log pane', async () => {
  const p = createPairing({
    folder: `it's #{pid} $(touch x) "é";`,
    executor: async ({ fs, hold }) => {
      await hold('work');
      fs.writeFileSync('done.txt', `${process.env.SECRET} ${process.env.STALE}`);
      return 'Done.';
    },
    env: { STALE: 'of the server' },
  });
  const { tmux, pane, shows, type } = privateTmux(p);
  tmux('new-session', '-d', '-s', 'older', 'cat');
  Object.assign(p.env, { SECRET: 'dummy-secret', STALE: undefined });

  const first = await p.loopd('start', '--tmux');
  const [, session] = /Attach with: tmux attach -t (loopd-p-\w+)\n/.exec(first.output) ?? [first.output];
  expect([first.code, session], first.output).toEqual([0, expect.any(String)]);
  await p.reached('work');
  expect(tmux('list-panes', '-a', '-F', '#{pane_start_command}') + tmux('show-environment', '-g')).not.toContain(
    'dummy-secret',
  );
  expect(readdirSync(p.env.TMPDIR).filter((name) => name.startsWith('loopd-tmux'))).toEqual([]);

  const { pid } = holderOf(p.dir);
  tmux('kill-pane', '-t', pane('log'));
  expect((await p.loopd('start', '--tmux', '--worktree')).output).toMatch(/already running.*flags were not applied/);
  expect(holderOf(p.dir).pid).toBe(pid);

  p.write('control.txt', 'PAUSE\n');
  await shows('log', 'paused by control.txt');
  p.release('work');
  type('keep the old flag');
  await shows('log', 'user [note] - keep the old flag');
  type('resume');
  await shows('log', 'all checks pass');
  await shows('daemon', 'loopd exited with code 0');
  await shows('daemon', 'p: complete');
  expect(p.prompts('architect').at(-1)).toContain('keep the old flag');
  expect(p.read('../../done.txt')).toBe('dummy-secret undefined');

  // A session whose name only starts the same is someone else's.
  tmux('rename-session', '-t', '=older', `${session}-mine`);
  await p.loopd('say', 'one more thing');
  expect((await p.loopd('start', '--tmux')).output).toContain('Started');
  await until(() => p.prompts('architect').at(-1).includes('one more thing'));
  const panes = tmux('list-panes', '-a', '-F', '#{session_name} #{@loopd}').split('\n');
  expect(panes.map((line) => line.trim())).toEqual([`${session} daemon`, `${session} log`, `${session}-mine`]);
});

withTmux('it switches a tmux client, attaches a plain terminal, and killing the session ends the daemon', async () => {
  const p = createPairing({ architect: ({ hold }) => hold('plan') });
  const { tmux } = privateTmux(p);
  tmux('new-session', '-d', '-s', 'work', 'sh');
  // A pane is the only terminal that a test has, so one holds the client.
  tmux('new-session', '-d', '-s', 'terminal', 'env', '-u', 'TMUX', TMUX, 'attach', '-t', '=work');
  const attachedTo = () => tmux('list-clients', '-F', '#{session_name}');
  await until(() => attachedTo() === 'work');
  tmux('respawn-pane', '-k', '-t', '=work:', process.execPath, CLI, 'start', p.project, 'p', '--tmux');
  await until(() => attachedTo().startsWith('loopd-p-'));
  await p.reached('plan');
  const session = attachedTo();
  tmux('new-session', '-d', 'env', '-u', 'TMUX', process.execPath, CLI, 'start', p.project, 'p', '--tmux');
  await until(() => attachedTo() === `${session}\n${session}`);
  tmux('kill-session', '-t', `=${session}`);
  await until(() => p.log().includes('interrupted by SIGHUP'));
});

withTmux('a refusal reaches the caller, whether it comes before the session or in it', async () => {
  const p = createPairing({ architect: ({ block }) => block('STATUS: BLOCKED') });
  const { tmux } = privateTmux(p);
  expect(await p.loopd('start', '--tmux', '--at', 'teatime')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('teatime'),
  });
  expect(() => tmux('list-sessions')).toThrow();

  await p.run();
  p.write('config.yaml', 'limit: {}\n');
  expect(await p.loopd('start', '--tmux')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "limits"?'),
  });
});

test('without tmux it says so, and writes nothing', async () => {
  const p = createPairing();
  const { code, stderr } = await launch(['start', p.project, 'new', '--tmux'], { env: p.env }).done;
  expect([code, stderr]).toEqual([2, expect.stringMatching(/tmux is not on PATH.*Install it.*leave out --tmux/)]);
  expect(existsSync(join(p.project, '.loopd/new'))).toBe(false);
});

withTmux('typing is still heard after Ctrl-D, and a line that was asked about is kept', async () => {
  const p = createPairing({ brief: null });
  const { tmux, pane, shows, type } = privateTmux(p);
  await p.loopd('start', '--tmux');
  await shows('daemon', 'To go on');
  tmux('send-keys', '-t', pane('daemon'), 'C-d');
  await shows('daemon', 'still up');
  type('stop using lodash');
  await shows('daemon', 'Do you mean');
  tmux('send-keys', '-t', pane('daemon'), 'C-c');
  await until(() => !holderOf(p.dir));
  await until(() => readNotes(p.dir).notes[0]?.text === 'stop using lodash', 'the note');
});

withTmux('a plan on stdin is in the brief before the pane starts', async () => {
  const p = createPairing({ brief: null });
  const { shows } = privateTmux(p);
  const run = p.start('--tmux', '--plan', '-', '--final-check', 'test -f done.txt');
  run.child.stdin.end('# Finish it\n- [x] one\n- [ ] two\n');
  expect(await run.done).toMatchObject({ code: 0 });
  await p.reaches({ reason: 'complete' });
  await shows('daemon', '1 of 2 tasks done');
});

withTmux('after a plan was pasted into its terminal, the daemon still hears what is typed there', async () => {
  const p = createPairing({ brief: null, architect: { agent: 'external' } });
  const { tmux } = privateTmux(p);
  const id = tmux(
    'new-session',
    '-d',
    '-P',
    '-F',
    '#{pane_id}',
    process.execPath,
    CLI,
    'start',
    p.project,
    'p',
    '--plan=-',
  );
  const shows = (text) => until(() => tmux('capture-pane', '-p', '-J', '-t', id).includes(text), text);
  await shows('Paste the plan');
  tmux('send-keys', '-t', id, '* [ ] one', 'Enter', 'C-d');
  await shows('waiting for the external architect');
  tmux('send-keys', '-t', id, 'stop', 'Enter');
  await p.reaches({ status: 'stopped' });
  expect(p.state().tasks).toEqual({ total: 1, done: 0 });
});

withTmux('a run in tmux is checked before it detaches, and gets its flags', async () => {
  const b = createBacklog({ config: { worktree: { setup: 'echo >>"$HOME/setups"; test -e "$HOME/online"' } } });
  await b.add('a', { executor: 'hold a' });
  const { tmux, shows, type } = privateTmux({ ...b, dir: join(b.project, '.loopd/run.d') });
  const flags = ['--tmux', '--into', 'night', '--cost-usd', '5'];
  expect(await b.loopd('run', ...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining('worktree.setup') });
  expect(() => tmux('list-sessions')).toThrow();

  writeFiles(b.home, { online: '' });
  expect(await b.loopd('run', ...flags)).toMatchObject({ code: 0, stdout: expect.stringContaining('Started the run') });
  await b.reached('a');
  // The refused try, the good one, and the ticket's worktree.
  expect(b.inHome('setups')).toHaveLength(3);
  expect((await b.loopd('run', '--tmux')).stdout).toContain('The run is already running');
  await shows('daemon', '1 at work · $0.00 of $5.00 · a (executor, step 1)');
  type('use blue');
  await shows('daemon', 'That was not taken');
  type('pause');
  await shows('log', 'user [pause]');
  b.release('a');
  type('resume');
  await shows('log', 'a: landed');
  await shows('daemon', 'loopd exited with code 0');
});
