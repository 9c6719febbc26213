import { bytes, fairShares, fenceable, linesWithin } from '../../protocol/quote.ts';
import { fenced, oneLine, plural, printable } from '../../protocol/text.ts';
import type { Diff, DiffPart } from '../diff/file.ts';
import { CODE } from '../findings/test-syntax.ts';

const GENERATED =
  /(?:\.lock|-lock\.(?:json|yaml)|\/?go\.sum|\.min\.\w+|\.map|\.snap)$|(?:^|\/)(?:node_modules|vendor|dist|\.venv)\//;
/** Less of a file than this says nothing. */
const SMALLEST_SHARE = 400;
const GENERATED_SHARE = 1500;
const CUT_NOTE = 50;

export function isSource(path: string): boolean {
  return CODE.test(path) && !GENERATED.test(path) && !/(?:^|\/)(?:coverage|htmlcov|build|target)\//.test(path);
}

export function diffSummary(parts: readonly DiffPart[]): string {
  const sum = (key: 'added' | 'removed') => parts.reduce((total, part) => total + part[key], 0);
  return `${plural(parts.length, 'file')} changed, +${sum('added')} -${sum('removed')}`;
}

/** One line a file, the least telling last. */
export function fileList(parts: readonly DiffPart[], budget: number): string {
  const lines = byInterest(parts)
    .slice(0, 500)
    .map(({ status, path, oldPath, added, removed, binary }) => {
      const name = [oldPath, path].flatMap((each) => (each === undefined ? [] : [oneLine(each)])).join(' -> ');
      return fenceable(`${status.padEnd(8)} ${name} (${binary ? 'binary' : `+${added} -${removed}`})`);
    });
  return fenced(linesWithin(lines, budget - 40, parts.length));
}

/** The diff within `budget` bytes, shared so that no large file hides the others. */
export function diffExcerpt(diff: Diff, parts: readonly DiffPart[], budget: number): string {
  const telling = byInterest(parts).filter((part) => part.added + part.removed > 0 || part.status === 'modified');
  if (telling.length === 0) return '';
  const room = budget - 150;
  const fits = telling.reduce((total, part) => total + part.size, 0) <= room;
  const shown = fits ? telling : telling.slice(0, Math.floor(room / SMALLEST_SHARE));
  const sizes = shown.map((part) =>
    !fits && GENERATED.test(part.path) ? Math.min(part.size, GENERATED_SHARE) : part.size,
  );
  const shares = fairShares(sizes, room);
  const pieces = shown.map((part, at) => excerpt(diff, part, shares[at] ?? 0));
  const left = telling.length - shown.length;
  return fenced(pieces.join('') + (left ? `[… ${plural(left, 'more file')} left out …]` : ''), 'diff');
}

function excerpt(diff: Diff, part: DiffPart, share: number): string {
  const text = fenceable(printable(diff.read(part, share).replace(/\r(?!\n)/g, ' ')));
  if (part.size <= share && bytes(text) <= share) return text;
  // Bytes that are no UTF-8 grow when they are decoded.
  const start = Buffer.from(text).toString('utf8', 0, Math.max(0, share - CUT_NOTE));
  const lastBreak = start.lastIndexOf('\n');
  const kept = lastBreak > start.length / 2 ? start.slice(0, lastBreak) : start;
  return `${kept}\n[… ${Math.max(1, part.size - bytes(kept))} bytes left out …]\n`;
}

function byInterest(parts: readonly DiffPart[]): DiffPart[] {
  const rank = (part: DiffPart) => (GENERATED.test(part.path) ? 2 : part.status === 'renamed' && !part.added ? 1 : 0);
  return [0, 1, 2].flatMap((wanted) => parts.filter((part) => rank(part) === wanted));
}
