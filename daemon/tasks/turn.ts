import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runTurn } from '../../agents/turn.ts';
import { inFolder, writeAtomic } from '../../notebooks/files.ts';
import { turnFolder } from '../../notebooks/history.ts';
import type { Place } from '../../notebooks/paths.ts';
import { startStopwatch } from '../../processes/awake.ts';
import { PROGRESS_MS } from '../../protocol/budget.ts';
import { playerOf } from '../../protocol/pairing/agents.ts';
import { configOf } from '../../protocol/pairing/state.ts';
import { rightsOf } from '../../protocol/policy/rights.ts';
import type { PairRole, TurnEvent } from '../../protocol/turn.ts';
import type { Context } from '../context.ts';
import { promptName } from '../external.ts';
import { architectPrompt } from '../prompts/architect.ts';
import { executorPrompt } from '../prompts/executor.ts';
import { pairingHandoff } from '../prompts/handoff.ts';
import { shareOutcome } from '../shared-limits.ts';
import { takeNotes } from '../steering.ts';
import { evidenceText, saveEvidence } from './audit.ts';
import { noteMainCheckout } from './surroundings.ts';

export interface Prepared {
  role: PairRole;
  tree: string | null;
  /** The worktree's HEAD. */
  head?: string;
  evidence: string;
  /** What earlier attempts at this step changed, if git can tell. */
  touched: string[] | undefined;
}

/** The slow part of a wake. The daemon looks at control.txt and the brief once more before it goes on. */
export async function prepareTurn(context: Context, role: PairRole): Promise<Prepared> {
  if (role === 'architect') return { role, tree: null, evidence: await evidenceText(context), touched: undefined };
  const { pairing, workspace } = context;
  const { step, seqToExecutor, worktree } = pairing.state;
  const head = await workspace.head();
  const tree = await workspace.checkpoint(`${seqToExecutor}-${step?.before ? 'retry' : 'before'}`);
  if (!step?.attempts) await workspace.reportChanges(tree);
  if (!step?.attempts && worktree) await noteMainCheckout(context);
  return { role, tree, head, evidence: '', touched: await workspace.changedPaths(step?.before ?? null, tree) };
}

/** Wakes an agent and records what comes of it, or publishes the prompt for an external role. */
export async function takeTurn(context: Context, prepared: Prepared, signal: AbortSignal): Promise<void> {
  const { pairing, workspace, gate, owner, noWait } = context;
  const { place, observe } = pairing;
  const { role, tree, head } = prepared;
  const { state } = pairing;
  const config = configOf(state);
  pairing.dispatch({ type: 'turn-ready', tree, head });
  const turn = pairing.state.running;
  if (!turn) return;
  const resume = turn.resumed ? state.conversations[role] : null;
  const agent = playerOf(pairing.state, role);
  // A conversation that never answered, or was compacted, may have lost its first prompt.
  const input = { ...prepared, state, agent, place, workdir: workspace.workdir, cold: resume?.briefVersion == null };
  const prompt = role === 'architect' ? architectPrompt(input) : executorPrompt(input);
  const folder = turnFolder(place.dir, turn);
  const keep = (name: string, text: string) =>
    inFolder(join(folder, name), () => writeFileSync(join(folder, name), text));
  keep('prompt.md', prompt);
  if (turn.external) {
    writeAtomic(join(place.dir, promptName(role)), prompt, { sync: false });
    return;
  }

  pairing.keeper.publishState({ for: 'turn', why: `the ${role}` });
  context.beat(role);
  observe({ type: 'state', state: pairing.state });
  observe({ type: 'turn', role, seq: turn.seq, resumed: !!resume, agent: agent.identity });
  const progress = trackProgress(context, role, signal);
  progress.meanwhile(() => saveEvidence(context));
  const outcome = await runTurn(owner, {
    role,
    rights: rightsOf(role, agent.config),
    config: agent.config,
    limits: config.limits,
    prompt,
    cwd: workspace.workdir,
    env: { ...workspace.env, LOOPD_ROLE: role, LOOPD_SEQ: String(turn.seq) },
    outputPath: join(folder, 'output.log'),
    readDirs: foldersToRead(place, workspace.workdir),
    writeDirs: state.worktree ? [state.worktree.gitDir] : [],
    resume,
    budgetUsd: turn.grant?.budgetUsd,
    signal: progress.signal,
    onEvent: progress.onEvent,
  }).finally(progress.end);

  pairing.keeper.mend();
  if (role === 'executor') pairing.keeper.restoreUserFiles();
  if (outcome.kind === 'answered') {
    keep('answer.md', outcome.text);
    observe({ type: 'answer', role, seq: turn.seq, text: outcome.text });
  }
  await gate.pass();
  // A note from before a question must be on record before it, or it would pass for the answer.
  takeNotes(pairing);
  pairing.dispatch({ type: 'turn-ended', outcome, briefUnfinished: gate.problems.length > 0, noWait });
  shareOutcome(pairing, turn, outcome);
}

/** The notebook, and where research jobs leave what their summaries point to. */
function foldersToRead({ project, dir }: Place, workdir: string): string[] {
  const reports = workdir === project ? [] : ['docs/research', 'research'];
  return [dir, ...['.loopd/jobs.d', ...reports].map((folder) => join(project, folder)).filter(existsSync)];
}

export async function handOff({ pairing }: Context): Promise<void> {
  pairing.dispatch({ type: 'handoff', text: pairingHandoff(pairing.state, pairing.place, Date.now()) });
}

/** Journals the turn's spend as it accrues. If that fails, the turn is ended and `end` throws the cause. */
function trackProgress({ pairing, beat, warned }: Context, role: PairRole, outer: AbortSignal) {
  const stopwatch = startStopwatch();
  const controller = new AbortController();
  const abort = () => controller.abort();
  let latest: Extract<TurnEvent, { type: 'progress' }> | undefined;
  let failure: unknown;
  const guarded = (work: () => void) => {
    try {
      work();
    } catch (error) {
      failure ??= error;
      abort();
    }
  };
  const record = () => {
    const { usage = { tokens: 0, costUsd: 0 }, conversation = null } = latest ?? {};
    pairing.dispatch({ type: 'turn-progress', usage, conversation, ms: stopwatch.elapsedMs() });
    pairing.keeper.publishState({ for: 'turn', why: `the ${role}` });
    pairing.observe({ type: 'state', state: pairing.state });
  };
  const timer = setInterval(() => guarded(record), PROGRESS_MS);
  outer.addEventListener('abort', abort);
  return {
    signal: controller.signal,
    meanwhile: (work: () => void) => void setImmediate(guarded, work),
    onEvent: (event: TurnEvent) =>
      guarded(() => {
        beat(role);
        pairing.observe({ type: 'agent', role, event });
        if (event.type === 'compacted') pairing.dispatch({ type: 'turn-compacted' });
        if (event.type === 'warning' && !warned.has(event.text)) {
          warned.add(event.text);
          const notify = event.kind === 'overage' ? event.kind : undefined;
          pairing.dispatch({ type: 'remark', tag: 'warning', text: event.text, notify });
        }
        if (event.type !== 'progress') return;
        latest = event;
        record();
      }),
    end() {
      clearInterval(timer);
      stopwatch.stop();
      outer.removeEventListener('abort', abort);
      if (failure) throw failure;
    },
  };
}
