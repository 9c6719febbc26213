import { existsSync } from 'node:fs';
import { agentEnvironment } from '../../agents/environment.ts';
import type { ProcessOwner } from '../../processes/owner.ts';
import { runOwned } from '../../processes/run.ts';
import type { eventJson } from '../../protocol/notices/event-json.ts';

const TIMEOUT_MS = 10_000;

type EventJson = ReturnType<typeof eventJson>;

/** Resolves to a line for the log, if the program failed. */
export async function runNotifyProgram(
  owner: ProcessOwner,
  argv: string[],
  json: EventJson,
  signal: AbortSignal,
): Promise<string | undefined> {
  const result = await runOwned(owner, {
    argv,
    // The notice may be that the project has gone.
    cwd: existsSync(json.project) ? json.project : '/',
    name: 'the notify program',
    usersTmux: true,
    env: agentEnvironment(process.env),
    input: `${JSON.stringify(json)}\n`,
    signal,
    timeoutMs: TIMEOUT_MS,
  });
  if (result.exitCode === 0 || result.cancelled) return undefined;
  const ending = result.timedOut ? `no end after ${TIMEOUT_MS / 1000} s` : `exit ${result.exitCode ?? result.signal}`;
  return `the notify program failed on "${json.event}": ${result.spawnError?.message ?? ending}`;
}

/** Runs the `notify` program beside the work, once for each event: a second run might not be harmless. */
export function programRunner(owner: ProcessOwner, signal: AbortSignal, log: (text: string) => void) {
  const pending = new Set<Promise<void>>();
  const hurry = new AbortController();
  return {
    run(argv: string[] | undefined, json: EventJson): void {
      if (!argv) return;
      const sent = runNotifyProgram(owner, argv, json, AbortSignal.any([signal, hurry.signal]))
        .then((problem) => void (problem && log(problem)))
        // A disk fault that keeps this from being logged ends the daemon at its next write.
        .catch(() => {})
        .finally(() => pending.delete(sent));
      pending.add(sent);
    },
    async drain(withinMs?: number): Promise<void> {
      const timer = withinMs === undefined ? undefined : setTimeout(() => hurry.abort(), withinMs);
      await Promise.all(pending);
      clearTimeout(timer);
    },
  };
}
