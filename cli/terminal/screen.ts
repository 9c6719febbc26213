import { clearLine, cursorTo, type Interface, moveCursor } from 'node:readline';
import { oneLine } from '../../protocol/text.ts';
import { isBehind } from './output.ts';
import { print, style } from './style.ts';

/** Scrolling output. On a terminal a status line stays below it, and under that whatever the user is typing. */
export class Screen {
  readonly live = process.stdout.isTTY && process.env.TERM !== 'dumb';
  #status: (() => string) | undefined;
  #input: Interface | undefined;
  #drawn = false;
  #timer: NodeJS.Timeout | undefined;

  constructor() {
    process.stdout.on('drain', () => {
      if (!this.#drawn) this.#draw();
    });
  }

  print(text: string): void {
    this.#erase();
    print(text);
    this.#draw();
  }

  /** `ticking`: it shows a time, and is drawn again every second. */
  setStatus(status: () => string, ticking: boolean): void {
    if (!this.live) return;
    this.#status = status;
    if (ticking) this.#timer ??= setInterval(() => this.#redraw(), 1000).unref();
    else {
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
    this.#redraw();
  }

  /** Keeps the line that `input` edits intact under the output. */
  attach(input: Interface): void {
    if (!this.live) return;
    this.#input = input;
    // Enter has scrolled the typed line up, with the status line above it.
    input.prependListener('line', (line) => {
      if (!this.#drawn) return;
      const rows = Math.floor((input.getPrompt().length + line.length) / (process.stdout.columns || 80)) + 1;
      this.#clearUp(rows + 1);
      this.#draw();
    });
  }

  detach(): void {
    this.#erase();
    this.#input = undefined;
  }

  close(): void {
    clearInterval(this.#timer);
    this.#erase();
    this.#status = undefined;
  }

  #redraw(): void {
    this.#erase();
    this.#draw();
  }

  #erase(): void {
    if (this.#drawn) this.#clearUp(1 + (this.#input?.getCursorPos().rows ?? 0));
  }

  #clearUp(rows: number): void {
    cursorTo(process.stdout, 0);
    moveCursor(process.stdout, 0, -rows);
    process.stdout.write('\x1b[0J');
    this.#drawn = false;
  }

  #draw(): void {
    // In a backlog the status would be stale, and would crowd out the lines that matter.
    if (!this.#status || isBehind(process.stdout)) return;
    // Wrapping is off for this line, so that it is one row whatever characters it holds.
    const status = style.dim(oneLine(this.#status(), Math.max(20, (process.stdout.columns || 80) - 1)));
    process.stdout.write(`\x1b[?7l${status}\x1b[?7h\n`);
    this.#drawn = true;
    if (!this.#input) return;
    // readline moves up by the rows that it believes its line has, before it draws it.
    process.stdout.write('\n'.repeat(this.#input.getCursorPos().rows));
    clearLine(process.stdout, 0);
    this.#input.prompt(true);
  }
}
