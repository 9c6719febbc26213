import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomic } from '../../notebooks/files.ts';
import { stepFolder } from '../../notebooks/history.ts';
import type { Place } from '../../notebooks/paths.ts';
import { playerOf } from '../../protocol/pairing/agents.ts';
import { rightsOf } from '../../protocol/policy/rights.ts';
import type { PairRole } from '../../protocol/turn.ts';
import type { Context } from '../context.ts';
import { promptName } from '../external.ts';
import { architectPrompt } from '../prompts/architect.ts';
import { executorPrompt } from '../prompts/executor.ts';
import { pairingHandoff } from '../prompts/handoff.ts';
import { ensureServices } from '../services/index.ts';
import { openArtifacts } from './artifacts.ts';
import { evidenceText } from './audit.ts';
import { noteMainCheckout } from './surroundings.ts';
import { keepInTurn, recordOutcome, startTurn, type TakeTurn, wake } from './wake.ts';

interface Prepared {
  role: PairRole;
  tree: string | null;
  /** The worktree's HEAD. */
  head?: string;
  evidence: string;
  /** What earlier attempts at this step changed, if git can tell. */
  touched: string[] | undefined;
}

/** The slow part of a wake of the architect or the executor. */
export async function prepareTurn(context: Context, role: PairRole, signal: AbortSignal): Promise<TakeTurn> {
  await ensureServices(context, { tree: null, forChecks: false }, signal);
  const prepared =
    role === 'architect'
      ? { role, tree: null, evidence: await evidenceText(context), touched: undefined }
      : await prepareStep(context);
  return (later) => takeTurn(context, prepared, later);
}

async function prepareStep(context: Context): Promise<Prepared> {
  const { pairing, workspace } = context;
  const { step, seqToExecutor, worktree } = pairing.state;
  const head = await workspace.head();
  const tree = await workspace.checkpoint(
    `${seqToExecutor}-${step?.before ? 'retry' : 'before'}`,
    step?.before ? 'step' : undefined,
  );
  if (!step?.attempts) await workspace.reportChanges(tree);
  if (!step?.attempts && worktree) await noteMainCheckout(context);
  const touched = await workspace.changedPaths(step?.before ?? null, tree);
  return { role: 'executor', tree, head, evidence: '', touched };
}

/** Wakes an agent and records what comes of it, or publishes the prompt for an external role. */
async function takeTurn(context: Context, prepared: Prepared, signal: AbortSignal): Promise<void> {
  const { pairing, workspace, services } = context;
  const { place, state } = pairing;
  const { role, tree, head } = prepared;
  const turn = startTurn(context, { tree, head });
  if (!turn) return;
  const resume = turn.resumed ? state.conversations[role] : null;
  const agent = playerOf(pairing.state, role);
  const { seqToExecutor: seq } = state;
  const artifacts = openArtifacts(seq ? stepFolder(place.dir, seq) : join(place.dir, 'turns', 'baseline'));
  // A conversation that never answered, or was compacted, may have lost its first prompt.
  const input = { ...prepared, state, agent, place, workdir: workspace.workdir, cold: resume?.briefVersion == null };
  const prompt = role === 'architect' ? architectPrompt(input) : executorPrompt(input);
  keepInTurn(context, turn, 'prompt.md', prompt);
  if (turn.external) {
    writeAtomic(join(place.dir, promptName(role)), prompt, { sync: false });
    return;
  }
  const outcome = await wake(context, turn, agent, {
    rights: rightsOf(role, agent.config),
    prompt,
    cwd: workspace.workdir,
    env: { ...workspace.env, ...services.env, LOOPD_ARTIFACTS: artifacts },
    readDirs: foldersToRead(place, workspace.workdir),
    writeDirs: [...(state.worktree ? [state.worktree.gitDir] : []), artifacts],
    resume,
    signal,
  });
  await recordOutcome(context, turn, outcome);
}

/** The notebook, and where research jobs leave what their summaries point to. */
function foldersToRead({ project, dir }: Place, workdir: string): string[] {
  const reports = workdir === project ? [] : ['docs/research', 'research'];
  return [dir, ...['.loopd/jobs.d', ...reports].map((folder) => join(project, folder)).filter(existsSync)];
}

export async function handOff({ pairing }: Context): Promise<void> {
  pairing.dispatch({ type: 'handoff', text: pairingHandoff(pairing.state, pairing.place, Date.now()) });
}
