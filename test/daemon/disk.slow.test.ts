import { execFile, execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { CLI } from '../support/pairing.ts';
import { runningUnder, toolPath } from '../support/processes.ts';
import { until } from '../support/scratch.ts';
import { shellPairing } from '../support/shell-pairing.ts';

const canMount = spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', '/tmp']).status === 0;
const SCRIPT = 'setsid sleep 600 & hold turn';

/** Runs `loopd start --no-wait` behind a command such as `nsenter`. */
function startBehind([program, ...args], p) {
  const command = [...args, process.execPath, CLI, 'start', p.project, 'p', '--no-wait'];
  return new Promise((resolve) => {
    const child = execFile(toolPath(program), command, { env: p.env }, (error, _, stderr) =>
      resolve({ code: error?.code ?? 0, stderr }),
    );
    onTestFinished(() => void child.kill('SIGKILL'));
  });
}

/** Moves a folder onto a small file system, in a mount namespace of the test's own. */
async function smallDisk(folder) {
  const script = 'mount -t tmpfs -o size=2m none "$0" && cp -a . "$0" && echo ready && read -r _';
  const holder = spawn('unshare', ['-rm', 'sh', '-c', script, folder], { cwd: folder });
  onTestFinished(() => void holder.kill());
  await once(holder.stdout, 'data');
  const enter = ['nsenter', '-t', String(holder.pid), '-U', '-m', '--preserve-credentials'];
  const sh = (command) => execFileSync('nsenter', [...enter.slice(1), 'sh', '-c', command, folder]);
  return { enter, sh, outside: (path) => `/proc/${holder.pid}/root${path}` };
}

/** The fault strikes before the first start and again in mid-turn. */
async function expectCleanStops(p, { enter, outside = (path) => path, harm, mend, cause }) {
  const expectStop = async (run) => {
    const { code, stderr } = await run;
    expect(stderr).toMatch(
      new RegExp(`^loopd: Cannot use ${p.root}/\\S+: ${cause}\\. .*run the same command again.*\\n$`),
    );
    expect(code).toBe(1);
    expect(runningUnder(p.home)).toEqual([]);
    mend();
  };
  harm();
  await expectStop(startBehind(enter, p));

  const run = startBehind(enter, p);
  await until(() => existsSync(outside(join(p.home, 'reached-turn'))));
  harm();
  execFileSync('touch', [outside(join(p.home, 'released-turn'))]);
  await expectStop(run);

  expect(await startBehind(enter, p)).toEqual({ code: 0, stderr: '' });
  const read = (name) => readFileSync(outside(join(p.dir, name)), 'utf8');
  expect(read('to-architect-1.md')).toBe('[seq:1]\nDid step 1.\n');
  expect(read('log.md').match(/\w+ \[(seq:\d|miss|warning|complete)\]/g)).toEqual([
    'architect [seq:1]',
    'executor [seq:1]',
    'loopd [complete]',
  ]);
}

describe.skipIf(!canMount)('on a real file system', () => {
  test('a full disk stops the daemon cleanly, and the run resumes whole', async () => {
    const p = shellPairing({ script: SCRIPT, git: true });
    const disk = await smallDisk(p.root);
    const harm = () => disk.sh('! cat /dev/zero >"$0/filler" 2>/dev/null');
    await expectCleanStops(p, { ...disk, harm, mend: () => disk.sh('rm "$0/filler"'), cause: 'the disk is full' });
  });

  test('so does a notebook that is mounted read-only', async () => {
    const p = shellPairing({ script: SCRIPT });
    const disk = await smallDisk(p.dir);
    const harm = () => disk.sh('mount --bind -o ro "$0" "$0"');
    const cause = 'the file system is read-only';
    await expectCleanStops(p, { ...disk, harm, mend: () => disk.sh('umount "$0"'), cause });
  });
});

test('so does a notebook without write permission, and the notifier hears of it', async () => {
  const p = shellPairing({ script: SCRIPT, config: { notify: ['sh', '-c', 'cat >>"$HOME/notified"'] } });
  const chmod = (mode) => () => execFileSync('chmod', ['-R', mode, p.dir]);
  // Root may write anywhere, unless it gives up that capability.
  const enter = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override', '--inh-caps=-all'] : ['env'];
  await expectCleanStops(p, { enter, harm: chmod('a-w'), mend: chmod('u+w'), cause: 'permission is denied' });
  expect(p.inHome('notified').trim().split('\n').map(JSON.parse)).toMatchObject([
    { event: 'failed', message: expect.stringContaining('permission is denied') },
    { event: 'complete' },
  ]);
});
