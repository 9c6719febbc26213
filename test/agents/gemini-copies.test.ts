import { mkdtempSync, readdirSync, symlinkSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { tryCopies } from '../../agents/adapters/gemini-copies.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

/** The names of the files that a turn gets copies of. */
function copied(cwd, request, notice, folder = scratch) {
  const readDirs = [join(cwd, '.loopd/main')];
  const copies = tryCopies(
    { rights: { kind: 'read-only' }, cwd, prompt: '', readDirs, ...request },
    { notice },
    folder,
  );
  if (!copies) return undefined;
  return readdirSync(copies.folder, { recursive: true })
    .map((path) => basename(path))
    .filter((name) => /.\./.test(name))
    .sort();
}

test('of a long notebook, only the recent steps and what the prompt names are copied', () => {
  const cwd = scratch();
  const turns = join(cwd, '.loopd/main/turns');
  const large = 'x'.repeat(2_000_000);
  for (let step = 100; step < 200; step++) {
    writeFiles(turns, { [`step-${step}/${step}.patch`]: step === 105 ? large : '' });
    utimesSync(join(turns, `step-${step}`), step, step);
  }
  writeFiles(turns, { 'step-199/output.log': large, '../journal.jsonl': large });
  const recent = Array.from({ length: 12 }, (_, step) => `${188 + step}.patch`);
  expect(copied(cwd, { prompt: `The whole output is in ${turns}/step-105.` })).toEqual(['105.patch', ...recent]);
});

test('the copies open nothing more: no link is followed, and a folder that the user hides stays hidden', () => {
  const [cwd, outside] = [scratch(), scratch()];
  writeFiles(outside, { 'private.txt': '' });
  writeFiles(cwd, { '.loopd/main/brief.md': '', '.geminiignore': '!.loopd/\n.loop\n' });
  symlinkSync(join(outside, 'private.txt'), join(cwd, '.loopd/main/link.txt'));
  symlinkSync(outside, join(cwd, '.loopd/main/linked'));
  expect(copied(cwd, { prompt: '.loopd/main/link.txt .loopd/main/linked/private.txt' })).toEqual(['brief.md']);
  expect(copied(cwd, { readDirs: [outside] })).toBeUndefined();
  for (const line of ['.loopd', '/.loopd/', '**/.loopd/**', '.loopd/main/*']) {
    writeFiles(cwd, { '.geminiignore': `${line}\n` });
    expect(copied(cwd), line).toBeUndefined();
  }
});

test('without a temporary folder the turn goes on, and says why', () => {
  const cwd = scratch();
  writeFiles(cwd, { '.loopd/main/brief.md': '' });
  const notice = vi.fn();
  expect(copied(cwd, {}, notice, () => mkdtempSync(join(cwd, 'missing/x')))).toBeUndefined();
  expect(notice).toHaveBeenCalledWith(expect.stringContaining('ENOENT'));
});
