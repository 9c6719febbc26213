import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { EXIT, LoopdError } from '../protocol/errors.ts';
import { despiteDeletion } from './deletion.ts';
import { fingerprint, inFolder, isAbsent, naming, readAt, setAside, syncFolder, temporaryName } from './files.ts';
import { type Entry, encodeLine, JOURNAL_FORMAT, JournalDamage, readJournal, type Scan } from './journal-format.ts';
import { hasMirror, mirrorPath } from './mirror.ts';

const APPEND_ONLY = fs.constants.O_WRONLY | fs.constants.O_APPEND;

export const journalPath = (dir: string) => join(dir, 'journal.jsonl');

/**
 * The append-only record of a pairing or a job, opened by the holder of its lock. While it is open, a mirror
 * outside the project gets each line first, and the journal is restored from it if anything else touches it.
 */
export class Journal<Fact> {
  /** What opening it had to mend, for the log. */
  readonly repairs: string[] = [];
  readonly #kind: string;
  readonly #path: string;
  readonly #mirror: string;
  readonly #seen = new Map<string, string | undefined>();
  #lines = 0;

  constructor(dir: string, kind: string, onEntry: (entry: Entry<Fact>) => void) {
    this.#kind = kind;
    this.#path = journalPath(dir);
    this.#mirror = mirrorPath(dir);
    if (bestJournal(dir, kind) === this.#mirror) this.repairs.push(...this.#restore());
    if (isFile(this.#path)) this.#replay(onEntry);
    else if (fs.existsSync(this.#path)) setAside(this.#path);
    if (this.#lines === 0) {
      const header = encodeLine(++this.#lines, { format: JOURNAL_FORMAT, kind, id: randomUUID() });
      inFolder(this.#path, () => append(this.#path, header, true, 'a'));
      syncFolder(dir);
    }
    this.#copy(this.#path, this.#mirror);
  }

  /** Returns once the entry is on disk. Call `heal` first. */
  append(entry: Entry<Fact>): void {
    const line = encodeLine(this.#lines + 1, entry);
    const missed = [this.#mirror, this.#path].filter((path) => !this.#extend(path, line));
    if (missed.length === 2) throw this.#bothLost();
    this.#lines += 1;
  }

  get intact(): boolean {
    return this.#untouched(this.#path);
  }

  /** Restores whichever of the two copies was changed from the other, and says what it did. */
  heal(): string[] {
    const mirrorIntact = this.#untouched(this.#mirror);
    if (this.intact) {
      if (!mirrorIntact) this.#copy(this.#path, this.#mirror);
      return [];
    }
    if (mirrorIntact) return this.#restore();
    throw this.#bothLost();
  }

  read(onEntry: (entry: Entry<Fact>) => void): void {
    readJournal(this.#mirror, this.#kind, onEntry);
  }

  /** For a clean exit only: without the mirror, deleting the folder gives a fresh start. */
  dropMirror(): void {
    if (this.intact) fs.rmSync(this.#mirror, { force: true });
  }

  /** False if the copy was changed or removed this instant: the other has the line, and `heal` brings it over. */
  #extend(path: string, line: Buffer): boolean {
    if (!this.#untouched(path)) return false;
    try {
      this.#seen.set(path, append(path, line, path === this.#path));
      return true;
    } catch (error) {
      if (isAbsent(error)) return false;
      throw error;
    }
  }

  #bothLost(): LoopdError {
    return new LoopdError(
      `${this.#path} and its mirror were both changed or removed, so loopd cannot go on. Run the command again.`,
      EXIT.failed,
    );
  }

  #replay(onEntry: (entry: Entry<Fact>) => void): void {
    const { lines, bytes, torn } = readJournal(this.#path, this.#kind, onEntry);
    this.#lines = lines;
    if (torn) {
      fs.truncateSync(this.#path, bytes);
      this.repairs.push(`dropped the torn last line of journal.jsonl (line ${lines + 1})`);
    } else if (bytes > 0 && readAt(this.#path, bytes - 1, 1)[0] !== 10) {
      append(this.#path, Buffer.from('\n'), true);
    }
  }

  #restore(): string[] {
    const present = fs.existsSync(this.#path);
    const lagging = present && isPrefix(this.#path, this.#mirror);
    const behind = lagging ? readAt(this.#mirror, fs.statSync(this.#path).size, Number.POSITIVE_INFINITY) : undefined;
    const kept = present && !lagging ? ` (the changed one is ${basename(setAside(this.#path))})` : '';
    this.#copy(this.#mirror, this.#path);
    // A crash during the two writes of one line is no damage.
    if (behind && !behind.subarray(0, -1).includes(10)) return [];
    return [`journal.jsonl was ${present ? 'changed' : 'removed'}: restored from its mirror${kept}`];
  }

  #copy(from: string, to: string): void {
    despiteDeletion(dirname(to), () => this.#copyOnce(from, to));
  }

  #copyOnce(from: string, to: string): void {
    const temporary = temporaryName(to);
    try {
      inFolder(temporary, () => fs.copyFileSync(from, temporary, fs.constants.COPYFILE_FICLONE));
      if (to === this.#path) append(temporary, Buffer.alloc(0), true);
      if (fs.lstatSync(to, { throwIfNoEntry: false })?.isDirectory()) setAside(to);
      fs.renameSync(temporary, to);
    } catch (error) {
      fs.rmSync(temporary, { force: true });
      if (isFile(from)) throw Object.assign(error as Error, { path: to });
      throw new LoopdError(`${from} was removed while loopd was reading it. Run the command again.`, EXIT.failed);
    }
    if (to === this.#path) syncFolder(dirname(to));
    for (const path of [from, to]) this.#seen.set(path, fingerprint(path));
  }

  #untouched(path: string): boolean {
    const now = fingerprint(path);
    return now !== undefined && now === this.#seen.get(path);
  }
}

/** The path of the copy to believe: the journal, or the mirror that a crash left behind. */
export function bestJournal(dir: string, kind: string): string | undefined {
  const [path, mirror] = [journalPath(dir), mirrorPath(dir)];
  const own = isFile(path) ? path : undefined;
  if (!hasMirror(dir)) return own;
  const { size } = fs.statSync(mirror);
  if (own && fs.statSync(own).size === size && isPrefix(mirror, own, size)) return own;
  const mirrored = scan(mirror, kind);
  if (!own || !mirrored) return mirrored ? mirror : own;
  // The mirror is not synced, so after a power cut it may be the shorter one, or end in rubbish.
  const holdsMirror = isPrefix(mirror, path, mirrored.bytes);
  return holdsMirror && (fs.statSync(path).size === mirrored.bytes || scan(path, kind)) ? path : mirror;
}

/** Undefined if the copy is damaged or empty. */
function scan(path: string, kind: string): Scan | undefined {
  try {
    const found = readJournal(path, kind, () => {});
    return found.lines > 0 ? found : undefined;
  } catch (error) {
    if (error instanceof JournalDamage) return undefined;
    throw error;
  }
}

function isFile(path: string): boolean {
  return fs.statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}

/** Whether `long` begins with the first `size` bytes of `short`. */
function isPrefix(short: string, long: string, size = fs.statSync(short).size): boolean {
  if (!isFile(short) || !isFile(long) || size > fs.statSync(long).size) return false;
  const chunk = 1024 * 1024;
  for (let position = 0; position < size; position += chunk) {
    const length = Math.min(chunk, size - position);
    if (!readAt(short, position, length).equals(readAt(long, position, length))) return false;
  }
  return true;
}

/** By default it never creates the file: a journal of one line must not pass for the whole. */
function append(path: string, bytes: Buffer, sync: boolean, flags: string | number = APPEND_ONLY): string | undefined {
  const fd = fs.openSync(path, flags, 0o600);
  try {
    return naming(path, () => {
      fs.writeFileSync(fd, bytes);
      // Taken before the slow sync, so that a change in that time shows.
      const print = fingerprint(path);
      if (sync) fs.fdatasyncSync(fd);
      return print;
    });
  } finally {
    fs.closeSync(fd);
  }
}
