import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Checkpoints } from '../../git/checkpoints.ts';
import { quotedList } from '../../protocol/quote.ts';
import { pathsOf } from '../diff/changes.ts';
import type { Diff, DiffPart } from '../diff/file.ts';
import { editedChecks } from './edited-checks.ts';
import { type Finding, remark } from './finding.ts';
import { mayHoldTests } from './test-syntax.ts';
import { weakenedTests } from './weakened-tests.ts';

const FILE_LIMIT = 2 * 1024 * 1024;
const TOTAL_LIMIT = 32 * 1024 * 1024;

/** Weakened tests and edited checks in a diff. */
export async function findTampering(
  checkpoints: Checkpoints,
  [from, to]: [string, string],
  diff: Diff,
  commands: readonly string[],
): Promise<Finding[]> {
  let room = TOTAL_LIMIT;
  const unread: string[] = [];
  const patchOf = (part: DiffPart) => {
    const patch = diff.read(part, Math.min(FILE_LIMIT, room));
    if (part.size > Math.min(FILE_LIMIT, room) && mayHoldTests(part.path)) unread.push(part.path);
    room -= Math.min(part.size, FILE_LIMIT, room);
    return patch;
  };
  // Most patches are never looked at.
  const changes = diff.parts.map((part) => {
    let patch: string | undefined;
    return {
      ...part,
      get patch() {
        patch ??= patchOf(part);
        return patch;
      },
    };
  });
  const changed = new Set(diff.parts.flatMap(pathsOf));
  const reader = (tree: string) => {
    const cache = new Map<string, Promise<string | undefined>>();
    return async (path: string) => {
      if (!changed.has(path)) return readSmall(join(checkpoints.shadow.repository.workdir, path));
      if (!cache.has(path)) cache.set(path, checkpoints.read(tree, path));
      return cache.get(path);
    };
  };
  const edits = await editedChecks([...new Set(commands)], changes, { before: reader(from), after: reader(to) });
  const findings = [...edits, ...weakenedTests(changes)];
  if (unread.length)
    findings.push(remark('too-large-to-search', `Too large to search for weakened tests: ${quotedList(unread)}.`));
  return findings;
}

function readSmall(path: string): string | undefined {
  try {
    const stat = statSync(path);
    return stat.isFile() && stat.size <= FILE_LIMIT ? readFileSync(path, 'utf8') : undefined;
  } catch {
    return undefined;
  }
}
