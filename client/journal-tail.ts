import { readAt } from '../notebooks/files.ts';
import { checksumHolds, type Entry, JOURNAL_FORMAT, readJournal } from '../notebooks/journal-format.ts';

/** Where one line lies in a journal. */
export interface Span {
  start: number;
  length: number;
}

const CHUNK = 1024 * 1024;

/** Follows a journal that a daemon may be writing: each call reads only the lines that are new. */
export class JournalTail<Fact> {
  readonly #path: string;
  readonly #kind: string;
  #lines = 0;
  #end = 0;
  #lastLine: Buffer = Buffer.alloc(0);

  constructor(path: string, kind: string) {
    this.#path = path;
    this.#kind = kind;
  }

  /** False if the file no longer holds what was read from it: it was removed, cut or replaced by another. */
  get continues(): boolean {
    try {
      const { length } = this.#lastLine;
      return this.#read({ start: this.#end - length, length }).equals(this.#lastLine);
    } catch {
      return false;
    }
  }

  readNew(onEntry: (entry: Entry<Fact>, span: Span) => void): void {
    for (let length = CHUNK; ; ) {
      const chunk = this.#read({ start: this.#end, length });
      let start = 0;
      for (let stop = chunk.indexOf(10); stop !== -1; stop = chunk.indexOf(10, start)) {
        if (!this.#take(chunk.subarray(start, stop + 1), onEntry)) {
          // The daemon's own reader tells a torn end from damage, and has the words for each fault.
          readJournal(this.#path, this.#kind, () => {});
          return;
        }
        start = stop + 1;
      }
      if (chunk.length < length) return;
      if (start === 0) length *= 2;
    }
  }

  /** Reads a line again, so that nobody has to keep its text. */
  entryAt(span: Span): Entry<Fact> {
    return JSON.parse(this.#read(span).toString());
  }

  #take(line: Buffer, onEntry: (entry: Entry<Fact>, span: Span) => void): boolean {
    const content = verified(line, this.#lines + 1);
    if (!content || (this.#lines === 0 && (content.kind !== this.#kind || content.format !== JOURNAL_FORMAT)))
      return false;
    if (this.#lines > 0) onEntry(content as unknown as Entry<Fact>, { start: this.#end, length: line.length });
    this.#lines += 1;
    this.#end += line.length;
    this.#lastLine = line;
    return true;
  }

  #read({ start, length }: Span): Buffer {
    return readAt(this.#path, start, length);
  }
}

/** The line's content, if it has the expected number and its checksum holds. */
function verified(line: Buffer, number: number): Record<string, unknown> | undefined {
  if (!checksumHolds(line.subarray(0, -1))) return undefined;
  const content = JSON.parse(line.toString());
  return content.n === number ? content : undefined;
}
