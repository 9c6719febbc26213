import { join } from 'node:path';
import { explainDiskFault, fingerprint, readJsonObject } from '../../notebooks/files.ts';
import { readState } from '../../notebooks/history.ts';
import { journalPath } from '../../notebooks/journal.ts';
import { holderOf, STEERING } from '../../notebooks/lock.ts';
import { hasNotebook, listPairingNames, type Place, realPath } from '../../notebooks/paths.ts';
import { readPresent } from '../../notebooks/present.ts';
import { withholdSecretsOf } from '../../notebooks/secrets.ts';
import type { Look } from '../../protocol/backlog/queue.ts';
import { errorMessage } from '../../protocol/errors.ts';
import { INITIAL_STATE, type PairingState } from '../../protocol/pairing/state.ts';
import type { StateFile } from '../../protocol/pairing/state-file.ts';
import { stateFile } from '../../protocol/pairing/view.ts';

export interface Card extends Look {
  place: Place;
  /** Of a pairing that is no ticket, only state.json is read. */
  state: PairingState;
  /** Why its journal cannot be read. */
  problem?: string;
}

/** A poll looks at this many quiet notebooks, in turn, so that it costs the same however long the queue is. */
const QUIET_PER_POLL = 12;
/** One that has just changed is likely to change again, and is looked at in every poll. */
const LIVELY_MS = 3000;

/** A run's picture of the project's pairings. Nothing is watched: 200 notebooks would need a thousand watches. */
export class Board {
  readonly cards = new Map<string, Card>();
  readonly #project: string;
  readonly #folders = new Map<string, { place: Place; paths: string[]; stamp: string }>();
  /** When each last changed. */
  readonly #lively = new Map<string, number>();
  #names: string[] = [];
  #listing: string | undefined;
  #next = 0;

  constructor(project: string) {
    this.#project = project;
  }

  /** Says whether anything has changed. It leaves out `busy`, which the run's own daemons have. */
  poll(busy: { has(name: string): boolean }, { all = false } = {}): boolean {
    const now = Date.now();
    let hasChanged = this.#list(now);
    for (const [name, changedAt] of this.#lively) {
      if (now - changedAt > LIVELY_MS && !this.cards.get(name)?.present.hasDaemon) this.#lively.delete(name);
    }
    const quiet = all ? this.#names : this.#names.slice(this.#next, this.#next + QUIET_PER_POLL);
    for (const name of new Set([...this.#lively.keys(), ...quiet])) {
      if (!busy.has(name) && this.look(name)) hasChanged = true;
    }
    this.#next = this.#next + QUIET_PER_POLL < this.#names.length ? this.#next + QUIET_PER_POLL : 0;
    return hasChanged;
  }

  /** Reads one notebook again if its files have changed, and says whether they have. */
  look(name: string, { anyway = false } = {}): boolean {
    const folder = this.#folders.get(name);
    if (!folder) return false;
    const { place, paths } = folder;
    const known = this.cards.get(name);
    const stamp = paths.map(stampOf).join();
    const isSame = stamp === folder.stamp && !anyway;
    if (isSame && !known?.present.hasDaemon) return false;
    const holder = stampOf(place.dir) ? holderOf(place.dir) : undefined;
    if (isSame && holder) return false;
    this.#lively.set(name, Date.now());
    // A command is halfway through recording its effect.
    if (holder?.purpose === STEERING && !anyway) return false;
    folder.stamp = holder?.purpose === STEERING ? '' : stamp;
    if (hasNotebook(place.dir)) this.cards.set(name, readCard(place, known));
    else this.cards.delete(name);
    return true;
  }

  /** A command is at work on a notebook, so what is known of that one is about to be out of date. */
  get isSettling(): boolean {
    const places = [...this.#lively.keys()].flatMap((name) => this.#folders.get(name)?.place ?? []);
    return places.some(({ dir }) => hasNotebook(dir) && holderOf(dir)?.purpose === STEERING);
  }

  #list(now: number): boolean {
    const root = join(this.#project, '.loopd');
    const listing = stampOf(root);
    if (listing === this.#listing) return false;
    this.#listing = listing;
    this.#names = listPairingNames(this.#project);
    const names = new Set(this.#names);
    const gone = [...this.#folders.keys()].filter((name) => !names.has(name));
    for (const name of gone) for (const map of [this.#folders, this.cards]) map.delete(name);
    for (const pairing of names) {
      if (this.#folders.has(pairing)) continue;
      const place = { project: this.#project, pairing, dir: realPath(join(root, pairing)) };
      const paths = [journalPath(place.dir), join(place.dir, 'control.txt'), join(place.dir, 'inbox')];
      this.#folders.set(pairing, { place, paths, stamp: '' });
      this.#lively.set(pairing, now);
    }
    return gone.length > 0;
  }
}

function stampOf(path: string): string | undefined {
  try {
    return fingerprint(path);
  } catch {
    // A stray file in .loopd, or a folder that may not be read, must not end the run.
    return undefined;
  }
}

function readCard(place: Place, known: Card | undefined): Card {
  const { dir, pairing: name } = place;
  let published: Partial<StateFile> | undefined;
  try {
    published = readJsonObject(join(dir, 'state.json'));
    const isStranger = published?.format && !published.as_ticket && !known?.file.as_ticket;
    const state = isStranger ? INITIAL_STATE : readState(dir);
    withholdSecretsOf(state.settings?.config);
    const file = { ...stateFile(state), ...(isStranger && published) };
    return { name, place, state, file, present: readPresent(dir, file) };
  } catch (error) {
    const file = { ...stateFile(INITIAL_STATE), as_ticket: known?.file.as_ticket ?? published?.as_ticket };
    const present = { hasDaemon: false, notes: [], commands: [] };
    return { name, place, state: INITIAL_STATE, file, present, problem: errorMessage(explainDiskFault(error)) };
  }
}
