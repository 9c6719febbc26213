import { join } from 'node:path';
import { createOnce } from '../../notebooks/files.ts';
import { Store } from '../../notebooks/store.ts';
import { logLine, type Who } from '../../protocol/log-line.ts';
import { applyJobFact, emptyJob } from '../../protocol/research/job-state.ts';
import type { JobFact } from '../../protocol/stored/job-facts.ts';
import { Views } from './views.ts';

export type Note = [tag: string, headline: string, who?: Who];

export interface Listeners {
  onLog?(line: string): void;
  /** Called after each entry is on disk. */
  onRecord?(): void;
}

const SHOWN: ReadonlySet<JobFact['type']> = new Set(['started', 'covered', 'round', 'handoff']);

/** A job's journal, its state, and the files that follow from them. Take the folder's lock first. */
export class JobRecord {
  readonly state = emptyJob();
  readonly #dir: string;
  readonly #store: Store<JobFact>;
  readonly #views: Views;
  readonly #listeners: Listeners;
  #opening: { facts: JobFact[]; notes: Note[] } | undefined;
  #restorations = 0;

  constructor(project: string, dir: string, listeners: Listeners, onRestored: () => void) {
    this.#dir = dir;
    this.#listeners = listeners;
    this.#views = new Views(dir);
    this.#store = new Store<JobFact>({
      project,
      dir,
      kind: 'job',
      replay: ({ at, facts }) => {
        for (const fact of facts) applyJobFact(this.state, fact, at);
      },
      onLog: listeners.onLog,
      onRestored,
    });
  }

  /** Holds these back until something else is recorded, so that an invocation that changes nothing leaves no trace. */
  openWith(facts: JobFact[], ...notes: Note[]): void {
    this.#opening = { facts, notes };
  }

  get untouched(): boolean {
    return this.#opening !== undefined;
  }

  add(added: JobFact[], ...notes: Note[]): void {
    const at = Date.now();
    // Through JSON, so that this run sees exactly what a later one will read.
    const facts: JobFact[] = JSON.parse(JSON.stringify([...(this.#opening?.facts ?? []), ...added]));
    const log = [...(this.#opening?.notes ?? []), ...notes].map(([tag, headline, who = 'loopd']) =>
      logLine(at, who, tag, headline),
    );
    if (facts.length + log.length === 0) return;
    this.#store.append({ at, facts, log });
    this.#opening = undefined;
    for (const fact of facts) applyJobFact(this.state, fact, at);
    if (this.#restorations !== this.#store.restorations) {
      this.#restorations = this.#store.restorations;
      this.#views.distrust();
      createOnce(join(this.#dir, 'control.txt'), this.state.held ? 'PAUSE\n' : 'RUN\n');
      this.#show(false);
    } else if (facts.some(({ type }) => SHOWN.has(type))) {
      this.#show(false);
    }
    this.#listeners.onRecord?.();
  }

  /** Compares every derived file with the journal and mends it. Says whether all are now right. */
  verify(): boolean {
    this.#views.distrust();
    return this.state.runs === 0 || this.#show(true);
  }

  close(): void {
    this.#store.close();
  }

  #show(asRepair: boolean): boolean {
    const { rewritten, problems } = this.#views.update(this.state);
    const told =
      asRepair && rewritten.length ? [`rebuilt from the journal: ${rewritten.join(', ')}`, ...problems] : problems;
    const at = Date.now();
    if (told.length)
      this.#store.append({ at, facts: [], log: told.map((line) => logLine(at, 'loopd', 'repair', line)) });
    return problems.length === 0;
  }
}
