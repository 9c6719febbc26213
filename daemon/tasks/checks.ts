import { join } from 'node:path';
import { agentEnvironment } from '../../agents/environment.ts';
import { runChecks } from '../../audit/checks/run.ts';
import { stepFolder } from '../../notebooks/history.ts';
import { configOf } from '../../protocol/pairing/state.ts';
import { isWithin } from '../../protocol/text.ts';
import type { Context, Site } from '../context.ts';
import { takeNotes } from '../steering.ts';
import { warnAboutCheck } from './check-warnings.ts';
import { watchWrites } from './check-writes.ts';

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
  if (phase === 'step' && checks.length + state.results.length + state.checkOutputs.length === 0) return;
  const latest = new Map([...(state.baseline ?? []), ...state.results].map((result) => [result.command, result]));
  const writesSince = watchWrites(workspace, await accountableOutputs({ pairing, workspace }, checks.length));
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
  const ms = [...new Set(results)].reduce((total, result) => total + result.ms, 0);
  const label = `${phase === 'step' ? state.seqToArchitect : phase}-checked`;
  const after = results.some(({ skipped }) => !skipped) ? await workspace.checkpoint(label) : before;
  const { wrote, added, untouched } = await writesSince(before, after);
  // Completion is judged here, so it must know of every note and edit so far.
  if (phase === 'final') {
    takeNotes(pairing);
    await gate.pass();
  }
  const disproved = untouched.length > 0 && !results.some(({ skipped }) => skipped);
  pairing.dispatch({
    type: 'checks',
    phase,
    results,
    ms,
    before,
    after,
    wrote,
    added,
    ...(disproved && { untouched }),
  });
}

/** The outputs that a run of `count` checks must write to keep them so. One may be a final check's that does not run. */
async function accountableOutputs({ pairing, workspace }: Site, count: number): Promise<string[]> {
  const { checkOutputs, brief, step } = pairing.state;
  if (checkOutputs.length === 0 || count === brief?.checks.length) return checkOutputs;
  const byStep = (await workspace.changedPaths(step?.before ?? null, step?.after ?? null)) ?? [];
  return checkOutputs.filter((entry) => byStep.some((path) => isWithin(path, entry)));
}
