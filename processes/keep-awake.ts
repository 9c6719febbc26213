import { oneLine } from '../protocol/text.ts';
import { Tail } from './output.ts';
import type { ProcessOwner } from './owner.ts';
import { isRunnable } from './path.ts';
import { runOwned } from './run.ts';

/** Each ends by itself when loopd does: one watches its pid, the other a pipe from it. */
const INHIBITORS = [
  ['caffeinate', '-i', '-w', `${process.pid}`],
  ['systemd-inhibit', '--what=idle', '--who=loopd', '--why=Coding agents are at work', '/bin/sh', '-c', 'read _'],
];

/** Keeps the machine from idle sleep, where it has a program for that. Closing a lid still puts it to sleep. */
export class KeepAwake {
  readonly #owner: ProcessOwner;
  readonly #warn: (text: string) => void;
  #argv = INHIBITORS.find(([program = '']) => isRunnable(program, process.env.PATH, '/'));
  #hold: AbortController | undefined;
  #ended: Promise<unknown> = Promise.resolve();

  constructor(owner: ProcessOwner, warn: (text: string) => void) {
    // The shell that goes down with the inhibitor is no news.
    this.#owner = { ...owner, noteLeftovers() {} };
    this.#warn = warn;
  }

  set(wanted: boolean): void {
    if (wanted && this.#argv && !this.#hold) {
      this.#hold = new AbortController();
      // A disk fault that keeps the warning from being logged ends loopd at its next write.
      this.#ended = Promise.allSettled([this.#ended, this.#inhibit(this.#argv, this.#hold.signal)]).then(() => {});
    } else if (!wanted) {
      this.#hold?.abort();
      this.#hold = undefined;
    }
  }

  async close(): Promise<void> {
    this.set(false);
    await this.#ended;
  }

  async #inhibit(argv: string[], signal: AbortSignal): Promise<void> {
    const stderr = new Tail(1024);
    const onStderr = (chunk: Buffer) => stderr.write(chunk);
    const result = await runOwned(this.#owner, { argv, cwd: '/', input() {}, signal, onStderr });
    if (signal.aborted) return;
    this.#argv = undefined;
    const why = oneLine(stderr.text()) || result.spawnError?.message || `exit ${result.exitCode ?? result.signal}`;
    this.#warn(`${argv[0]} ended (${why}), so the machine may fall asleep. Set keep_awake: false to silence this`);
  }
}
