import { withinGitScope } from '../git/scope.ts';
import { shellExitCode } from '../processes/exit-code.ts';
import { EXIT } from '../protocol/errors.ts';
import { hurryOutput, neverWaitForReader } from './terminal/output.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Runs `work` with a signal that INT, TERM and HUP abort, and sets the exit code: its own, or 128+n if it has none.
 * A second signal changes nothing, since ending the agents properly takes a moment at most.
 */
export async function withSignals(work: (signal: AbortSignal) => Promise<number | undefined>): Promise<void> {
  // A write that waited would keep the handlers below from running.
  neverWaitForReader();
  const controller = new AbortController();
  const abort = (name: NodeJS.Signals) => {
    hurryOutput();
    controller.abort(name);
  };
  for (const name of SIGNALS) process.on(name, abort);
  const code = await work(controller.signal);
  if (code === EXIT.stopped) hurryOutput();
  process.exitCode = code ?? exitCodeAfter(controller.signal);
}

/** For a short command's git work: a signal ends git first, and then this process. */
export async function endingGitOnSignal<T>(work: () => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = (name: NodeJS.Signals) => controller.abort(name);
  for (const name of SIGNALS) process.on(name, abort);
  try {
    return await withinGitScope({ signal: controller.signal, env: {} }, work);
  } finally {
    for (const name of SIGNALS) process.off(name, abort);
    if (controller.signal.aborted) process.exit(exitCodeAfter(controller.signal));
  }
}

export const exitCodeAfter = ({ reason }: AbortSignal) => shellExitCode(null, reason);
