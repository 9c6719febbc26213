import { join } from 'node:path';
import { writeWholeDiff } from '../../client/change.ts';
import { listPatch, type PatchFile } from '../../client/patch-files.ts';
import { withScratch } from '../../git/shadow.ts';
import { locateExisting } from '../../notebooks/paths.ts';
import { oneLine, plural, printable } from '../../protocol/text.ts';
import { endingGitOnSignal } from '../signals.ts';
import { printPatch } from '../terminal/patch.ts';
import { print, style } from '../terminal/style.ts';

export function diff(
  project: string,
  pairing: string,
  { stat, notebook }: { stat?: boolean; notebook?: string },
): Promise<void> {
  const place = locateExisting(project, pairing, notebook);
  return withScratch(async (scratch) => {
    const path = join(scratch, 'patch');
    const binary = !stat && !process.stdout.isTTY;
    const remarks = await endingGitOnSignal(() => writeWholeDiff(place, path, { binary }));
    const files = await listPatch(path);
    if (stat && files.length) print(statText(files));
    else await printPatch(path);
    // On stderr, so that the patch stays one.
    for (const remark of files.length ? remarks : ['The pairing has changed no file.', ...remarks]) {
      process.stderr.write(`${printable(remark)}\n`);
    }
  });
}

function statText(files: readonly PatchFile[]): string {
  const names = files.map(({ name, remark }) => oneLine(remark ? `${name} (${remark})` : name, 300));
  const width = Math.min(
    70,
    names.reduce((most, { length }) => Math.max(most, length), 0),
  );
  const counts = (added: number, removed: number) => `${style.green(`+${added}`)} ${style.red(`-${removed}`)}`;
  const total = (key: 'added' | 'removed') => files.reduce((sum, file) => sum + file[key], 0);
  return [
    ...files.map(
      ({ added, removed, binary }, index) =>
        ` ${names[index]?.padEnd(width)} | ${binary ? 'binary' : counts(added, removed)}`,
    ),
    ` ${plural(files.length, 'file')} changed, ${counts(total('added'), total('removed'))}`,
  ].join('\n');
}
