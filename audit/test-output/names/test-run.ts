import { createHash } from 'node:crypto';
import { plural } from '../../../protocol/text.ts';
import type { NamedTests } from './reader.ts';
import type { PrintedTests } from './stream.ts';

/** All that one run of a check said of its tests, in names that hold in any folder. */
export interface TestRun extends Omit<NamedTests, 'isUnfinished'> {
  /** How many times a runner gave its totals; one for all of the JUnit reports. */
  reports: number;
  /** The failures as another source words them. It may be the same tests again, or others. */
  alsoFailed: string[];
}

export interface TestSources {
  printed: PrintedTests;
  /** JUnit reports that the check wrote. */
  files: { texts: string[]; doubts: string[] };
  /** The paths of the folder that the check ran in. */
  roots: string[];
}

const LONGEST_NAME = 300;
const MOST_DOUBTS = 50;

/** Undefined when nothing that a runner said could be read. */
export async function testRunOf({ printed, files, roots }: TestSources): Promise<TestRun | undefined> {
  // The XML parser is loaded only for a check that gives a report.
  const junit = printed.xml || files.texts.length ? await import('./junit.ts') : undefined;
  const inFiles = files.texts.flatMap((text) => junit?.readJunit(text) ?? []);
  const inOutput = junit?.readPrintedJunit(printed.xml) ?? [];
  const inText = printed.runs.filter(({ isUnfinished }) => !isUnfinished);
  // A file names every test. XML among a runner's own lines may be only what a test printed.
  const [main, ...others] = [inFiles, inText, inOutput].filter((runs) => runs.length > 0);
  if (!main) return undefined;

  const doubts = [...printed.runs, ...inFiles, ...(main === inOutput ? inOutput : [])]
    // Beside a report, a runner may rightly print no totals.
    .filter(({ isUnfinished }) => !isUnfinished || main === inText || inText.length > 0)
    .flatMap((run) => run.doubts);
  const unnamed = sum(inText, ({ failedCount, failed }) => Math.max(0, failedCount - failed.length));
  const failedCount = Math.max(...[main, ...others].map((runs) => sum(runs, (run) => run.failedCount)));
  if (unnamed > 0 && (main === inText || failedCount > sum(main, (run) => run.failed.length))) {
    doubts.push(`the runner counts ${plural(unnamed, 'failure')} that it does not name`);
  }
  const local = (text: string) => withoutRoots(text, roots);
  const names = (list: string[]) => list.map((name) => bounded(local(name)));
  return {
    reports: main === inText ? inText.length : inText.length + 1,
    ran: sum(main, (run) => run.ran),
    skipped: sum(main, (run) => run.skipped),
    failedCount,
    failed: names(main.flatMap((run) => run.failed)),
    alsoFailed: names(others.flat().flatMap((run) => run.failed)),
    ranNames: names(main.flatMap((run) => run.ranNames)),
    doubts: few([...new Set([...doubts, ...printed.doubts, ...files.doubts])]).map(local),
    ...(main.some(({ isByPackage }) => isByPackage) && { isByPackage: true }),
  };
}

function few(doubts: string[]): string[] {
  return doubts.length > MOST_DOUBTS
    ? [`${doubts.length} things fail outside any test`, ...doubts.slice(0, MOST_DOUBTS)]
    : doubts;
}

function sum(runs: readonly NamedTests[], count: (run: NamedTests) => number): number {
  return runs.reduce((total, run) => total + count(run), 0);
}

function withoutRoots(text: string, roots: readonly string[]): string {
  const longestFirst = roots.toSorted((a, b) => b.length - a.length);
  return longestFirst.reduce((rest, root) => rest.replaceAll(`file://${root}/`, '').replaceAll(`${root}/`, ''), text);
}

function bounded(name: string): string {
  if (name.length <= LONGEST_NAME) return name;
  return `${name.slice(0, LONGEST_NAME - 10)}… ${createHash('sha256').update(name).digest('hex').slice(0, 8)}`;
}
