import type { Dirent } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Reach } from '../../checks/reach.ts';

const REPORT_FOLDER = /^(?:(?:surefire|failsafe|test|junit)[-_]?(?:reports?|results?)|reports?|junit|nextest)$/i;
const REPORT_FILE = /junit|^test-|report|result/i;
const MODULES_BELOW = /^(?:pom\.xml|settings\.gradle(?:\.kts)?)$/;
const HOLDS_NO_REPORT = /^(?:\..*|node_modules|src|vendor|venv|classes|test-classes|debug|release|__pycache__)$/;
const MOST = { folders: 5000, files: 20_000, names: 200, fileBytes: 32_000_000, bytes: 128_000_000 };

/** What tells each file's present content from an earlier or later one, by path. */
export type ReportFiles = Map<string, string>;

/** The XML files where a check may put a report: those it names, in the usual folders, and among its artifacts. */
export async function findReportFiles(cwd: string, reach: Reach, artifacts?: string): Promise<ReportFiles> {
  const paths = new Set<string>();
  const queue: { folder: string; depth: number; takesAll: boolean; listing: Promise<Dirent[]> }[] = [];
  // This runs twice for every check, so the folders are read side by side.
  const visit = (folder: string, depth: number, takesAll: boolean) => {
    if (queue.length >= MOST.folders) return;
    queue.push({ folder, depth, takesAll, listing: readdir(folder, { withFileTypes: true }).catch(() => []) });
  };
  visit(cwd, 3, false);
  if (artifacts) visit(resolve(cwd, artifacts), 5, true);
  for (const path of namedPaths(cwd, reach)) {
    if (path.endsWith('.xml')) paths.add(path);
    else visit(path, 2, true);
  }
  for (const { folder, depth, takesAll, listing } of queue) {
    if (paths.size >= MOST.files) break;
    const entries = await listing;
    const below = entries.some(({ name }) => MODULES_BELOW.test(name)) ? 5 : depth - 1;
    for (const entry of entries) {
      const { name } = entry;
      if (name.endsWith('.xml') && (takesAll || REPORT_FILE.test(name))) paths.add(join(folder, name));
      if (!entry.isDirectory() || HOLDS_NO_REPORT.test(name)) continue;
      if (!takesAll && REPORT_FOLDER.test(name)) visit(join(folder, name), 3, true);
      else if (below >= 0) visit(join(folder, name), below, takesAll);
    }
  }
  const files: ReportFiles = new Map();
  for (const path of [...paths].sort()) {
    const found = await stat(path).catch(() => undefined);
    if (found?.isFile()) files.set(path, `${found.ino}:${found.size}:${found.mtimeMs}`);
  }
  return files;
}

/** The texts of the files that were written between two looks. A copy of a report counts once. */
export async function readWritten(
  before: ReportFiles,
  after: ReportFiles,
): Promise<{ texts: string[]; doubts: string[] }> {
  const [texts, doubts] = [new Set<string>(), new Set<string>()];
  let room = MOST.bytes;
  for (const [path, stamp] of after) {
    if (before.get(path) === stamp) continue;
    const size = (await stat(path).catch(() => undefined))?.size ?? 0;
    const fits = size <= Math.min(MOST.fileBytes, room);
    const text = fits ? await readFile(path, 'utf8').catch(() => undefined) : undefined;
    if (fits) room -= size;
    if (text === undefined) doubts.add(`${path} is too large or cannot be read`);
    else if (text.includes('<testsuite')) texts.add(text);
  }
  return { texts: [...texts], doubts: [...doubts] };
}

/** Files that end in .xml, and folders with a name or an option that speaks of reports. */
function namedPaths(cwd: string, { commands, parts }: Reach): string[] {
  const folders = new Set(['.', ...[...parts.values()].map(({ path }) => dirname(path))]);
  const names = new Set<string>();
  for (const command of commands) {
    const words = command.slice(0, 50_000).match(/"[^"\n]{0,300}"|'[^'\n]{0,300}'|[^\s"'=,;&|<>()]+/g) ?? [];
    for (const [at, quoted] of words.entries()) {
      const word = quoted.replace(/^["']|["']$/g, '');
      const value = word.slice(word.lastIndexOf('=') + 1);
      const before = words[at - 1] ?? '';
      if (before === 'cd') folders.add(word);
      else if (value.endsWith('.xml') || (!value.startsWith('-') && /junit|report|result/i.test(before + value))) {
        names.add(value);
      }
    }
  }
  const bases = [...folders].slice(0, 20);
  return [...names].slice(0, MOST.names).flatMap((name) => bases.map((folder) => resolve(cwd, folder, name)));
}
