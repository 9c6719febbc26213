import type { FileChange } from '../../git/checkpoints.ts';

/** A change with its part of the unified diff, which is cut or empty when it is very long. */
export interface PatchedChange extends FileChange {
  patch: string;
}

export function pathsOf(change: FileChange): string[] {
  return change.oldPath === undefined ? [change.path] : [change.path, change.oldPath];
}

/** The lines of a patch's hunks, each with its mark: `+`, `-` or a space. */
export function hunkLines(patch: string): string[] {
  const start = patch.indexOf('\n@@ ');
  return start < 0 ? [] : patch.slice(start + 1).split('\n');
}

export function markedLines(patch: string, mark: '+' | '-'): string[] {
  return hunkLines(patch)
    .filter((line) => line[0] === mark)
    .map((line) => line.slice(1, 500));
}
