import { closeSync, openSync } from 'node:fs';
import { parsePatch } from 'diff';
import { type DiffPart, locateParts, readPart } from '../audit/diff/file.ts';

/** A file of a patch on disk, with true counts however long the patch is. */
export interface PatchFile extends Pick<DiffPart, 'start' | 'size' | 'added' | 'removed' | 'binary'> {
  name: string;
  /** As in "new", or "from old.js". */
  remark: string;
}

const LONGEST_HEADER = 16 * 1024;

export async function listPatch(path: string): Promise<PatchFile[]> {
  const fd = openSync(path, 'r');
  try {
    return (await locateParts(fd)).map(({ start, size, added, removed, binary }) => {
      const [header = ''] = readPart(fd, { start, size }, LONGEST_HEADER).split(
        /^(?:@@ |GIT binary patch|Binary files )/m,
      );
      return { start, size, added, removed, binary, ...describe(header) };
    });
  } finally {
    closeSync(fd);
  }
}

function describe(header: string): Pick<PatchFile, 'name' | 'remark'> {
  const [{ oldFileName = '', newFileName = '', isCreate, isDelete, isRename, oldMode, newMode } = {}] =
    parsePatch(header);
  const [from, to] = [oldFileName, newFileName].map((name) => name.replace(/^[ab]\//, ''));
  const remarks = [
    isCreate && 'new',
    isDelete && 'deleted',
    isRename && `from ${from}`,
    oldMode && newMode && `new mode ${newMode}`,
  ];
  return { name: (isDelete ? from : to) ?? '', remark: remarks.filter(Boolean).join(', ') };
}
