import type { Config } from '../config/schema.ts';
import { lineReader } from '../lines.ts';
import type { Parent } from '../stored/job-facts.ts';
import type { Grant } from '../stored/values.ts';

// A daemon and its child job exchange JSON lines on the child's stdin and stdout. The messages carry requests and
// hints only: what a job has done, spent and written is read from its journal.

export type ToChild =
  /** `liftedAt` is when the user last ended the waits. */
  | { type: 'start'; project: string; kind: string; topic: string; config: Config; parent: Parent; liftedAt: number }
  /** Answers the `wake`. */
  | { type: 'permit'; grant: Grant }
  /** The user has ended the waits, or changed the config. */
  | { type: 'retry'; config: Config };

export type FromChild =
  /** Asks to start a turn, one of `turns` that wait, and asks for no other meanwhile. No answer comes while the pairing is paused or at a limit. */
  | { type: 'wake'; turns: number }
  /** The job's journal has grown. */
  | { type: 'recorded'; id: string }
  /** Another process is running this job. */
  | { type: 'busy'; id: string }
  | { type: 'refused'; message: string };

/** Turns the chunks of a stream into its messages. Lines that are no message, such as a preload's, are skipped. */
export function messageReader<Message>(onMessage: (message: Message) => void): (chunk: Uint8Array) => void {
  return lineReader((line) => {
    if (line.startsWith('{"type":')) onMessage(JSON.parse(line));
  });
}
