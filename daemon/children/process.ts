import type { Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { Tail } from '../../processes/output.ts';
import type { ProcessOwner } from '../../processes/owner.ts';
import { runOwned } from '../../processes/run.ts';
import { type FromChild, messageReader, type ToChild } from '../../protocol/research/child-messages.ts';
import { oneLine } from '../../protocol/text.ts';

export interface JobProcess {
  send(message: ToChild): void;
  stop(): void;
  /** Says how it ended, once it and all that it started have. */
  exited: Promise<string>;
}

/** Long enough for the job to end its agents and write its handoff. */
const GRACE_MS = 3500;

export function startJobProcess(
  owner: ProcessOwner,
  start: ToChild & { type: 'start' },
  onMessage: (message: FromChild) => void,
): JobProcess {
  const stop = new AbortController();
  const stderr = new Tail(1500);
  let stdin: Writable | undefined;
  const send = (message: ToChild) => void stdin?.write(`${JSON.stringify(message)}\n`);
  const exited = runOwned(owner, {
    argv: [process.execPath, fileURLToPath(new URL('../../research/jobs/child.js', import.meta.url))],
    cwd: start.project,
    name: 'a research job',
    signal: stop.signal,
    graceMs: GRACE_MS,
    input(stream) {
      stdin = stream;
      send(start);
    },
    onStdout: messageReader(onMessage),
    onStderr: (chunk) => stderr.write(chunk),
  }).then(({ exitCode, signal, spawnError }) => {
    const how = spawnError?.message ?? (signal ? `it was ended by ${signal}` : `it exited with code ${exitCode}`);
    return `${how}. ${oneLine(stderr.text(), 1500)}`.trim();
  });
  return { send, stop: () => stop.abort(), exited };
}
