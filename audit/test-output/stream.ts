import { stripVTControlCharacters } from 'node:util';
import { cargoTest } from './cargo.ts';
import { goTest } from './go.ts';
import { jest } from './jest.ts';
import { mocha } from './mocha.ts';
import { nodeTest } from './node.ts';
import { otherRunners } from './others.ts';
import { pytest } from './pytest.ts';
import type { LineReader, Report, Runner } from './runner.ts';
import { vitest } from './vitest.ts';

const RUNNERS = [nodeTest, jest, vitest, mocha, pytest, goTest, cargoTest, otherRunners];

/** No runner's summary is longer. Passing over the rest bounds both memory and each pattern's time. */
const LONGEST_LINE = 600;
/** A summary has one of these, and most other output is turned away by this one search. */
const CUE = /test|pass|fail|ok|skip|deselect|warning|cover|bench|example|runs?,|specs?,|✔|%\]/i;
/** `packages/a test: ` (pnpm), `@app/a:test: ` (turbo, lerna), `[a] ` (concurrently), `web-1  | ` (compose). */
export const PREFIX = /^(?:[^\s:]+ [\w:.-]+: |\S+: |\[[^\]]+\]:? |[\w.-]+ +\| )/;
const MOST_PREFIXES = 200;

export type Reports = Map<Runner, Set<Report>>;

/** Finds the test runners' reports in a stream of output of any size, and adds them to `reports`. */
export class ReportStream {
  readonly #reports: Reports;
  readonly #decoder = new TextDecoder();
  /** Packages that run side by side mix their lines, so each prefix has readers of its own. */
  readonly #readers = new Map<string, [Runner, LineReader][]>();
  #openLine = '';

  constructor(reports: Reports) {
    this.#reports = reports;
  }

  write(chunk: Uint8Array): void {
    if (someTestRan(this.#reports)) return;
    const text = this.#openLine + this.#decoder.decode(chunk, { stream: true });
    const end = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;
    this.#openLine = text.slice(end, end + LONGEST_LINE + 1);
    if (CUE.test(text)) for (const line of text.slice(0, end).split(/[\r\n]/)) this.#readLine(line);
  }

  end(): void {
    this.#readLine(this.#openLine);
    this.#openLine = '';
  }

  #readLine(raw: string): void {
    if (raw.length > LONGEST_LINE || !CUE.test(raw)) return;
    const line = stripVTControlCharacters(raw).trim();
    // Some of the runners' own lines look prefixed, as `test result: ok` does, so a line is read both ways.
    this.#offer('', line);
    const prefix = PREFIX.exec(line)?.[0];
    if (prefix) this.#offer(prefix, line.slice(prefix.length).trim());
  }

  #offer(prefix: string, line: string): void {
    let readers = this.#readers.get(prefix);
    if (!readers) {
      readers = RUNNERS.map((runner) => [runner, runner.newReader()]);
      if (prefix === '' || this.#readers.size < MOST_PREFIXES) this.#readers.set(prefix, readers);
    }
    for (const [runner, read] of readers) {
      const report = read(line);
      if (report) this.#reports.set(runner, (this.#reports.get(runner) ?? new Set<Report>()).add(report));
    }
  }
}

export function someTestRan(reports: Reports): boolean {
  return [...reports.values()].some((said) => said.has('ran'));
}
