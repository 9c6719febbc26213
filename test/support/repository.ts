import { createHash } from 'node:crypto';
import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { openCheckpoints } from '../../git/checkpoints.ts';
import { git, scratch, writeFiles } from './scratch.ts';

/** A repository with these files in one commit, or with no commit if there are none. */
export function repository(files = {}, dir = join(scratch(), 'my prøject')) {
  mkdirSync(dir, { recursive: true });
  git(dir, 'init', '-q');
  writeFiles(dir, files);
  if (Object.keys(files).length) commitAll(dir);
  return dir;
}

export function commitAll(dir) {
  git(dir, 'add', '-A');
  git(dir, 'commit', '-qm', 'work');
}

export function checkpointsOf(workdir, options = {}) {
  return openCheckpoints({ workdir, pairing: 'p', privateDir: scratch(), exclude: [], ...options });
}

export function filesIn(dir, tree) {
  return git(dir, 'ls-tree', '-r', '-z', '--full-tree', '--name-only', tree).split('\0').filter(Boolean);
}

/** Every file, link and folder on disk, with its mode and bytes. */
export function snapshot(dir, prefix = '') {
  const names = readdirSync(join(dir, prefix)).filter((name) => name !== '.git' && name !== '.loopd');
  const described = names.map((name) => {
    const [path, full] = [prefix + name, join(dir, prefix, name)];
    const stat = lstatSync(full);
    if (stat.isDirectory()) return { [path]: 'folder', ...snapshot(dir, `${path}/`) };
    if (stat.isSymbolicLink()) return { [path]: `-> ${readlinkSync(full)}` };
    return { [path]: `${stat.mode.toString(8)} ${readFileSync(full, 'latin1')}` };
  });
  return Object.assign({}, ...described);
}

/** What loopd must never touch. */
export function userState(dir) {
  return {
    head: readFileSync(join(dir, '.git/HEAD'), 'utf8'),
    index: createHash('sha256')
      .update(readFileSync(join(dir, '.git/index')))
      .digest('hex'),
    refs: git(dir, 'for-each-ref')
      .split('\n')
      .filter((line) => !line.includes('refs/loopd/')),
    stash: git(dir, 'stash', 'list'),
    config: readFileSync(join(dir, '.git/config'), 'utf8'),
  };
}

/** Staged, unstaged and untracked work, a stash, a submodule, and hooks and drivers that leave a file if they run. */
export function dirtyRepository() {
  const dir = repository({ 'a.txt': 'a\n', 'b.txt': 'b\n', '.gitattributes': '*.txt filter=spy diff=spy\n' });
  git(dir, '-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', repository({ 'lib.c': 'int x;\n' }), 'sub');
  commitAll(dir);
  writeFiles(dir, { 'a.txt': 'stashed\n' });
  git(dir, 'stash', '-q');
  writeFiles(dir, { 'a.txt': 'staged\n' });
  git(dir, 'add', 'a.txt');
  writeFiles(dir, { 'b.txt': 'unstaged\n', 'untracked.txt': 'mine\n' });
  const ran = join(scratch(), 'ran');
  const spy = join(dir, '.git/hooks/spy');
  for (const hook of ['spy', 'reference-transaction', 'post-index-change', 'pre-commit', 'post-checkout']) {
    writeFiles(dir, { [`.git/hooks/${hook}`]: `#!/bin/sh\necho ${hook} >> '${ran}'\n` });
    chmodSync(join(dir, '.git/hooks', hook), 0o755);
  }
  for (const key of ['filter.spy.clean', 'diff.spy.textconv', 'diff.external', 'core.fsmonitor']) {
    git(dir, 'config', key, `'${spy}'`);
  }
  return { dir, ran };
}
