import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { APP, startsOf, WEB } from '../../support/app.ts';
import { brief, createPairing } from '../../support/pairing.ts';
import { git, until, writeFiles } from '../../support/scratch.ts';
import { worktreePairing } from '../../support/worktree.ts';

const IGNORING = { '.gitignore': 'local.json\n.env\ndeps/\n' };
const copiesOf = ({ home }) => readdirSync(join(home, '.local/state/loopd/copies'));

describe('with worktree.setup', () => {
  const worktree = { setup: 'mkdir deps; touch deps/installed', copy: ['.env'] };
  const pairing = (options) => {
    const p = createPairing({ git: true, files: IGNORING, config: { worktree }, ...options });
    writeFiles(p.project, { '.env': 'KEY=1\n' });
    return p;
  };

  test('a branch that needs an ignored file is refused, and completes once it holds that file', async () => {
    const p = pairing({
      brief: brief('check: `cat .env deps/installed *.json`'),
      architect: ({ call, dispatch, complete }) => (call % 2 ? dispatch() : complete()),
      executor: ({ seq, sh }) => `${sh(seq === 1 ? 'touch local.json' : 'mv local.json kept.json')}FILES: *.json`,
    });
    const { code, output } = await p.run('--worktree');
    expect(code, output).toBe(0);
    expect(p.prompts('architect')[2]).toMatch(
      /1 check fails in a clean copy of the branch.*git ignores.*No such file/s,
    );
    expect(git(p.project, 'ls-tree', '--name-only', 'loopd/p')).toBe('.gitignore\nkept.json');
    expect(p.state()).toMatchObject({ clean_copy: true, ignored_files: [] });
    expect(p.state().detail).toContain('all checks pass (1/1); they ran in a clean copy');
    expect(copiesOf(p)).toEqual([]);
  });

  test("the copy gets the project's .env, not the one that a step edited", async () => {
    const p = pairing({
      brief: brief('check: `grep MORE .env`'),
      executor: ({ sh }) => `${sh('echo MORE=1 >>.env')}FILES: .env`,
    });
    expect((await p.run('--worktree')).code).toBe(3);
    expect(p.state()).toMatchObject({
      reason: 'misses',
      detail: expect.stringMatching(/clean copy.*worktree\.copy.*no-new-failures/),
    });
  });

  test('the copy has services of its own, the history, and no way to push', async () => {
    const inGit =
      'test -z "$(git status --porcelain)" && git diff --name-only main | grep word && ! git push origin HEAD:x';
    const p = pairing({
      files: { ...IGNORING, ...APP },
      config: { worktree, services: WEB },
      brief: brief('check: `node get.cjs new`', `final-check: \`${inGit}\``, 'final-check: `node get.cjs "" /save`'),
      executor: ({ sh }) => `${sh('echo new >word.txt')}FILES: word.txt`,
    });
    git(p.root, 'init', '--bare', 'remote.git');
    git(p.project, 'remote', 'add', 'origin', join(p.root, 'remote.git'));
    writeFiles(p.project, { '.git/info/exclude': 'saved.txt\n' });
    const { code, output } = await p.run('--worktree');
    expect(code, output).toBe(0);
    const [first, , last] = startsOf(p);
    expect(last).toMatchObject({ word: 'new', cwd: expect.stringContaining('/copies/') });
    expect(first.cwd).toBe(p.state().worktree.workdir);
    expect(git(join(p.root, 'remote.git'), 'for-each-ref')).toBe('');
  });

  test('a tracked file that the work deleted does not come back with its copied folder', async () => {
    const p = pairing({
      files: { 'config/app.json': '{}', ...IGNORING },
      config: { worktree: { setup: 'true', copy: ['config'] } },
      brief: brief('check: `test ! -e config/app.json && test -f config/local.json`'),
      executor: ({ sh }) => `${sh('rm config/app.json')}FILES: config/app.json`,
    });
    writeFiles(p.project, { 'config/local.json': '{}' });
    expect((await p.run('--worktree')).code).toBe(0);
  });

  test.each(['true', 'echo "set up  " >>a.txt'])(
    "the branch gets a formatter's work, with the setup `%s`",
    async (setup) => {
      const p = pairing({
        config: { worktree: { setup } },
        brief: brief('final-check: `sed -i "s/ *$//" a.txt`', 'final-check: `test -f a.txt && ! grep " $" a.txt`'),
        executor: ({ sh }) => `${sh('echo "v  " >a.txt; echo end >>a.txt')}FILES: a.txt`,
      });
      expect((await p.run('--worktree')).code).toBe(0);
      expect(git(p.project, 'show', 'loopd/p:a.txt')).toBe('v\nend');
      expect(p.log()).toContain('the checks run again');
    },
  );

  test('what the checks make of tracked files in the copy never replaces the work', async () => {
    const p = pairing({
      brief: brief('final-check: `cat local.json >made.txt; test -f local.json || rm kept.txt; true`'),
      executor: ({ sh }) =>
        `${sh('for f in local.json kept.txt made.txt; do echo rows >$f; done')}FILES: made.txt, kept.txt`,
    });
    const { code, output } = await p.run('--worktree');
    expect(code, output).toBe(0);
    expect(git(p.project, 'show', 'loopd/p:made.txt', 'loopd/p:kept.txt')).toBe('rows\nrows');
    expect(p.log()).toContain('the checks change `kept.txt`, `made.txt` in a clean copy, but not in the worktree');
  });

  test("a copied link into the project leads to the branch's file, if the copy has one", async () => {
    const p = pairing({
      files: { 'lib.txt': 'old\n', ...IGNORING },
      config: { worktree: { setup: 'true', copy: ['deps'] } },
      brief: brief('final-check: `grep new deps/lib && grep KEY deps/env`'),
      executor: ({ sh }) => `${sh('echo new >lib.txt')}FILES: lib.txt`,
    });
    mkdirSync(join(p.project, 'deps'));
    symlinkSync(join(p.project, 'lib.txt'), join(p.project, 'deps/lib'));
    symlinkSync(join(p.project, '.env'), join(p.project, 'deps/env'));
    const { code, output } = await p.run('--worktree');
    expect(code, output).toBe(0);
  });

  test('the completion names a claimed ignored file, and a service that cannot start without it', async () => {
    const p = pairing({
      config: { worktree, services: { web: { run: 'cat local.json && sleep 600', ready: 'cat local.json' } } },
      executor: ({ sh }) => `${sh('touch local.json done.txt')}FILES: local.json, done.txt`,
    });
    expect((await p.run('--worktree')).code).toBe(0);
    expect(p.prompts('architect')[1]).toContain('loopd raised no flag');
    expect(p.state().detail).toMatch(/in a clean copy; git ignores `local.json`.*the service web is not up/);
  });

  test('a setup that the work has broken refuses the COMPLETE, with its output', async () => {
    const p = pairing({
      files: { 'install.sh': ':' },
      config: { worktree: { setup: 'sh install.sh' } },
      executor: ({ sh }) => `${sh('touch done.txt; echo "echo out of step; exit 4" >install.sh')}FILES: *`,
    });
    expect((await p.run('--worktree')).code).toBe(3);
    expect(p.prompts('architect')[2]).toMatch(/worktree.setup failed with exit code 4 in a clean copy.*out of step/s);
    expect(p.state().reason).toBe('misses');
    expect(copiesOf(p)).toEqual([]);
  });

  test('an edit of the worktree during the checks is checked too', async () => {
    const wait = 'case $PWD in */copies/*) touch "$HOME/checking"; until [ -e "$HOME/go" ]; do sleep 0.05; done; esac';
    const p = pairing({ brief: brief(`check: \`${wait}; test -s done.txt\``) });
    const run = p.run('--worktree');
    await until(() => existsSync(join(p.home, 'checking')));
    writeFiles(p.state().worktree.workdir, { 'done.txt': '' });
    writeFiles(p.home, { go: '' });
    expect((await run).code).toBe(3);
    expect(p.log()).toContain('the checks run again, as files changed meanwhile: `done.txt`');
  });

  test('a copy that a killed daemon left goes with the stop, and is made anew', async () => {
    const wait =
      'case $PWD in */copies/*) mkdir litter && touch "$HOME/checking" && [ -e "$HOME/go" ] || sleep 600; esac';
    const p = pairing({ brief: brief(`check: \`${wait}\``) });
    const daemon = p.start('--worktree');
    await until(() => existsSync(join(p.home, 'checking')));
    daemon.child.kill('SIGKILL');
    await daemon.done;
    await p.loopd('stop');
    expect(copiesOf(p)).toEqual([]);
    await p.loopd('resume');
    writeFiles(p.home, { go: '' });
    expect((await p.run()).code).toBe(0);
    expect(copiesOf(p)).toEqual([]);
  });

  test('a commit that a step made in a submodule is in the copy', async () => {
    const p = worktreePairing({
      config: { worktree: { setup: 'git -c protocol.file.allow=always submodule update --init' } },
      steps: ['cd lib && touch new && git add new && git commit -qm new && cd .. && git commit -qam lib'],
      check: 'test -f lib/new',
    });
    p.sh(p.root, 'git init -q lib && git -C lib commit -qm first --allow-empty');
    p.sh(p.project, 'git -c protocol.file.allow=always submodule -q add "$PWD/../lib" && git commit -qm lib');
    const { code, output } = await p.run();
    expect(code, output).toBe(0);
    expect(p.state().clean_copy).toBe(true);
  });
});

describe.each([[[]], [['--worktree']]])('without it (%j), an ignored file that the executor claims', (flags) => {
  const pairing = (executor) =>
    createPairing({
      git: true,
      files: IGNORING,
      architect: ({ seq, dispatch, complete }) => (seq < 3 ? dispatch() : complete()),
      executor,
    });

  test('is a flag in every later step, and the completion names it', async () => {
    const p = pairing(({ seq, sh }) =>
      seq === 1
        ? `${sh('touch local.json .env "$HOME/outside"')}FILES: ./local.json, ${process.env.HOME}/outside`
        : `${sh('touch done.txt')}FILES: done.txt`,
    );
    const { code, output } = await p.run(...flags);
    expect(code).toBe(0);
    for (const prompt of p.prompts('architect').slice(1))
      expect(prompt).toMatch(/### Flags\n\n- .*ignored by git.*`local\.json`/);
    expect(p.state().ignored_files).toEqual(['local.json']);
    expect(output).toMatch(/complete.*git ignores `local.json`/);
  });

  test('is no flag once git takes it', async () => {
    const p = pairing(({ seq, sh }) =>
      seq === 1 ? `${sh('touch local.json')}FILES: local.json` : `${sh('touch done.txt; : >.gitignore')}FILES: **`,
    );
    expect((await p.run(...flags)).code).toBe(0);
    expect(p.prompts('architect').map((prompt) => prompt.includes('no commit will hold'))).toEqual([
      false,
      true,
      false,
    ]);
    expect(p.state().ignored_files).toEqual([]);
  });
});
