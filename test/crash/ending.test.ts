import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { finished, noise } from '../support/ending.ts';
import { wrapGit } from '../support/git-wrapper.ts';
import { launch } from '../support/pairing.ts';
import { endWithin } from '../support/processes.ts';
import { until, writeFiles } from '../support/scratch.ts';
import { sample } from './support/sample.ts';
import { inLanes } from './support/scenario.ts';

const CRASH_AT = new URL('../support/crash-at.mjs', import.meta.url).href;
const STEP = `echo ours >shared.txt; rm gone.txt; ${noise('big.bin', 200)}`;
const OPTIONS = {
  files: { 'shared.txt': 'base\n', 'gone.txt': 'x\n', 'mine.txt': '' },
  steps: [STEP],
  config: { limits: { file_size: '100KB' } },
};

const filesBelow = (dir) =>
  existsSync(dir) ? readdirSync(dir, { recursive: true }).map((path) => path.split('/').at(-1)) : [];
const ownWork = (p) => writeFiles(p.project, { 'mine.txt': 'uncommitted\n' });

/** What any of the three must leave, besides its own result. */
function common(p) {
  const state = join(p.home, '.local/state/loopd');
  return {
    status: p.git('status', '--porcelain'),
    files: p.onBranch('main'),
    commits: p.git('log', '--first-parent', '--format=%s', 'main'),
    branches: p.refs(),
    worktrees: [p.git('worktree', 'list').split('\n').length, filesBelow(join(state, 'worktrees'))],
    aside: filesBelow(join(state, 'set-aside')).filter((name) => name.endsWith('.bin')),
    damage: p.git('fsck', '--no-dangling'),
  };
}

const restored = (p, { stdout }) =>
  p.sh(p.project, `${/To get the work back: (.*)/.exec(stdout)[1]}; git status --porcelain`);

const CASES = {
  land: {
    args: ['land', '.', 'p'],
    async make() {
      const p = await finished(OPTIONS);
      p.commitToMain({ 'theirs.txt': '' });
      ownWork(p);
      return p;
    },
    result: async (p) => [(await p.overview())[0].state, p.inProject('shared.txt')],
    expected: {
      status: 'M mine.txt',
      commits: 'Do the work\nteammate\nstart',
      aside: ['big.bin'],
      result: ['landed', 'ours\n'],
    },
  },
  'discard of a worktree': {
    args: ['discard', '.', 'p', '--yes'],
    async make() {
      const p = await finished(OPTIONS);
      ownWork({ project: p.workdir() });
      return p;
    },
    result: async (p, run) => [await p.overview(), restored(p, run), p.git('show', 'restored/p:mine.txt')],
    expected: { branches: ['refs/heads/main'], aside: ['big.bin'], result: [[], '', 'uncommitted'] },
  },
  "discard in the user's tree": {
    args: ['discard', '.', 'p', '--yes'],
    make: () => finished({ ...OPTIONS, flags: [], before: ownWork }),
    result: async (p, run) => [await p.overview(), restored(p, run)],
    expected: {
      status: 'M mine.txt',
      aside: ['big.bin'],
      result: [[], ' D gone.txt\n M mine.txt\n M shared.txt\n?? step1.txt\n'],
    },
  },
  gc: {
    args: ['gc', '.'],
    async make() {
      const p = await finished({ steps: ['echo passing >shared.txt', 'echo ours >shared.txt'] });
      await p.loopd('land', '--squash');
      return p;
    },
    result: async (p) => [
      p.refs('refs/loopd'),
      existsSync(join(p.dir, 'turns')),
      p.read('report.md').split('\n')[0],
      p.sh(p.project, 'git cat-file -e $(echo passing | git hash-object --stdin) || echo freed'),
    ],
    expected: { result: [[], false, '# p: landed', 'freed\n'] },
  },
};

test.each(Object.keys(CASES))(
  'a kill at any write of %s loses nothing, and the same command finishes',
  { timeout: 3_600_000 },
  async (name) => {
    const { args, make, result, expected } = CASES[name];
    const run = (p, env = {}) =>
      launch(args, { env: { ...p.env, ...env }, cwd: p.project, nodeArgs: ['--import', CRASH_AT] }).done;
    const outcome = async (p, last) => ({ code: last.code, ...common(p), result: await result(p, last) });
    const clean = await make();
    const count = join(clean.home, 'count');
    const undisturbed = await outcome(clean, await run(clean, { CRASH_COUNT: count }));
    expect(undisturbed).toMatchObject({ code: 0, damage: '', worktrees: [1, []], ...expected });

    await inLanes(sample(`boundaries of ${name}`, Number(readFileSync(count, 'utf8')), 8), async (at) => {
      const p = await make();
      await run(p, { CRASH_AT: `${at}` });
      // Every other time its git dies with it, as in a power cut.
      if (at % 2) await until(() => !endWithin(p.root));
      const again = await run(p);
      expect(await outcome(p, again), `killed at ${at}: ${again.output}`).toEqual(undisturbed);
      rmSync(p.project, { recursive: true });
    });
  },
);

test("git's own death among the checkout's files is undone, and the user's edit since is kept", async () => {
  const p = await finished(OPTIONS);
  ownWork(p);
  wrapGit(p, '--ff-only', 'echo ours >shared.txt; rm gone.txt; : >step1.txt; : >.git/index.lock; kill -9 $PPID $$');
  writeFileSync(join(p.home, 'armed'), '');
  expect((await p.loopd('land')).signal).toBe('SIGKILL');
  rmSync(join(p.home, 'armed'));
  expect((await p.cli('status')).stdout).toMatch(/landing .*another land[\s\S]*loopd land \. p/);

  writeFiles(p.project, { 'shared.txt': 'mine\n' });
  expect(await p.loopd('land')).toMatchObject({ code: 2, stderr: expect.stringMatching(/changes: `shared.txt`\./) });
  expect([p.git('status', '--porcelain'), p.inProject('shared.txt')]).toEqual(['M mine.txt\n M shared.txt', 'mine\n']);
  p.git('checkout', 'shared.txt');
  expect([(await p.loopd('land')).code, p.git('status', '--porcelain'), p.inProject('step1.txt')]).toEqual([
    0,
    'M mine.txt',
    '1\n',
  ]);
});

test('after a kill during the checks, a start puts the worktree back and commits nothing of the trial', async () => {
  const p = await finished({
    check: 'test -f step1.txt; test ! -e "$HOME/armed" || { touch litter "$HOME/checking"; sleep 600; }',
  });
  p.commitToMain({ 'theirs.txt': '' });
  writeFileSync(join(p.home, 'armed'), '');
  const [tip, landing] = [p.git('rev-parse', 'loopd/p'), launch(['land', p.project, 'p'], { env: p.env })];
  await until(() => existsSync(join(p.home, 'checking')));
  landing.child.kill('SIGKILL');
  await landing.done;
  rmSync(join(p.home, 'armed'));
  expect([(await p.run()).code, p.git('rev-parse', 'loopd/p')]).toEqual([0, tip]);
  expect(p.sh(p.workdir(), 'git status --porcelain --branch; ls')).toBe('## loopd/p\nshared.txt\nstep1.txt\n');
});
