import { formatDuration } from '../../protocol/duration.ts';
import { parseLogLine } from '../../protocol/log-line.ts';
import { oneLine } from '../../protocol/text.ts';
import type { StandardStream } from '../terminal/outlet.ts';
import { isBehind } from '../terminal/output.ts';

/** A job's log lines, and under them a live line for each running step. Without a terminal, a line for each change. */
export class Progress {
  readonly #screen: StandardStream;
  readonly #live: boolean;
  readonly #steps = new Map<string, { state: string; since: number }>();
  readonly #timer: NodeJS.Timeout | undefined;
  #drawn = 0;

  constructor(screen: StandardStream) {
    this.#screen = screen;
    this.#live = Boolean(screen.isTTY) && process.env.TERM !== 'dumb';
    this.#timer = this.#live ? setInterval(() => this.#draw(), 1000).unref() : undefined;
  }

  log(line: string): void {
    const { tag, headline } = parseLogLine(line) ?? { tag: 'log', headline: line };
    // The result follows on stdout.
    if (!/^(done|failed|refused)$/.test(tag)) this.say(`[${tag}] ${headline}`);
  }

  say(line: string): void {
    this.#draw(`${line}\n`);
  }

  update(step: string, state: string | null): void {
    const known = this.#steps.get(step);
    if (state === known?.state) return;
    if (state === null) this.#steps.delete(step);
    else this.#steps.set(step, { state, since: known?.since ?? Date.now() });
    this.#draw(this.#live || state === null ? '' : `[${oneLine(step, 40)}] ${state}\n`);
  }

  close(): void {
    clearInterval(this.#timer);
    this.#steps.clear();
    this.#draw();
  }

  #draw(above = ''): void {
    const lines = [...(this.#live && !isBehind(this.#screen) ? this.#steps : [])].map(([step, { state, since }]) => {
      const elapsed = formatDuration(Math.max(1000, Date.now() - since));
      const line = `  ${oneLine(step, 24).padEnd(10)} ${elapsed.padStart(7)}  ${state}`;
      // Wrapping is switched off for the line, or a long or wide one would throw the count of lines off.
      return `\x1b[?7l${line.slice(0, (this.#screen.columns || 80) - 1)}\x1b[?7h\n`;
    });
    const text = `${this.#drawn ? `\x1b[${this.#drawn}F\x1b[J` : ''}${above}${lines.join('')}`;
    this.#drawn = lines.length;
    if (text) this.#screen.write(text);
  }
}
