import { bytes, fenceable, linesWithin } from '../../protocol/quote.ts';
import { fenced, oneLine, plural, printable } from '../../protocol/text.ts';
import type { Diff, DiffPart } from '../diff/file.ts';
import { CODE } from '../findings/test-syntax.ts';

const GENERATED =
  /(?:\.lock|-lock\.(?:json|yaml)|\/?go\.sum|\.min\.\w+|\.map|\.snap)$|(?:^|\/)(?:node_modules|vendor|dist|\.venv)\//;
/** A new file can be opened, so new files are shown only while they are few: all of them, or else the very smallest. */
const NEW_FILES_BYTES = { all: 6000, some: 1000 };
const LARGEST_GENERATED = 1500;

export function isSource(path: string): boolean {
  return CODE.test(path) && !GENERATED.test(path) && !/(?:^|\/)(?:coverage|htmlcov|build|target)\//.test(path);
}

export function diffSummary(parts: readonly DiffPart[]): string {
  const sum = (key: 'added' | 'removed') => parts.reduce((total, part) => total + part[key], 0);
  return `${plural(parts.length, 'file')} changed, +${sum('added')} -${sum('removed')}`;
}

/** One line a file, the least telling last. `remark` may add to a file's line. */
export function fileList(parts: readonly DiffPart[], budget: number, remark = (_: DiffPart) => ''): string {
  const lines = byInterest(parts)
    .slice(0, 500)
    .map((part) => {
      const { status, path, oldPath, added, removed, binary } = part;
      const name = [oldPath, path].flatMap((each) => (each === undefined ? [] : [oneLine(each)])).join(' -> ');
      return fenceable(`${status.padEnd(8)} ${name} (${binary ? 'binary' : `+${added} -${removed}`})${remark(part)}`);
    });
  return fenced(linesWithin(lines, budget - 40, parts.length));
}

/** There is more to its diff than its line in the list says. */
export function hasHunks(part: DiffPart): boolean {
  return !part.binary && (part.added + part.removed > 0 || part.status === 'modified');
}

/**
 * The diffs that fit whole into `budget` bytes, small ones first. Edits come before all else, since opening a file
 * does not show what changed in it.
 */
export function wholeDiffs(diff: Diff, parts: readonly DiffPart[], budget: number): Map<DiffPart, string> {
  const ascending = parts.filter(hasHunks).sort((a, b) => a.size - b.size);
  const written = ascending.filter(({ path }) => !GENERATED.test(path));
  const chosen = new Map<DiffPart, string>();
  let room = budget;
  const take = (candidates: readonly DiffPart[], most = room) => {
    const floor = Math.max(0, room - most);
    for (const part of candidates) {
      if (room - part.size < floor) return;
      // Bytes that are no UTF-8 grow when they are decoded.
      const text = fenceable(printable(diff.read(part, part.size).replace(/\r(?!\n)/g, ' ')));
      if (room - bytes(text) < floor) return;
      chosen.set(part, text);
      room -= bytes(text);
    }
  };
  take(written.filter(({ status }) => status !== 'added' && status !== 'deleted'));
  const added = written.filter(({ status }) => status === 'added');
  const allFit = added.reduce((total, { size }) => total + size, 0) <= NEW_FILES_BYTES.all;
  take(written.filter(({ status }) => status === 'deleted'));
  take(added, allFit ? room : NEW_FILES_BYTES.some);
  take(
    ascending.filter(({ path }) => GENERATED.test(path)),
    LARGEST_GENERATED,
  );
  return chosen;
}

function byInterest(parts: readonly DiffPart[]): DiffPart[] {
  const rank = ({ path, status, added }: DiffPart) =>
    GENERATED.test(path) ? 3 : status === 'renamed' && !added ? 2 : status === 'added' ? 1 : 0;
  return [0, 1, 2, 3].flatMap((wanted) => parts.filter((part) => rank(part) === wanted));
}
