import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { FileChange } from '../../git/checkpoints.ts';
import { finishesWithin } from '../../protocol/time-limit.ts';
import { pathsOf } from '../diff/changes.ts';
import { readFilesList } from './files-list.ts';

export interface ClaimContext {
  /** Leading parts that a claim may have: the working folder, and the way to it from the repository's top. */
  roots: string[];
  exists(path: string): boolean;
}

export interface Claims {
  /** The reply has a `FILES:` list, even an empty one. */
  listed: boolean;
  claimed: Set<FileChange>;
  /** Claims that match no change. */
  unmatched: { path: string; glob: boolean }[];
}

const MOST_GLOBS = 200;
/** For all globs together. Stars and braces can be put so that matching takes exponential time. */
const GLOB_TIME_MS = 2000;

/** Matches what a reply lists under `FILES:` with what changed. */
export function matchClaims(reply: string, changes: readonly FileChange[], { roots, exists }: ClaimContext): Claims {
  const byPath = new Map<string, FileChange[]>();
  const byEnding = new Map<string, FileChange[]>();
  for (const change of changes) {
    for (const path of pathsOf(change)) {
      const parts = path.normalize().split('/');
      parts.forEach((_, cut) => {
        append(byPath, parts.slice(0, cut + 1).join('/'), change);
        append(byEnding, parts.slice(cut).join('/'), change);
      });
    }
  }
  const isReal = (path: string) => path !== '' && (byPath.has(path) || exists(path));
  const relative = (claim: string) => {
    const path = posix.normalize(claim.normalize()).replace(/(?<=.)\/$/, '');
    const root = roots.find((lead) => lead && path.startsWith(lead));
    return root && (root.startsWith('/') || !isReal(path)) ? path.slice(root.length) : path;
  };
  const isKnown = (claim: string) => /[^\s./]/.test(claim) && (isReal(relative(claim)) || byEnding.has(claim));

  const list = readFilesList(reply, isKnown);
  const result: Claims = { listed: list !== undefined, claimed: new Set(), unmatched: [] };
  const entries = [...new Set(list?.map(relative))].map((path) => ({
    path,
    glob: !isReal(path) && /[*?[{]/.test(path),
    matches: byPath.get(path) ?? (exists(path) ? [] : (byEnding.get(path) ?? [])),
  }));
  const globs = entries.filter(({ glob, matches }) => glob && matches.length === 0).slice(0, MOST_GLOBS);
  if (globs.length) {
    finishesWithin(GLOB_TIME_MS, () => {
      for (const entry of globs) entry.matches = matchGlob(entry.path, changes);
    });
  }
  for (const { path, glob, matches } of entries) {
    for (const change of matches) result.claimed.add(change);
    if (matches.length === 0) result.unmatched.push({ path, glob });
  }
  return result;
}

function matchGlob(glob: string, changes: readonly FileChange[]): FileChange[] {
  // A pattern with many stars takes exponential time to match.
  if ((glob.match(/\*+/g)?.length ?? 0) > 4 || glob.length > 300) return [];
  const patterns = [glob, `${glob}/**`, ...(glob.includes('/') ? [] : [`**/${glob}`])];
  const isMatch = picomatch(patterns, { dot: true, nonegate: true, noextglob: true, expandRange: () => '[^/]+' });
  return changes.filter((change) => pathsOf(change).some((path) => isMatch(path)));
}

function append<T>(map: Map<string, T[]>, key: string, value: T): void {
  const list = map.get(key);
  if (list) list.push(value);
  else map.set(key, [value]);
}
