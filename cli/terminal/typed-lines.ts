import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { errorMessage } from '../../protocol/errors.ts';
import { printable } from '../../protocol/text.ts';
import { isBehind } from './output.ts';
import type { Screen } from './screen.ts';
import { style } from './style.ts';

export function complainOn(screen: Screen): (error: unknown) => void {
  return (error) => screen.print(style.red(`That was not taken: ${printable(errorMessage(error))}`));
}

/** Hands `take` each line that is typed, and an empty one at the end. Returns how to stop. */
export function listenForLines(screen: Screen, take: (line: string) => void): () => void {
  if (process.stdin.isTTY && inBackground()) return () => {};
  const terminal = process.stdin.isTTY && screen.live;
  const guarded = (line: string) => {
    try {
      take(line);
    } catch (error) {
      complainOn(screen)(error);
    }
  };

  let listening = true;
  const listen = (): void => {
    const lines = createInterface({ input: process.stdin, output: terminal ? process.stdout : undefined, terminal });
    if (terminal) screen.attach(lines);
    lines.on('line', (line) => listening && guarded(line));
    // While readline has the terminal, Ctrl-C is a key and not a signal.
    lines.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
    lines.on('SIGCONT', () => lines.resume());
    lines.on('error', () => {});
    lines.on('close', () => {
      screen.detach();
      // Ctrl-D closes readline and not the terminal, where a later "stop" must still be heard.
      if (!listening || !terminal || !process.stdin.readable) return;
      listen();
      screen.print(style.yellow('The daemon is still up. To end it, type "stop" or press Ctrl-C.'));
    });
  };
  listen();
  return () => {
    listening = false;
    // A line whose question is still open is kept as a note.
    guarded('');
    // Closing readline would leave raw mode with a call that waits for the terminal's reader. Node's exit does it
    // with one that does not.
    screen.detach();
    // While a slow terminal catches up, Ctrl-C must still be heard.
    if (terminal && isBehind(process.stdout)) process.stdin.unref();
    else process.stdin.destroy();
  };
}

/** Reading the terminal from a background job would suspend the daemon. */
function inBackground(): boolean {
  if (process.platform !== 'linux') return false;
  const [, , group, , , foreground] = readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1)?.split(' ') ?? [];
  return foreground !== '-1' && group !== foreground;
}
