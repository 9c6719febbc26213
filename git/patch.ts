import { asRecords, type Entry, fromRaw, line, records, treeChanges } from './run.ts';
import type { Shadow } from './shadow.ts';
import { treeOf } from './user-edits.ts';

interface Trees {
  from: string;
  to: string;
  /** From the repository's top to their root, since `git apply` reads paths from there. */
  prefix: string;
  /** They are checkpoints, which hold the bytes on disk and not what LFS or the rules for line ends make of them. */
  areRaw?: boolean;
}

/** Writes a patch that `git apply` takes to an open file. Without `binary`, such files are only named. */
export async function writePatch(shadow: Shadow, trees: Trees, output: number, { binary = true } = {}) {
  const { git } = shadow;
  const { prefix } = trees;
  const [from, to] = trees.areRaw && binary ? await filtered(shadow, trees) : [trees.from, trees.to];
  // The prefixes do not reach a patch's "rename" lines, so a subfolder is wrapped in trees of its own.
  const wrap = async (tree: string) => {
    let id = tree;
    for (const name of prefix.split('/').filter(Boolean).reverse()) {
      id = line(await git(['mktree', '-z'], { input: `040000 tree ${id}\t${name}\0` }));
    }
    return id;
  };
  const flags = [
    '-r',
    '--patch',
    '--find-renames',
    '-l1500',
    '--no-ext-diff',
    '--no-textconv',
    ...(binary ? ['--binary'] : []),
  ];
  await git(['diff-tree', ...flags, await wrap(from), await wrap(to)], { output });
}

/** The two trees with their changed files as a commit would have them, which is what `git apply` compares with. */
async function filtered({ git, repository }: Shadow, { from, to }: Trees): Promise<[string, string]> {
  const changes = await treeChanges(git, from, to);
  const input = asRecords(changes.map(({ path }) => path));
  const attributes = records(await repository.git(['check-attr', '-z', '--stdin', 'filter'], { input }));
  const withReturns = new Set<string>();
  for (const tree of [from, to]) {
    const found = await git(['grep', '-lzIF', '-e', '\r', tree], { allow: [1] });
    for (const name of records(found)) withReturns.add(name.slice(tree.length + 1));
  }
  const withFilter = changes.filter(
    ({ path }, index) => withReturns.has(path) || !/^un(?:specified|set)$/.test(attributes[3 * index + 2] ?? 'unset'),
  );
  const clean = async (tree: string, side: 'before' | 'after') => {
    const cleaned: Entry[] = [];
    for (const entry of withFilter.flatMap((change) => change[side] ?? [])) {
      const { stdout } = await git(['cat-file', 'blob', entry.id]);
      const stored = await repository.git(
        ['-c', 'core.safecrlf=false', 'hash-object', '-w', '--stdin', `--path=${fromRaw(entry.path)}`],
        {
          input: stdout,
        },
      );
      cleaned.push({ ...entry, id: line(stored) });
    }
    return cleaned.length ? treeOf(git, cleaned, tree) : tree;
  };
  return [await clean(from, 'before'), await clean(to, 'after')];
}
