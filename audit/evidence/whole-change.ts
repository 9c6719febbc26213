import type { Checkpoints } from '../../git/checkpoints.ts';
import { fenceable, quoted } from '../../protocol/quote.ts';
import { fenced, printable } from '../../protocol/text.ts';
import { withDiff } from '../diff/file.ts';
import { diffSummary, fileList, wholeDiffs } from './diff-text.ts';

const BYTES = { files: 8000, diff: 40_000 };

/** All that a pairing has changed, for the reviewer. The whole diff is written to `path`. */
export async function wholeChange(checkpoints: Checkpoints, trees: [string, string], path: string): Promise<string> {
  if (trees[0] === trees[1]) return 'No file differs from before the work began.';
  return withDiff(checkpoints, trees, path, async (diff) => {
    const { parts } = diff;
    const summary = diffSummary(parts);
    if (parts.reduce((total, { size }) => total + size, 0) <= BYTES.diff) {
      const text = parts.map((part) => diff.read(part, part.size)).join('');
      return `${summary}.\n\n${fenced(fenceable(printable(text)), 'diff')}`;
    }
    const shown = [...wholeDiffs(diff, parts, BYTES.diff).values()].join('');
    const opening = `${summary}. The whole diff is in ${quoted(path, 1000)}.`;
    return [opening, fileList(parts, BYTES.files), shown && `A part of it:\n\n${fenced(shown, 'diff')}`]
      .join('\n\n')
      .trimEnd();
  });
}
