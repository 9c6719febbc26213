import { readStanding } from '../../git/standing.ts';
import { beginMerge, stageResolved } from '../../git/trial.ts';
import type { Site } from '../context.ts';

/** After a failed landing: brings the target into the worktree, so that the agents meet what `land` met. */
export async function beginMending({ pairing, workspace }: Site): Promise<void> {
  const { sentBack } = pairing.state;
  if (!sentBack) return;
  const begun = await workspace.attempt(async () => beginMerge(await readStanding(workspace.workdir), sentBack.commit));
  const merge = begun ?? { kind: 'failed', paths: [], problem: 'git failed' };
  pairing.dispatch({ type: 'mending-begun', tree: await workspace.checkpoint('mending'), merge });
}

/** `tree` is the checkpoint after the latest step. */
export async function stageResolvedConflicts({ pairing, workspace }: Site, tree: string | null): Promise<void> {
  const { isMending, step } = pairing.state;
  const edited = isMending && (await workspace.changedPaths(step?.before ?? null, tree));
  if (edited) await workspace.attempt(async () => stageResolved(await readStanding(workspace.workdir), edited));
}
