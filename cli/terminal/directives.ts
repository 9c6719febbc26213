import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { postNote, writeWord } from '../../client/steering.ts';
import type { Place } from '../../notebooks/paths.ts';
import { parseTyped, type Typed } from '../../protocol/control.ts';
import { errorMessage } from '../../protocol/errors.ts';
import { printable } from '../../protocol/text.ts';
import { isBehind } from './output.ts';
import type { Screen } from './screen.ts';
import { style } from './style.ts';

/** Takes lines typed in the daemon's terminal, through the same files as the commands. Returns how to stop. */
export function listenForDirectives(place: Place, screen: Screen): () => void {
  if (process.stdin.isTTY && inBackground()) return () => {};
  const terminal = process.stdin.isTTY && screen.live;
  let asked: Extract<Typed, { kind: 'unsure' }> | undefined;

  const complain = (error: unknown) => screen.print(style.red(`That was not taken: ${printable(errorMessage(error))}`));

  const take = (line: string) => {
    const question = asked;
    asked = undefined;
    const typed = parseTyped(line);
    if (question) {
      const yes = /^y(es)?$/i.test(line.trim());
      if (yes) writeWord(place, question.word, question.note);
      else postNote(place.dir, question.note);
      if (yes || /^(no?|note)?$/i.test(line.trim())) return;
    }
    if (typed?.kind === 'control') writeWord(place, typed.word, typed.note);
    else if (typed?.kind === 'note') postNote(place.dir, typed.note);
    else if (typed?.kind === 'hold') {
      import('../../client/holds.ts')
        .then((holds) => holds[typed.verb](place, typed.text))
        .then((message) => screen.print(printable(message)), complain);
    } else if (typed) {
      asked = typed;
      const verb = typed.word.toLowerCase();
      screen.print(
        style.yellow(`Do you mean to ${verb} the pairing? y: ${verb} it. n or Enter: only send the line as a note.`),
      );
    }
  };

  const guarded = (line: string) => {
    try {
      take(line);
    } catch (error) {
      complain(error);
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
