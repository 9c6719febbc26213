import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { logLine } from '../protocol/log-line.ts';
import { outwaitDeletion } from './deletion.ts';
import { removeLeftovers } from './files.ts';
import { confirmProjectOf } from './folders.ts';
import { Journal, journalPath } from './journal.ts';
import type { Entry } from './journal-format.ts';
import { startOf } from './liveness.ts';
import { Log } from './log.ts';
import { hasMirror, tieMirrorTo } from './mirror.ts';
import { closeToOthers, makeFolder, privateFolder, stateRoot } from './paths.ts';

export interface StoreOptions<Fact> {
  project: string;
  dir: string;
  kind: 'pairing' | 'job' | 'run';
  /** Gets every entry that is already recorded, in order, before the constructor returns. */
  replay(entry: Entry<Fact>): void;
  /** Whether lines that someone else wrote into log.md stay. */
  keepForeignLog?(): boolean;
  /** Gets each new log line. */
  onLog?(line: string): void;
  /** Called when the journal has been put back, as the rest of the folder may have gone with it. */
  onRestored?(): void;
}

/** The journal and the log of a pairing, a job or a run, kept in step. Take the folder's lock first. */
export class Store<Fact> {
  readonly #options: StoreOptions<Fact>;
  readonly #journal: Journal<Fact>;
  readonly #log: Log;
  /** How often the journal had to be restored. When it grows, other files and the watcher may be gone too. */
  restorations = 0;
  /** The last holder did not exit cleanly. */
  readonly crashed: boolean;
  #fault: { error: unknown } | undefined;

  constructor(options: StoreOptions<Fact>) {
    this.#options = options;
    const lines: string[] = [];
    let lastLines = 0;
    makeFolder(options.project, options.dir);
    // A folder that a pair has shared by hand keeps its permissions.
    if (![journalPath(options.dir), join(options.dir, 'to-executor-1.md')].some(existsSync)) closeToOthers(options.dir);
    closeToOthers(stateRoot());
    for (const folder of [options.dir, join(options.dir, 'inbox'), privateFolder(options.dir)]) {
      removeLeftovers(folder, (pid) => startOf(pid) !== undefined);
    }
    this.crashed = hasMirror(options.dir);
    this.#journal = new Journal(options.dir, options.kind, (entry) => {
      for (const line of entry.log ?? []) lines.push(line);
      lastLines = entry.log?.length ?? 0;
      options.replay(entry);
    });
    tieMirrorTo(options.project, options.dir);
    this.#log = new Log(options.dir);
    if (this.#journal.repairs.some((repair) => repair.includes('mirror'))) this.restorations += 1;
    this.#mend(this.#journal.repairs, lines, this.crashed ? lastLines : 0);
  }

  /** Records facts and their log lines, all or nothing. Act on them only after this returns. */
  append(entry: Entry<Fact>): void {
    this.heal();
    this.#guarded(() => this.#write(entry));
  }

  get intact(): boolean {
    return this.#journal.intact && this.#log.intact;
  }

  /** Rebuilds the journal and the log if anything changed or removed them, and logs that. */
  heal(): void {
    this.#guarded(() => {
      const { project, dir, onRestored } = this.#options;
      confirmProjectOf(project);
      if (!this.intact && ![journalPath(dir), join(dir, 'log.md')].every(existsSync)) outwaitDeletion(dir);
      const repairs = this.#journal.heal();
      if (repairs.length) {
        this.restorations += 1;
        makeFolder(project, dir);
        onRestored?.();
      }
      if (repairs.length === 0 && this.#log.intact) return;
      const lines: string[] = [];
      this.read((entry) => {
        for (const line of entry.log ?? []) lines.push(line);
      });
      this.#mend(repairs, lines, 0);
    });
  }

  read(onEntry: (entry: Entry<Fact>) => void): void {
    this.#journal.read(onEntry);
  }

  /** Call it on a clean exit only. */
  close(): void {
    this.heal();
    this.#journal.dropMirror();
  }

  /**
   * An entry whose write failed may be on disk while the caller's state lacks it. Whatever the caller derives from
   * that state would contradict the journal, so the first failure is final, even if the disk recovers.
   */
  #guarded(write: () => void): void {
    if (this.#fault) throw this.#fault.error;
    try {
      write();
    } catch (error) {
      this.#fault = { error };
      throw error;
    }
  }

  #mend(repairs: string[], lines: string[], unwritten: number): void {
    const at = Date.now();
    const { rebuilt, foreign } = this.#log.reconcile(lines, this.#options.keepForeignLog?.() ?? false, unwritten);
    if (foreign.length) this.#journal.append({ at, facts: [], log: foreign });
    const all = rebuilt ? [...repairs, 'log.md was changed or removed: rebuilt from the journal'] : repairs;
    if (all.length) this.#write({ at, facts: [], log: all.map((repair) => logLine(at, 'loopd', 'repair', repair)) });
  }

  #write({ at, facts, log = [] }: Entry<Fact>): void {
    this.#journal.append(log.length ? { at, facts, log } : { at, facts });
    this.#log.append(log);
    for (const line of log) this.#options.onLog?.(line);
  }
}
