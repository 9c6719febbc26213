import type { Checkpoints } from '../../git/checkpoints.ts';
import { quoted } from '../../protocol/quote.ts';
import { withDiff } from '../diff/file.ts';
import { diffExcerpt, diffSummary, fileList } from './diff-text.ts';

const BYTES = { files: 8000, diff: 40_000 };

/** All that a pairing has changed, for the reviewer. The whole diff is written to `path`. */
export async function wholeChange(checkpoints: Checkpoints, trees: [string, string], path: string): Promise<string> {
  if (trees[0] === trees[1]) return 'No file differs from before the work began.';
  return withDiff(checkpoints, trees, path, async (diff) => {
    const opening = `${diffSummary(diff.parts)}. The whole diff is in ${quoted(path, 1000)}.`;
    return [opening, fileList(diff.parts, BYTES.files), diffExcerpt(diff, diff.parts, BYTES.diff)].join('\n\n');
  });
}
