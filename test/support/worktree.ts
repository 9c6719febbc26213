import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brief, createPairing, launch } from './pairing.ts';
import { git, writeFiles } from './scratch.ts';
import { shell } from './shell-pairing.ts';

const IDENTITY = '[user]\nname = Executor\nemail = executor@example.invalid\n';

/**
 * A pairing in a worktree, which goes on wherever its project is moved to. Step N runs `steps[N - 1]` and writes
 * stepN.txt; the architect accepts everything, and says COMPLETE after the last.
 */
export function worktreePairing({ steps = [':'], check = 'test -f step1.txt', config = {}, ...options } = {}) {
  const p = createPairing({
    git: true,
    files: { 'shared.txt': 'base\n' },
    brief: brief(`It is done. check: \`${check}\``),
    config: { limits: { misses: 2 }, ...config },
    architect: shell(`cat >>"$HOME/prompts"; echo architect >>"$HOME/woken"
      printf '[seq:%s]\\nACK on prior phase: verified.\\n' $LOOPD_SEQ
      [ -e "$HOME/step-$LOOPD_SEQ.sh" ] && printf 'DECISION 1: step %s\\nSTOP-REVIEW: report\\n' $LOOPD_SEQ || echo 'STATUS: COMPLETE'`),
    executor: shell(`echo executor >>"$HOME/woken"; echo $LOOPD_SEQ >step$LOOPD_SEQ.txt
      (. "$HOME/step-$LOOPD_SEQ.sh") >&2; echo "Did it. FILES: **"`),
    ...options,
  });
  writeFiles(p.home, { '.gitconfig': IDENTITY, woken: '', prompts: '' });
  writeFiles(p.home, Object.fromEntries(steps.map((script, index) => [`step-${index + 1}.sh`, script])));
  const notebook = (name) => join(world.project, '.loopd/p', name);
  const world = {
    ...p,
    inHome: (name) => (existsSync(join(p.home, name)) ? readFileSync(join(p.home, name), 'utf8') : ''),
    state: () => JSON.parse(readFileSync(notebook('state.json'), 'utf8')),
    log: () => readFileSync(notebook('log.md'), 'utf8'),
    workdir: () => world.state().worktree.workdir,
    loopd: (verb, ...rest) => launch([verb, world.project, 'p', ...rest], { env: p.env }).done,
    run: (...flags) => world.loopd('start', '--no-wait', '--worktree', ...flags),
    /** Approves what is held, and runs on. */
    resume() {
      writeFiles(notebook(''), { 'control.txt': 'RUN\n' });
      return world.run();
    },
    sh: (cwd, script) => execFileSync('sh', ['-ec', script], { cwd, env: p.env, encoding: 'utf8', stdio: 'pipe' }),
    git: (...args) => git(world.project, ...args),
    onBranch: (ref = 'loopd/p') => world.git('ls-tree', '-r', '--full-tree', '--name-only', ref).split('\n'),
    /** A teammate's commit on main. */
    commitToMain(files) {
      writeFiles(world.project, files);
      world.git('add', ...Object.keys(files));
      world.git('commit', '-qm', 'teammate');
    },
    /** A filter that git must run on every text file, and cannot. */
    breakFilter() {
      writeFiles(world.project, { '.git/info/attributes': '*.txt filter=lfs\n' });
      world.git('config', 'filter.lfs.clean', 'git-lfs-is-missing clean');
      world.git('config', 'filter.lfs.smudge', 'cat');
      world.git('config', 'filter.lfs.required', 'true');
    },
    mendFilter: () => world.git('config', 'filter.lfs.clean', 'cat'),
    /** Commits a file on the pairing's branch without touching its worktree. */
    commitFromOutside(name) {
      const script = `export GIT_INDEX_FILE="$HOME/index"; git read-tree loopd/p
        git update-index --add --cacheinfo "100644,$(echo ${name} | git hash-object -w --stdin),${name}"
        git update-ref refs/heads/loopd/p "$(git commit-tree -p loopd/p -m outside "$(git write-tree)")"`;
      world.sh(world.project, script);
    },
    /** `command` makes the folder $NEW from $OLD, and the pairing goes on there. Returns the old place. */
    relocate(command, name = 'elsewhere') {
      const [old, fresh] = [world.project, join(p.root, name)];
      world.sh(p.root, `OLD='${old}' NEW='${fresh}'; ${command}`);
      world.project = fresh;
      return old;
    },
  };
  return world;
}

export const MOVE = 'mv "$OLD" "$NEW"';
export const COPY = 'cp -a "$OLD" "$NEW"';
export const CLONE = 'git clone -q "$OLD" "$NEW"; cp -a "$OLD/.loopd" "$NEW/"';
