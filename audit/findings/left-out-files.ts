import { quoted, quotedList } from '../../protocol/quote.ts';
import { formatSize } from '../../protocol/size.ts';
import type { LargeFile } from '../../protocol/stored/pairing-ending.ts';
import { type Finding, flag, remark } from './finding.ts';

/** Files that are too large to store, and installed packages that ought not to be stored. */

export function largeFilesWritten(files: readonly LargeFile[], seq: number | undefined): Finding[] {
  const written = files.filter(({ wasWritten }) => wasWritten);
  if (written.length === 0) return [];
  const names = written.slice(0, 8).map(({ path, size }) => `${quoted(path)} (${formatSize(size)})`);
  const text =
    `Untracked and over limits.file_size, so in no diff and no commit: ${names.join(', ')}${written.length > 8 ? ' and more' : ''}. ` +
    'Have git ignore one that is only output. One that the work needs must be staged with "git add", or kept in LFS.';
  return [(written.some((file) => file.seq === seq) ? flag : remark)('large-file', text)];
}

/** The `node_modules` folders and Python environments that these paths lie in. */
export function packageFolders(paths: readonly string[]): string[] {
  const folders = new Set<string>();
  for (const path of paths) {
    const parts = path.split('/');
    const at = parts.indexOf('node_modules');
    // Tests of a resolver keep such a folder on purpose.
    if (parts.some((part) => /^(?:_{0,2}fixtures?_{0,2}|testdata)$/.test(part))) continue;
    if (at !== -1 && at < parts.length - 1) folders.add(parts.slice(0, at + 1).join('/'));
    else if (parts.length > 1 && parts.at(-1) === 'pyvenv.cfg') folders.add(parts.slice(0, -1).join('/'));
    else if (/^\.?venv$/.test(parts[0] ?? '') && /^(?:lib|lib64|bin)$/.test(parts[1] ?? ''))
      folders.add(parts[0] ?? '');
  }
  return [...folders].map((folder) => `${folder}/`);
}

export function unignoredPackages(paths: readonly string[]): Finding[] {
  const folders = packageFolders(paths);
  const text =
    `Installed packages that git does not ignore, so they are stored and committed with the work: ${quotedList(folders)}. ` +
    'Have them added to .gitignore, and taken out with "git rm -r --cached" if a commit has them.';
  return folders.length ? [flag('unignored-packages', text)] : [];
}
