import { inGitScope } from '../git/scope.ts';
import { readControl } from '../notebooks/control.ts';
import type { Site } from './context.ts';

const POLL_MS = 200;

/**
 * Runs git work during which the daemon's tick does not, so that a signal or a STOP still cuts it short. The STOP is
 * left for the caller to obey. Says whether the work came to its end.
 */
export async function untilStopped(
  { pairing, workspace }: Site,
  signal: AbortSignal,
  work: () => Promise<unknown>,
): Promise<boolean> {
  const stop = stopSignal(pairing, signal);
  try {
    return await inGitScope({ signal: stop.signal, env: workspace.gitEnv }, work);
  } finally {
    stop.end();
  }
}

/** `signal`, which a new STOP in control.txt also aborts, until `end` is called. */
export function stopSignal(pairing: Site['pairing'], signal: AbortSignal): { signal: AbortSignal; end(): void } {
  const { dir } = pairing.place;
  // A STOP that waits beside a pairing which has nothing left to stop means nothing.
  const idle = pairing.state.status === 'stopped' ? readControl(dir)?.stamp : undefined;
  return untilStopIn(dir, signal, (stamp) => stamp !== pairing.state.controlStamp && stamp !== idle);
}

/** The same for any folder's control.txt, and the saves of it that `count`. */
export function untilStopIn(dir: string, signal: AbortSignal, counts: (stamp: string) => boolean) {
  const stop = new AbortController();
  const look = () => {
    try {
      const edit = readControl(dir);
      if (edit?.word === 'STOP' && counts(edit.stamp)) stop.abort();
    } catch {
      // The tick reports a control.txt that cannot be read.
    }
  };
  const timer = setInterval(look, POLL_MS);
  return { signal: AbortSignal.any([signal, stop.signal]), look, end: () => clearInterval(timer) };
}
