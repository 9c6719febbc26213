import { existsSync } from 'node:fs';
import { agentEnvironment } from '../agents/environment.ts';
import { explainDiskFault } from '../notebooks/files.ts';
import type { Place } from '../notebooks/paths.ts';
import type { ProcessOwner } from '../processes/owner.ts';
import { runOwned } from '../processes/run.ts';
import { EXIT, errorMessage, LoopdError } from '../protocol/errors.ts';
import { configOf } from '../protocol/pairing/state.ts';
import type { StateFile } from '../protocol/pairing/state-file.ts';
import type { Notice } from '../protocol/pairing/update.ts';
import { stateFile } from '../protocol/pairing/view.ts';
import { oneLine } from '../protocol/text.ts';
import type { Context } from './context.ts';

const TIMEOUT_MS = 10_000;
/** What is left to a notice that is still on its way when the user says STOP. */
const AFTER_STOP_MS = 2000;

/** Runs the `notify` program beside the pairing. Whatever it does, the worst outcome is a line in the log. */
export function notifier({ pairing, owner }: Context, signal: AbortSignal) {
  const pending = new Set<Promise<void>>();
  const hurry = new AbortController();

  async function run(argv: string[], notice: Notice): Promise<void> {
    const { place, state } = pairing;
    const facts = aboutPairing(place, stateFile(state));
    const call = { argv, project: place.project, notice, facts, signal: AbortSignal.any([signal, hurry.signal]) };
    const text = await runNotifyProgram(owner, call);
    if (text) pairing.dispatch({ type: 'remark', tag: 'notify', text });
  }

  function send(notice: Notice): void {
    const { notify } = configOf(pairing.state);
    if (!notify) return;
    // A disk fault that keeps this from being logged ends the daemon at its next write.
    const sent = run(notify, notice).catch(() => {});
    pending.add(sent);
    void sent.then(() => pending.delete(sent));
  }

  return {
    send,
    /** The daemon is about to end on this error. A refusal is no failure: its user is still at the terminal. */
    failed(error: unknown): void {
      const cause = explainDiskFault(error);
      if (!pairing.state.settings || (cause instanceof LoopdError && cause.exitCode !== EXIT.failed)) return;
      send({ event: 'failed', message: oneLine(errorMessage(cause), 2000) });
    },
    async drain(): Promise<void> {
      const { status, reason } = pairing.state;
      const timer =
        status === 'stopped' && reason === 'user' ? setTimeout(() => hurry.abort(), AFTER_STOP_MS) : undefined;
      await Promise.all(pending);
      clearTimeout(timer);
    },
  };
}

export function aboutPairing({ pairing, dir }: Place, file: StateFile): object {
  const { status, reason, seq_to_executor: seq, next_wake, usage, caveats } = file;
  return { pairing, notebook: dir, status, reason, seq, next_wake, usage, caveats };
}

/** Resolves to a line for the log, if the program failed. */
export async function runNotifyProgram(
  owner: ProcessOwner,
  {
    argv,
    project,
    notice,
    facts,
    signal,
  }: { argv: string[]; project: string; notice: Notice; facts: object; signal: AbortSignal },
): Promise<string | undefined> {
  const { event, message } = notice;
  const result = await runOwned(owner, {
    argv,
    // The notice may be that the project has gone.
    cwd: existsSync(project) ? project : '/',
    name: 'the notify program',
    usersTmux: true,
    env: agentEnvironment(process.env),
    input: `${JSON.stringify({ format: 1, event, message, time: new Date().toISOString(), project, ...facts })}\n`,
    signal,
    timeoutMs: TIMEOUT_MS,
  });
  if (result.exitCode === 0 || result.cancelled) return undefined;
  const ending = result.timedOut ? `no end after ${TIMEOUT_MS / 1000} s` : `exit ${result.exitCode ?? result.signal}`;
  return `the notify program failed on "${event}": ${result.spawnError?.message ?? ending}`;
}
