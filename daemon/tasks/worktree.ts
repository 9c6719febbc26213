import { agentEnvironment } from '../../agents/environment.ts';
import { shellArgv } from '../../audit/shell/argv.ts';
import { Tail } from '../../processes/output.ts';
import { runOwned } from '../../processes/run.ts';
import { EXIT, LoopdError } from '../../protocol/errors.ts';
import { configOf } from '../../protocol/pairing/state.ts';
import { printable } from '../../protocol/text.ts';
import type { Context } from '../context.ts';
import { copyAgain } from './place-worktree.ts';

export async function setUpWorktree(context: Context, signal: AbortSignal): Promise<void> {
  const { pairing, workspace, owner } = context;
  if (pairing.state.worktree?.recopy) await copyAgain(context, pairing.state.worktree);
  const { worktree } = pairing.state;
  const { worktree: wanted, limits } = configOf(pairing.state);
  if (wanted.setup) {
    pairing.dispatch({ type: 'remark', tag: 'worktree', text: `running worktree.setup: ${wanted.setup}` });
    const output = new Tail(2000);
    const write = (chunk: Buffer) => output.write(chunk);
    const { exitCode, timedOut } = await runOwned(owner, {
      argv: shellArgv(wanted.setup),
      cwd: workspace.workdir,
      name: 'worktree.setup',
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
