import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type DiffPart, withDiff } from '../../audit/diff/file.ts';
import { byWeight, eachKindFirst } from '../../audit/findings/finding.ts';
import { packageFolders } from '../../audit/findings/left-out-files.ts';
import { findTampering } from '../../audit/findings/tampering.ts';
import type { Checkpoints } from '../../git/checkpoints.ts';
import { withScratch } from '../../git/shadow.ts';
import { lookUp } from '../../git/standing.ts';
import type { PairingState } from '../../protocol/pairing/state.ts';
import type { WholeChange } from '../../protocol/stored/pairing-ending.ts';
import { plural } from '../../protocol/text.ts';
import type { Site } from '../context.ts';
import { findTrees, type Trees } from './trees.ts';

const MOST = { files: 300, weakened: 15, names: 50 };

/** Puts the whole change on record, which the caveats and the report are made from. `trees` are found if not given. */
export async function recordWholeChange({ pairing, workspace }: Site, trees?: Trees): Promise<void> {
  const checkpoints = await workspace.checkpoints();
  if (!checkpoints) return;
  const { state, place } = pairing;
  const change = await workspace.attempt(() => examineChange(place.dir, state, checkpoints, trees));
  if (change && !isDeepStrictEqual(change, state.change)) pairing.dispatch({ type: 'whole-change', change });
}

export async function examineChange(
  dir: string,
  state: PairingState,
  checkpoints: Checkpoints,
  given?: Trees,
): Promise<WholeChange | undefined> {
  const trees = given ?? (await findTrees(dir, state, checkpoints));
  if (!trees) return undefined;
  const { from, to, prefix, shared, entangled } = trees;
  const { parts, weakened } = from === to ? { parts: [], weakened: [] } : await readDiff(state, checkpoints, trees);
  const total = (key: 'added' | 'removed') => parts.reduce((sum, part) => sum + part[key], 0);
  const folders = packageFolders(parts.filter(({ status }) => status === 'added').map(({ path }) => prefix + path));
  const isPackage = ({ path }: DiffPart) => folders.some((folder) => (prefix + path).startsWith(folder));
  const more = weakened.length - MOST.weakened;
  return {
    from,
    to,
    prefix,
    checkpoint: state.tree,
    files: [...parts.filter((part) => !isPackage(part)), ...parts.filter(isPackage)]
      .slice(0, MOST.files)
      .map(({ path, status, oldPath, added, removed, binary }) => ({
        path: prefix + path,
        status,
        ...(oldPath !== undefined && { oldPath: prefix + oldPath }),
        added,
        removed,
        binary,
      })),
    fileCount: parts.length,
    added: total('added'),
    removed: total('removed'),
    weakened: [
      ...weakened.slice(0, MOST.weakened),
      ...(more > 0 ? [`${plural(more, 'more test or check was', 'more tests or checks were')} weakened.`] : []),
    ],
    packageFolders: folders.slice(0, MOST.names),
    shared: shared.slice(0, MOST.names).map((path) => prefix + path),
    entangled: entangled.slice(0, MOST.names).map((path) => prefix + path),
    editedCopies: (await editedCopies(state, checkpoints)).slice(0, MOST.names),
  };
}

function readDiff({ brief }: PairingState, checkpoints: Checkpoints, { from, to, prefix }: Trees) {
  const { git, prefix: project } = checkpoints.shadow.repository;
  const commands = brief?.checks.map(({ command }) => command) ?? [];
  return withScratch(async (scratch) => {
    const read = (trees: [string, string], { withFindings = true } = {}) =>
      withDiff(checkpoints, trees, join(scratch, 'diff'), async (diff) => {
        const findings = withFindings ? await findTampering(checkpoints, trees, diff, commands) : [];
        return { parts: diff.parts, weakened: eachKindFirst(byWeight(findings).flags).map(({ text }) => text) };
      });
    if (prefix === project) return read([from, to]);
    // A check's paths start at the project's folder, and a branch's at the top.
    const [before = '', after = ''] = await Promise.all([from, to].map((tree) => lookUp(git, `${tree}:${project}`)));
    const { weakened = [] } = before && after ? await read([before, after]) : {};
    return { ...(await read([from, to], { withFindings: false })), weakened };
  });
}

async function editedCopies({ worktree, startTree, tree, change }: PairingState, checkpoints: Checkpoints) {
  const copied = worktree?.copiedFiles ?? [];
  const changed = copied.length && startTree && tree ? await checkpoints.changedPaths(startTree, tree) : [];
  return copied.filter((path) => changed.includes(path) || change?.editedCopies.includes(path));
}
