import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { agentEnvironment } from '../../agents/environment.ts';
import { Tail } from '../../agents/process/output.ts';
import { runOwned } from '../../agents/process/run.ts';
import { privateFolder, stateRoot } from '../../notebooks/paths.ts';
import { EXIT, LoopdError } from '../../protocol/errors.ts';
import { configOf } from '../../protocol/pairing/state.ts';
import { printable } from '../../protocol/text.ts';
import { shellArgv } from '../checks/shell.ts';
import type { Context } from '../context.ts';
import { commitStep, createWorktree } from '../git/worktree.ts';
import type { Pairing } from '../pairing.ts';

/** Creates the pairing's worktree if it is `wanted`, or finds the one that it has. */
export async function ensureWorktree(pairing: Pairing, wanted: boolean): Promise<void> {
  const { state, place } = pairing;
  if (state.worktree ? existsSync(state.worktree.workdir) : !wanted) return;
  if (!state.worktree && state.seqToExecutor > 0) {
    throw new LoopdError(
      'This pairing has already worked in the project itself, and a worktree would leave that work behind. ' +
        'Go on without --worktree, or commit the work and start a new pairing.',
    );
  }
  const path = state.worktree?.path ?? join(stateRoot(), 'worktrees', basename(privateFolder(place.dir)));
  const { copy } = configOf(state).worktree;
  const { workdir, branch, gitDir, warnings } = await createWorktree({ ...place, path, copy });
  for (const text of warnings) pairing.dispatch({ type: 'remark', tag: 'warning', text });
  pairing.dispatch({ type: 'worktree', worktree: { path, workdir, branch, gitDir, ready: false } });
  pairing.dispatch({ type: 'remark', tag: 'worktree', text: `working in ${workdir}, on the branch ${branch}` });
}

export async function setUpWorktree({ pairing, workspace, owner }: Context, signal: AbortSignal): Promise<void> {
  const { worktree } = pairing.state;
  const { worktree: wanted, limits } = configOf(pairing.state);
  if (wanted.setup) {
    pairing.dispatch({ type: 'remark', tag: 'worktree', text: `running worktree.setup: ${wanted.setup}` });
    const output = new Tail(2000);
    const write = (chunk: Buffer) => output.write(chunk);
    const { exitCode, timedOut } = await runOwned(owner, {
      argv: shellArgv(wanted.setup),
      cwd: workspace.workdir,
      env: agentEnvironment(process.env, workspace.env),
      signal,
      timeoutMs: limits.check_time,
      onStdout: write,
      onStderr: write,
    });
    if (signal.aborted) return;
    if (exitCode !== 0) {
      const how = timedOut ? 'ran longer than limits.check_time' : `failed with exit code ${exitCode}`;
      const text = `worktree.setup ${how} in ${workspace.workdir}. Mend it and start again.`;
      pairing.dispatch({ type: 'remark', tag: 'worktree', text });
      throw new LoopdError(`${text}\n${printable(output.text())}`.trimEnd(), EXIT.needsPerson);
    }
  }
  if (worktree) pairing.dispatch({ type: 'worktree', worktree: { ...worktree, ready: true } });
}

export async function commitAccepted({ pairing, workspace }: Pick<Context, 'pairing' | 'workspace'>): Promise<void> {
  const { toCommit } = pairing.state;
  if (toCommit) await workspace.attempt(() => commitStep(workspace.workdir, toCommit.tree, toCommit.message));
  pairing.dispatch({ type: 'committed' });
}
