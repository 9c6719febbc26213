import { chmodSync, type Stats } from 'node:fs';
import { join, relative } from 'node:path';
import { fingerprint } from '../notebooks/files.ts';
import { realPath } from '../notebooks/paths.ts';
import { oneLine } from '../protocol/text.ts';
import { inspect } from './inspect.ts';
import type { LargeFiles } from './large-files.ts';
import { asRecords, entries, GITLINK, indexInfo, line, onDisk, type RawPath, records, toRaw } from './run.ts';
import { copyIgnoreRules, type Shadow } from './shadow.ts';

/** What `git add` may complain of without spoiling the checkpoint: a file that nobody could read or store. */
const TOLERATED =
  /^\w+: open\(".*"\): Permission denied|does not have a commit checked out|unable to (index file|add) '|[Ii]nvalid path|can only add regular files|unsupported file type/;

/**
 * Returns a function that brings the shadow's index up to date, and says whether that changed it. The index then holds
 * every file that the user tracks or does not ignore, other than the `large` ones.
 */
export function stager(shadow: Shadow, exclude: readonly string[], large: LargeFiles): () => Promise<boolean> {
  const { repository } = shadow;
  const scope = pathspecs(shadow, exclude);
  let lastRules: string | undefined;
  // Tracked but ignored files. `git add` would not notice one that comes back after it was deleted.
  let forced = new Set<RawPath>();
  let missing: RawPath[] = [];
  return async () => {
    const rules = [join(repository.gitDir, 'index'), ...shadow.ignoreFiles].map(fingerprint).join();
    const rulesChanged = rules !== lastRules;
    if (rulesChanged) copyIgnoreRules(shadow);
    if (rulesChanged) await large.relist(scope);
    const { touched, complained, dropped } = await addAll(shadow, scope, large);
    const stats = touched.map((path) => inspect(onDisk(repository.top, path)));
    const isPrivate = (stat?: Stats) => stat?.isFile() && (stat.mode & 0o044) === 0;
    await keepPrivate(shadow, new Set(touched.filter((_, index) => isPrivate(stats[index]))));
    const metRepository = complained || stats.some((stat) => stat?.isDirectory());
    const opened = (metRepository || lastRules === undefined) && (await openNestedRepositories(shadow, scope, large));
    const recheck =
      rulesChanged ||
      opened ||
      touched.some((path) => path.endsWith('.gitignore') || forced.has(path)) ||
      missing.some((path) => isFile(shadow, path));
    if (!recheck) return touched.length > 0 || dropped;
    const settled = await settleIgnored(shadow, scope);
    forced = new Set(settled.forced);
    missing = settled.forced.filter((path) => !isFile(shadow, path));
    lastRules = rules;
    return touched.length > 0 || dropped || opened || settled.changed;
  };
}

function pathspecs({ repository: { top, workdir, prefix } }: Shadow, exclude: readonly string[]): string[] {
  const inside = [join(workdir, '.loopd'), ...exclude.map(realPath)].filter((path) => path.startsWith(`${workdir}/`));
  const excluded = inside.map((path) => excluding(relative(top, path))).flatMap((spec) => [spec, `${spec}/**`]);
  return ['--', prefix ? `:(glob)${prefix.replace(/[\\*?[]/g, '\\$&')}**` : '.', ...excluded];
}

/** `git add` fails when a pathspec plainly names an ignored path, even to exclude it. An escaped one does not count. */
function excluding(path: string): string {
  return `:(exclude,glob)${path.replace(/^.|[\\*?[]/gsu, '\\$&')}`;
}

/**
 * A new file must be measured before git stores it. So that this costs little, the search for new files runs beside the
 * update of the known ones, and they are added only if there are any.
 */
async function addAll(shadow: Shadow, scope: string[], large: LargeFiles) {
  const dropped = await large.look();
  const both = [
    shadow.git(['ls-files', '-z', '--others', '--exclude-standard', ...scope]).then(records),
    add(shadow, '--update', []),
  ] as const;
  // Neither may still run when the other's failure is acted on.
  await Promise.allSettled(both);
  const [others, known] = await Promise.all(both);
  if (others.every((path) => large.found.has(path))) return { ...known, dropped };
  await large.look(others);
  const fresh = await addNew(shadow, scope, large);
  return { touched: [...known.touched, ...fresh.touched], complained: known.complained || fresh.complained, dropped };
}

function addNew(shadow: Shadow, [, ...scope]: string[], large: LargeFiles) {
  return add(shadow, '--all', [...scope.map(toRaw), ...[...large.found.keys()].map(excluding)]);
}

async function add(
  { git }: Shadow,
  which: string,
  specs: RawPath[],
): Promise<{ touched: RawPath[]; complained: boolean }> {
  const args = ['add', which, '--verbose', '--ignore-errors', '--pathspec-from-file=-', '--pathspec-file-nul'];
  const { code, stdout, stderr } = await git(args, { input: asRecords(specs), allow: [1, 128] });
  const faults = stderr.split('\n').filter((text) => /^(error|fatal):/.test(text) && !TOLERATED.test(text));
  if (faults.some((text) => !/^\w+: pathspec .* did not match/.test(text)) || (code === 128 && faults.length === 0)) {
    throw new Error(`git add failed: ${oneLine(faults.join(' ') || stderr, 400)}`);
  }
  const touched = [...stdout.toString('latin1').matchAll(/^(?:add|remove) '(.*?)(?:'$|$(?!.))/gms)].map(
    (match) => match[1] ?? '',
  );
  return { touched, complained: code !== 0 };
}

/** Git stores every object readable to all, also that of a private file which the user never meant it to have. */
async function keepPrivate({ git, repository }: Shadow, paths: Set<RawPath>): Promise<void> {
  if (paths.size === 0) return;
  const list = ['ls-files', '-z', '--stage'];
  const [ours, theirs] = await Promise.all([git(list), repository.git(list, { cwd: repository.top })]);
  const tracked = new Set(entries(theirs).map(({ id }) => id));
  for (const { id } of entries(ours).filter((entry) => paths.has(entry.path) && !tracked.has(entry.id))) {
    try {
      chmodSync(join(repository.commonDir, 'objects', id.slice(0, 2), id.slice(2)), 0o400);
    } catch {
      // It was in a pack already, or is another user's.
    }
  }
}

/**
 * Git records a submodule or nested repository as a commit id, which hides the work inside it. It walks into any folder
 * that has an entry in the index though, so a placeholder makes the files ordinary; the same `add` drops it again.
 */
async function openNestedRepositories(shadow: Shadow, scope: string[], large: LargeFiles): Promise<boolean> {
  const { git } = shadow;
  const opened = new Set<RawPath>();
  for (;;) {
    const [staged, others] = await Promise.all([
      git(['ls-files', '-z', '--stage']),
      git(['ls-files', '-z', '--others', '--exclude-standard', ...scope]),
    ]);
    const links = entries(staged).filter((entry) => entry.mode === GITLINK);
    const folders = [...links.map((link) => `${link.path}/`), ...records(others).filter((path) => path.endsWith('/'))];
    if (folders.every((folder) => opened.has(folder))) return opened.size > 0;
    for (const folder of folders) opened.add(folder);
    const id = line(await git(['hash-object', '-w', '--stdin'], { input: '' }));
    const placeholders = [...opened].map((folder) => ({ mode: '100644', id, path: `${folder}.loopd-placeholder` }));
    const dropped = links.map((link) => ({ ...link, mode: '0' }));
    await git(['update-index', '-z', '--index-info'], { input: indexInfo([...dropped, ...placeholders]) });
    const inside = await git(['ls-files', '-z', '--others', '--exclude-standard', ...scope]);
    await large.look(records(inside));
    await addNew(shadow, scope, large);
  }
}

/** Of the files that match an ignore rule, keeps exactly those that the user tracks. */
async function settleIgnored(shadow: Shadow, scope: string[]): Promise<{ changed: boolean; forced: RawPath[] }> {
  const { git, repository } = shadow;
  const ignored = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard', ...scope];
  const [ours, theirs] = await Promise.all([git(ignored), repository.git(ignored, { cwd: repository.top })]);
  const held = new Set(records(ours));
  const forced = new Set(records(theirs));
  const drop = [...held].filter((path) => !forced.has(path));
  const add = [...forced].filter((path) => !held.has(path) && isFile(shadow, path));
  if (drop.length) await git(['update-index', '-z', '--force-remove', '--stdin'], { input: asRecords(drop) });
  if (add.length) await git(['update-index', '-z', '--add', '--replace', '--stdin'], { input: asRecords(add) });
  return { changed: drop.length + add.length > 0, forced: [...forced] };
}

function isFile({ repository }: Shadow, path: RawPath): boolean {
  return inspect(onDisk(repository.top, path))?.isDirectory() === false;
}
