import type { TestRun } from '../../test-output/names/test-run.ts';
import type { ReadFile } from '../reach.ts';

export const NO_TESTS: TestRun = {
  reports: 0,
  ran: 0,
  skipped: 0,
  failedCount: 0,
  failed: [],
  alsoFailed: [],
  ranNames: [],
  doubts: [],
};

export interface Missing {
  count: number;
  /** Empty where the runner does not list the tests that pass. */
  names: string[];
  isAll: boolean;
}

/** Each of `others` takes away one of the same name, so that tests which share a name do not stand in for each other. */
function without(names: readonly string[], others: readonly string[]): string[] {
  const left = new Map<string, number>();
  for (const name of others) left.set(name, (left.get(name) ?? 0) + 1);
  return names.filter((name) => {
    const count = left.get(name) ?? 0;
    left.set(name, count - 1);
    return count <= 0;
  });
}

/** The tests that fail in `run` and not in `other`. */
export function failingOnlyIn(run: TestRun, other: TestRun): string[] {
  const names = without(run.failed, other.failed);
  return names.length ? names : without(run.alsoFailed, [...other.alsoFailed, ...other.failed]);
}

/** The tests that ran before, and now are gone or skipped. */
export function missingTests(before: TestRun, now: TestRun): Missing {
  const listsAll = ({ ran, ranNames }: TestRun) => ranNames.length === ran;
  const isAll = before.ran > 0 && now.ran === 0;
  if (!isAll && before.isByPackage !== now.isByPackage) return { count: 0, names: [], isAll };
  if (listsAll(before) && listsAll(now)) {
    const names = without(before.ranNames, now.ranNames);
    return { count: names.length, names, isAll: names.length > 0 && names.length === before.ran };
  }
  // New tests may make up the number of those that are now skipped.
  return {
    count: Math.max(0, before.ran - now.ran, Math.min(before.ran, now.skipped - before.skipped)),
    names: [],
    isAll,
  };
}

const MOST_LOOKED_FOR = 50;

/**
 * A missing test that still stands in a file with a failure. When such a file dies half way, `node --test` says
 * nothing of it.
 */
export async function cutOffTest(missing: Missing, now: TestRun, read: ReadFile): Promise<string | undefined> {
  const titleOf = (name: string) => name.split(' > ').at(-1);
  const present = new Set(now.ranNames.map(titleOf));
  const absent = missing.names.filter((name) => !present.has(titleOf(name))).slice(0, MOST_LOOKED_FOR);
  const files = absent.length ? new Set(now.failed.map((name) => name.split(' > ')[0] ?? '')) : [];
  for (const file of [...files].slice(0, MOST_LOOKED_FOR)) {
    const code = ((await read(file)) ?? '').replace(/^[\t ]*\/\/.*/gm, '');
    const found = absent.find((name) => [...'\'"`'].some((mark) => code.includes(`(${mark}${titleOf(name)}${mark},`)));
    if (found) return found;
  }
  return undefined;
}
