import { resolve } from 'node:path';
import type { Checkpoints, FileChange } from '../../git/checkpoints.ts';
import { inspect } from '../../git/inspect.ts';
import { quotedList } from '../../protocol/quote.ts';
import type { LargeFile } from '../../protocol/stored/pairing-ending.ts';
import { matchClaims } from '../claims/match-files.ts';
import { pathsOf } from '../diff/changes.ts';
import { type Finding, flag, remark } from './finding.ts';
import { ignoredFilesFlag } from './ignored-files.ts';

export interface ClaimInput {
  reply: string;
  workdir: string;
  checkpoints: Checkpoints | null;
  /** The files, and the folders with a closing slash, that checks or research jobs write. */
  generatedPaths: readonly string[];
  /** What the executor has claimed so far that git ignores, if that is to be flagged. */
  ignoredFiles?: readonly string[];
  /** What the checkpoints leave out for its size. */
  largeFiles?: readonly LargeFile[];
}

const LOCKFILE = /(?:\.lockb?|-lock\.(?:json|yaml)|go\.sum)$/;
const MANIFEST =
  /(?:^|\/)(?:package\.json|Cargo\.toml|pyproject\.toml|go\.mod|Gemfile|composer\.json|Pipfile|mix\.exs)$/;

/** Holds a reply's `FILES:` against what changed, or, with no `changes`, against what exists. */
export function auditClaims<Change extends FileChange>(
  { reply, workdir, checkpoints, generatedPaths, ignoredFiles = [], largeFiles = [] }: ClaimInput,
  changes: readonly Change[] | null,
): { findings: Finding[]; own: Change[] } {
  const exists = (path: string) => inspect(resolve(workdir, path)) !== undefined;
  const repository = checkpoints?.shadow.repository;
  const roots = [`${workdir}/`, ...(repository ? [`${repository.workdir}/`, repository.prefix] : [])];
  const { listed, claimed, unmatched } = matchClaims(reply, changes ?? [], { roots, exists });

  const files = new Set(generatedPaths);
  const folders = generatedPaths.filter((path) => path.endsWith('/'));
  const isGenerated = (path: string) => files.has(path) || folders.some((folder) => path.startsWith(folder));
  const own = (changes ?? []).filter((change) => claimed.has(change) || !isGenerated(change.path));
  const nowIgnored = new Set(own.filter((change) => change.status === 'deleted' && isFile(workdir, change.path)));
  const claimsManifest = [...claimed].some((change) => MANIFEST.test(change.path));
  const unclaimed = own.filter(
    (change) => !claimed.has(change) && !nowIgnored.has(change) && !(claimsManifest && LOCKFILE.test(change.path)),
  );
  const isLarge = (path: string) => largeFiles.some((file) => file.path === path && file.wasWritten);
  const plain = unmatched.filter((claim) => !claim.glob && !isLarge(claim.path)).map((claim) => claim.path);
  const present = changes ? plain.filter(exists) : [];
  const covered = new Set(present.slice(0, 200).filter((path) => checkpoints?.covers(path)));
  const globs = changes ? unmatched.filter((claim) => claim.glob).map((claim) => claim.path) : [];
  // Without a diff, a file that the executor deleted looks like one that it never wrote.
  const saysDeleted = (path: string) =>
    reply.split('\n').some((line) => line.includes(path) && /\b(?:delet|remov|renam|mov)ed\b|->|→/i.test(line));
  const absent = plain.filter((path, at) => !exists(path) && (changes || at > 200 || !saysDeleted(path)));
  const notCompared = present.slice(0, 200).filter((path) => !covered.has(path) && !ignoredFiles.includes(path));
  const author = `author unknown${listed ? '' : '; the reply has no FILES list'}`;
  const owned = new Set(own);
  const generated = (changes ?? []).filter((change) => !owned.has(change)).map((change) => change.path);
  const stillThere = [...nowIgnored].map((change) => change.path).filter((path) => !isLarge(path));

  const leads: [paths: string[], lead: Finding][] = [
    [absent, flag('claimed-but-absent', 'Claimed but absent')],
    [[...covered, ...globs], flag('claimed-but-unchanged', 'Claimed but unchanged')],
    [unclaimed.flatMap(pathsOf), flag('changed-but-not-claimed', `Changed but not claimed (${author})`)],
    [notCompared, remark('not-compared', 'Claimed, but ignored by git or outside the project, so not compared')],
    [stillThere, remark('now-ignored', 'Shown as deleted, but still there and now ignored by git')],
    [generated, remark('generated-change', "Not claimed, but checks or research jobs write these, so nobody's change")],
  ];
  const findings = leads
    .filter(([paths]) => paths.length > 0)
    .map(([paths, lead]) => ({ ...lead, text: `${lead.text}: ${quotedList(paths)}.` }));
  return { findings: [...findings, ...ignoredFilesFlag(ignoredFiles)], own };
}

function isFile(workdir: string, path: string): boolean {
  return inspect(resolve(workdir, path))?.isDirectory() === false;
}
