import { appendFileSync, lstatSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprint, inFolder, readIfPresent, setAside } from './files.ts';

/** log.md. It is only ever written in place, so that `tail -f` keeps following it. */
export class Log {
  readonly #path: string;
  #seen: string | undefined;
  #size = 0;

  constructor(dir: string) {
    this.#path = join(dir, 'log.md');
  }

  append(lines: readonly string[]): void {
    if (lines.length) this.#add(render(lines));
  }

  get intact(): boolean {
    return this.#seen !== undefined && fingerprint(this.#path) === this.#seen;
  }

  /**
   * Brings the file in line with the journal's lines. With `keepForeign`, lines that someone else added stay, and
   * are returned for the journal. `unwritten` is how many of the last lines a crash may have kept from it.
   */
  reconcile(
    expected: readonly string[],
    keepForeign: boolean,
    unwritten: number,
  ): { rebuilt: boolean; foreign: string[] } {
    const found = readIfPresent(this.#path);
    const [actual, wanted] = [found ?? '', render(expected)];
    this.#size = Buffer.byteLength(actual);
    if (found !== undefined && wanted.startsWith(actual)) {
      const missing = wanted.slice(actual.length);
      this.#add(missing);
      return { rebuilt: missing.split('\n').length - 1 > unwritten, foreign: [] };
    }
    const { foreign, missing } = compare(expected, actual);
    if (keepForeign && missing.length <= 5 && found !== undefined) {
      this.#add((actual.endsWith('\n') ? '' : '\n') + render(missing));
      return { rebuilt: false, foreign };
    }
    const kept = keepForeign ? foreign : [];
    if (lstatSync(this.#path, { throwIfNoEntry: false })?.isFile() === false) setAside(this.#path);
    const text = wanted + render(kept);
    inFolder(this.#path, () => writeFileSync(this.#path, text));
    this.#size = Buffer.byteLength(text);
    this.#seen = fingerprint(this.#path);
    return { rebuilt: expected.length > unwritten || actual !== '', foreign: kept };
  }

  #add(text: string): void {
    inFolder(this.#path, () => appendFileSync(this.#path, text));
    this.#size += Buffer.byteLength(text);
    // Any other size means that someone wrote in between.
    const alone = statSync(this.#path, { throwIfNoEntry: false })?.size === this.#size;
    this.#seen = alone ? fingerprint(this.#path) : undefined;
  }
}

function render(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}

function compare(expected: readonly string[], actual: string): { foreign: string[]; missing: string[] } {
  const unmatched = new Map<string, number>();
  for (const line of expected) unmatched.set(line, (unmatched.get(line) ?? 0) + 1);
  const take = (line: string) => {
    const left = unmatched.get(line) ?? 0;
    if (left) unmatched.set(line, left - 1);
    return left > 0;
  };
  const lines = actual === '' ? [] : actual.replace(/\r?\n$/, '').split(/\r?\n/);
  const foreign = lines.filter((line) => !take(line));
  return { foreign, missing: expected.filter(take) };
}
