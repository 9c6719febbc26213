import type { Base } from '../protocol/stored/pairing-ending.ts';
import { type Git, line } from './run.ts';
import { contains, lookUp } from './standing.ts';

/** How a pairing's branch stands to the branch that it is meant for. */

/** The branch that is checked out; null on a detached HEAD. */
export async function currentBranch(git: Git): Promise<string | null> {
  return line(await git(['symbolic-ref', '-q', 'HEAD'], { allow: [1, 128] })).slice('refs/heads/'.length) || null;
}

/** The tips of these branches, each followed by its copies from remotes. With none named, HEAD stands in. */
export async function tipsOf(git: Git, branches: readonly string[]): Promise<{ name: string; commit: string }[]> {
  const names = branches.length ? branches : [(await currentBranch(git)) ?? 'HEAD'];
  const patterns = names.flatMap((name) => [`refs/heads/${name}`, `refs/remotes/*/${name}`]);
  const listed = line(await git(['for-each-ref', '--format=%(objectname) %(refname)', ...patterns])).split('\n');
  return listed.flatMap((row) => {
    const [commit = '', ref = ''] = row.split(' ');
    const name = ref.replace(/^refs\/(?:heads|remotes)\//, '');
    return names.some((each) => name === each || name.endsWith(`/${each}`)) ? [{ name, commit }] : [];
  });
}

/**
 * The commit from which the work in `heads` is the pairing's own: where it was cut, or the latest of the target that it
 * has taken in since. Undefined if that cannot be told, as once the target has all of it.
 */
export async function startOfWork(git: Git, heads: readonly string[], targets: readonly string[], base: Base | null) {
  const [head = ''] = heads;
  const holds = async (commit: string) =>
    (await Promise.all(heads.map((each) => contains(git, each, commit)))).includes(true);
  let start = base && (await holds(base.commit)) ? base.commit : undefined;
  for (const { commit } of await tipsOf(git, targets)) {
    const fork = line(await git(['merge-base', commit, ...heads], { allow: [1, 128] }));
    if (fork === head && fork !== start && heads.length === 1) return undefined;
    if (fork && (!start || (await contains(git, fork, start)))) start = fork;
  }
  return start;
}

const MOST_COMMITS = '500';
/** With its context, since the same line in another place is another change. */
const PATCH =
  '--patch -U3 --full-index --no-prefix --no-renames --no-ext-diff --no-textconv --no-color --no-relative'.split(' ');

/** Whether `target` has the work up to `tip`: merged, rebased or squashed. */
export async function hasWork(git: Git, target: string, tip: string): Promise<boolean> {
  const fork = line(await git(['merge-base', target, tip], { allow: [1, 128] }));
  if (!fork || fork === target) return fork === tip;
  if (fork === tip) return true;
  const patchIds = async (...args: string[]) => {
    const { stdout } = await git([...args, ...PATCH]);
    const ids = line(await git(['patch-id', '--stable'], { input: stdout }));
    return ids ? ids.split('\n').map((row) => row.split(' ')[0]) : [];
  };
  const log = ['log', '--no-merges', '--no-show-signature', '--format=commit %H', '-n', MOST_COMMITS];
  const theirs = await patchIds(...log, `${fork}..${target}`);
  const isIn = (id: string | undefined) => theirs.includes(id);
  // As one patch, or step by step; and not reverted since.
  const forms = [
    ['diff-tree', '-r', fork, tip],
    [...log, `${target}..${tip}`],
  ];
  const found = await Promise.all(forms.map((form) => patchIds(...form)));
  if (!found.some((ids) => ids.length > 0 && ids.every(isIn))) return false;
  const reverts = (await Promise.all(forms.map((form) => patchIds(...form, '-R')))).flat();
  return !reverts.some((id) => isIn(id) && !found.flat().includes(id));
}

/** Where the user has put a pairing's work by hand, if they have. `commit` stands in for a branch that is gone. */
export async function mergedByHand(
  git: Git,
  {
    branch,
    commit,
    base,
    targets,
  }: { branch: string; commit: string | null; base: Base | null; targets: readonly string[] },
  has = hasWork,
): Promise<{ into: string; commit: string; tip: string } | undefined> {
  const own = await lookUp(git, `refs/heads/${branch}`);
  const tip = own || commit;
  if (!tip || tip === base?.commit) return undefined;
  // Whoever has deleted the branch may have merged it anywhere.
  const candidates = [...(await tipsOf(git, targets)), ...(own || targets.length === 0 ? [] : await tipsOf(git, []))];
  for (const { name, commit } of candidates) {
    if (name !== branch && (await has(git, commit, tip))) return { into: name, commit, tip };
  }
  return undefined;
}
