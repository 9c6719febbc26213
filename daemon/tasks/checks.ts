import { join } from 'node:path';
import { agentEnvironment } from '../../agents/environment.ts';
import { stepFolder } from '../../notebooks/history.ts';
import { configOf } from '../../protocol/pairing/state.ts';
import { runChecks } from '../checks/run.ts';
import { warnAboutCheck } from '../checks/warnings.ts';
import type { Context } from '../context.ts';
import { takeNotes } from '../steering.ts';

const MOST_PATHS = 400;

/** Runs every check before the first step, or afresh at completion. */
export async function checkAll(context: Context, phase: 'baseline' | 'final', signal: AbortSignal): Promise<void> {
  const tree = await context.workspace.checkpoint(phase);
  if (phase === 'final') await context.workspace.reportChanges(tree);
  await check(context, phase, tree, signal);
}

/** Runs the checks of one phase on `before`, the tree as it stands, and records them unless it is aborted. */
export async function check(
  { pairing, workspace, owner, gate }: Context,
  phase: 'baseline' | 'step' | 'final',
  before: string | null,
  signal: AbortSignal,
): Promise<void> {
  const { state, place, observe } = pairing;
  const checks = state.brief?.checks.filter(({ final }) => phase !== 'step' || !final) ?? [];
  // Results from before the step must not stand in for its own, so they are replaced even if no check is due.
  if (phase === 'step' && checks.length + state.results.length === 0) return;
  const latest = new Map([...(state.baseline ?? []), ...state.results].map((result) => [result.command, result]));
  const started = performance.now();
  const results = await runChecks(owner, {
    checks,
    cwd: workspace.workdir,
    env: agentEnvironment(process.env, workspace.env),
    configuredEnv: configOf(state).checks?.env,
    timeoutMs: configOf(state).limits.check_time,
    outputDir: phase === 'step' ? stepFolder(place.dir, state.seqToArchitect) : join(place.dir, 'turns', phase),
    signal,
    previous: { baseline: [], step: state.results, final: [...latest.values()] }[phase],
    treeUnchanged: phase === 'step' && before !== null && before === state.resultsTree,
    onStart: ({ command }) => observe({ type: 'check-started', command }),
    onResult: (result) => {
      observe({ type: 'check', result });
      warnAboutCheck(pairing, result, phase === 'baseline');
    },
  });
  if (signal.aborted) return;
  const ms = Math.round(performance.now() - started);
  const label = `${phase === 'step' ? state.seqToArchitect : phase}-checked`;
  const after = results.some(({ skipped }) => !skipped) ? await workspace.checkpoint(label) : before;
  const wrote = byFolder((await workspace.changedPaths(before, after)) ?? []);
  // Completion is judged here, so it must know of every note and edit so far.
  if (phase === 'final') {
    takeNotes(pairing);
    await gate.pass();
  }
  pairing.dispatch({ type: 'checks', phase, results, ms, before, after, wrote });
}

/** A coverage report can be thousands of files, so a top folder in which a check wrote many stands for them all. */
function byFolder(paths: readonly string[]): string[] {
  if (paths.length <= MOST_PATHS) return [...paths];
  const top = (path: string) => path.slice(0, path.indexOf('/') + 1) || path;
  const counts = new Map<string, number>();
  for (const path of paths) counts.set(top(path), (counts.get(top(path)) ?? 0) + 1);
  const isOutput = (path: string) => (counts.get(top(path)) ?? 0) > MOST_PATHS / 2;
  return [...new Set(paths.map((path) => (isOutput(path) ? top(path) : path)))].slice(0, MOST_PATHS);
}
