import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { reviewerRights } from '../../agents/confinement.ts';
import { wholeChange } from '../../audit/evidence/whole-change.ts';
import { artifactsIn, listArtifacts } from '../../notebooks/artifacts.ts';
import { removeCopy } from '../../notebooks/copies.ts';
import { readState, turnFolder } from '../../notebooks/history.ts';
import { playerOf } from '../../protocol/pairing/agents.ts';
import type { Context } from '../context.ts';
import { reviewerPrompt } from '../prompts/reviewer.ts';
import { stopServices } from '../services/index.ts';
import { describeArtifacts, openArtifacts } from './artifacts.ts';
import { type Copy, makeCopy, useCopy } from './copy.ts';
import { keepInTurn, recordOutcome, startTurn, type TakeTurn, wake } from './wake.ts';

interface Prepared {
  tree: string | null;
  copy: Copy;
  change: string;
}

/** Makes the reviewer's copy. Nothing if that failed, which the state machine has then been told. */
export async function prepareReview(context: Context, signal: AbortSignal): Promise<TakeTurn | undefined> {
  const { pairing, workspace } = context;
  await stopServices(context);
  const tree = await workspace.checkpoint('review');
  await workspace.reportChanges(tree);
  const copy = await makeCopy(context, tree, signal);
  if (!copy) return undefined;
  const checkpoints = await workspace.checkpoints();
  // Mending a landing starts from a half-done merge, and the reviewer is to see the pairing's own work.
  const own = pairing.state.isMending ? pairing.state.change : null;
  const [from, to] = own ? [own.from, own.to] : [pairing.state.startTree, tree];
  const patch = join(copy.root, 'change', 'change.patch');
  const change =
    (checkpoints && from && to && (await workspace.attempt(() => wholeChange(checkpoints, [from, to], patch)))) ||
    'loopd has no git checkpoints to tell what was changed, so find the work by the brief.';
  return (later) => takeReview(context, { tree, copy, change }, later);
}

async function takeReview(context: Context, { tree, copy, change }: Prepared, signal: AbortSignal): Promise<void> {
  const { pairing, workspace } = context;
  const { place, state } = pairing;
  const turn = startTurn(context, { tree });
  if (!turn) return removeCopy(place.dir);
  const agent = playerOf(pairing.state, 'reviewer');
  const { rights } = reviewerRights(agent.config, place.project);
  const folder = turnFolder(place.dir, turn);
  // The notebook is out of its reach, so what it leaves is fetched afterwards.
  const artifacts = openArtifacts(copy.root);
  const repository = (await workspace.checkpoints())?.shadow.repository;
  const theirs = [
    place.project,
    place.dir,
    workspace.workdir,
    ...(repository ? [repository.top, repository.commonDir] : []),
  ];

  await useCopy(context, copy, signal, async (services) => {
    const setting = { workdir: copy.workdir, isClean: copy.isClean, onlyReads: rights.kind === 'read-only' };
    const notes = notesOfUser(place.dir);
    const prompt = reviewerPrompt({ ...setting, state, agent, change, notes, artifacts, services: services.statuses });
    keepInTurn(context, turn, 'prompt.md', prompt);
    const outcome = await wake(context, turn, agent, {
      rights,
      prompt,
      cwd: copy.workdir,
      env: { ...copy.env, ...services.env, LOOPD_ARTIFACTS: artifacts },
      readDirs: [copy.root],
      writeDirs: [artifacts, copy.top],
      protectedDirs: [...new Set(theirs)],
      resume: null,
      signal,
    });
    for (const name of listArtifacts(artifacts)) {
      // A file that cannot be read, or named, must not cost the verdict.
      await cp(join(artifacts, name), join(artifactsIn(folder), name)).catch(() => {});
    }
    await recordOutcome(context, turn, outcome);
    const text = `The reviewer's whole answer is ${join(folder, 'answer.md')}. ${describeArtifacts(folder)}`.trim();
    const { review } = pairing.state;
    const hasRejected = review?.attempt === turn.attempt && review.verdict === 'rejected';
    if (hasRejected) pairing.dispatch({ type: 'remark', tag: 'review', text, tell: true });
  });
}

/** They weigh as much as the brief, and only the journal keeps those that the architect has read. */
function notesOfUser(dir: string): string[] {
  const notes: string[] = [];
  readState(dir, (fact) => {
    if (fact.type === 'mail' && fact.mail.kind === 'note') notes.push(fact.mail.body);
  });
  return notes;
}
