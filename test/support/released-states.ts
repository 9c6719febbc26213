import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { encodeLine } from '../../notebooks/journal-format.ts';
import { launch } from './pairing.ts';
import { cleanEnv, scratch, writeFiles } from './scratch.ts';

const FIXTURES = fileURLToPath(new URL('../fixtures/format-1-states', import.meta.url));
const WRITTEN_IN = '/tmp/loopd-fixture';

export const STORED_STATES = readdirSync(FIXTURES).filter((name) => statSync(join(FIXTURES, name)).isDirectory());

const textOf = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');
const entriesOf = (journal) =>
  journal
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** Every file below `dir`, by its relative path. Links are left out. */
export function filesIn(dir, encoding: BufferEncoding = 'utf8') {
  const paths = readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [relative(dir, path), readFileSync(path, encoding)]));
}

/** A project and a home as the release left them in `state`, and what the release reported of them. */
export function restore(state) {
  const root = scratch();
  const [project, home] = [join(root, 'project'), join(root, 'user')];
  const env = cleanEnv(home);
  const released = layOut(state, root, env);
  const start = (...args) => launch(args, { env, cwd: project });
  return {
    root,
    project,
    released,
    start,
    loopd: (...args) => start(...args).done,
    json: async (...args) => JSON.parse((await start(...args, '--json').done).stdout),
    read: (path) => textOf(join(project, path)),
    write: (files) => writeFiles(project, files),
    /** The turns since the restore, such as `executor-2`; one that resumed a conversation has its id after a colon. */
    calls: () => textOf(join(home, 'calls')).split('\n').slice(0, -1),
    prompts: () => textOf(join(home, 'prompts')),
  };
}

function layOut(state, root, env) {
  const move = (text) => text.replaceAll(WRITTEN_IN, root);
  const { 'rest.json': rest, ...own } = filesIn(join(FIXTURES, state));
  const { files, mtimes, stamps, mirrored, ...released } = JSON.parse(move(rest));
  const journals = [];
  for (const [name, text] of Object.entries(own)) {
    const path = join('project/.loopd', /^(inbox|\.)$/.test(dirname(name)) ? 'p' : 'jobs.d', name);
    if (basename(name) === 'journal.jsonl') journals.push([dirname(path), text]);
    else files[path] = move(text);
  }
  writeFiles(root, files);
  for (const [path, ms] of Object.entries<number>(mtimes)) utimesSync(join(root, path), ms / 1000, ms / 1000);

  for (const [dir, stored] of journals) {
    // A journal knows a save of control.txt by its time and inode. The copy must be that save, and not a new word.
    const control = join(dir, 'control.txt');
    const now = statSync(join(root, control), { throwIfNoEntry: false });
    const restamp = (line) => (now ? line.replaceAll(stamps[control], `${now.mtimeMs}:${now.ino}:`) : line);
    const journal = stored.replace(/.*\n/g, (line) => {
      const moved = restamp(move(line));
      if (moved === line) return line;
      const { n, crc: _, ...content } = JSON.parse(moved);
      return encodeLine(n, content).toString();
    });
    const log = entriesOf(journal).flatMap(({ log = [] }) => log.map((line) => `${line}\n`));
    writeFiles(join(root, dir), { 'journal.jsonl': journal, 'log.md': log.join('') });
    if (mirrored.includes(dir)) writeFiles(mirrorFolder(join(root, dir), env.HOME), { 'journal.jsonl': journal });
  }

  cpSync(join(FIXTURES, 'agent.sh'), join(env.HOME, 'bin/agent.sh'));
  const git = (cwd, args, input?) => execFileSync('git', args, { cwd, env, input });
  git(join(root, 'project'), ['init', '-q', '--template=']);
  git(join(root, 'project'), ['unpack-objects', '-q'], readFileSync(join(FIXTURES, 'objects.pack')));
  for (const tree of [join(root, 'project'), released.status?.worktree?.path]) if (tree) git(tree, ['reset', '-q']);
  return released;
}

/** Where the release keeps it. This does not ask the source, which must go on looking there. */
function mirrorFolder(dir, home) {
  const hash = createHash('sha256').update(dir).digest('hex').slice(0, 16);
  return join(home, '.local/state/loopd/notebooks', `${basename(dir)}-${hash}`);
}
