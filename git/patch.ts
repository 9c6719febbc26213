import { line } from './run.ts';
import type { Shadow } from './shadow.ts';

interface Trees {
  from: string;
  to: string;
  /** From the repository's top to their root, since `git apply` reads paths from there. */
  prefix: string;
}

/** Writes a patch that `git apply` takes to an open file. Without `binary`, such files are only named. */
export async function writePatch({ git }: Shadow, { from, to, prefix }: Trees, output: number, { binary = true } = {}) {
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
