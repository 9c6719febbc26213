import { explainDiskFault } from '../../notebooks/files.ts';
import { errorMessage } from '../../protocol/errors.ts';
import { Alarm } from '../alarm.ts';
import { ChannelFailure, retryMs } from './http.ts';

/** One message for one channel. */
export interface Parcel {
  key: string;
  /** Parcels for one destination go in order, and wait for no other's. */
  destination: string;
  /** As in `"escalated" by ntfy`. */
  name: string;
  send(signal: AbortSignal): Promise<void>;
  /** Has it leave the list for good. */
  record(): void | Promise<void>;
}

interface Lane {
  alarm: Alarm;
  failures: number;
  done: Promise<void>;
}

/** Sends whatever `list` gives, beside the work, and tries again until it is taken. */
export class Courier {
  readonly #list: () => Parcel[];
  readonly #log: (text: string) => void;
  readonly #lanes = new Map<string, Lane>();
  /** The parcels that are not on record yet, and whether each was sent. */
  readonly #known = new Map<string, boolean>();
  readonly #end = new AbortController();
  #isLastTry = false;

  constructor(list: () => Parcel[], log: (text: string) => void) {
    this.#list = list;
    this.#log = log;
  }

  /** The list may have grown. A new parcel starts its destination's waits afresh. */
  poke(): void {
    if (this.#end.signal.aborted) return;
    for (const { key, destination } of this.#list()) {
      const lane = this.#lanes.get(destination);
      if (!lane) this.#open(destination);
      else if (!this.#known.has(key)) hurry(lane);
      this.#known.set(key, this.#known.get(key) ?? false);
    }
  }

  /** Gives what is left this long. Without `retries`, a destination that fails is given up at once. */
  async close(ms: number, { retries }: { retries: boolean }): Promise<void> {
    this.poke();
    this.#isLastTry = !retries;
    const hurryAll = () => [...this.#lanes.values()].forEach(hurry);
    hurryAll();
    const timer = setTimeout(() => {
      this.#end.abort();
      hurryAll();
    }, ms);
    await Promise.all([...this.#lanes.values()].map(({ done }) => done));
    clearTimeout(timer);
    this.#end.abort();
  }

  #open(destination: string): void {
    // It begins once the caller's own work is done.
    const lane: Lane = {
      alarm: new Alarm(),
      failures: 0,
      done: Promise.resolve().then(() => this.#work(destination, lane)),
    };
    this.#lanes.set(destination, lane);
  }

  async #work(destination: string, lane: Lane): Promise<void> {
    const { signal } = this.#end;
    const refused = new Set<string>();
    let lastProblem = '';
    while (!signal.aborted) {
      const parcel = this.#list().find((each) => each.destination === destination && !refused.has(each.key));
      if (!parcel && refused.size === 0) break;
      if (parcel) {
        try {
          await this.#deliver(parcel);
          if (lastProblem && refused.size === 0) this.#log(`${parcel.name} is sent now`);
          if (refused.size === 0) [lastProblem, lane.failures] = ['', 0];
          continue;
        } catch (error) {
          const problem = errorMessage(explainDiskFault(error));
          const isNews = problem !== lastProblem && !signal.aborted && !this.#known.get(parcel.key);
          if (isNews) this.#log(`could not send ${parcel.name} (${problem}); it is tried again`);
          if (isNews) lastProblem = problem;
          // One message that the server will not take must not hold up the rest.
          if (error instanceof ChannelFailure && error.isAboutMessage && refused.add(parcel.key)) continue;
        }
      }
      if (this.#isLastTry || signal.aborted) break;
      refused.clear();
      await lane.alarm.sleepFor(retryMs(++lane.failures));
    }
    this.#lanes.delete(destination);
  }

  async #deliver(parcel: Parcel): Promise<void> {
    if (!this.#known.get(parcel.key)) await parcel.send(this.#end.signal);
    this.#known.set(parcel.key, true);
    await parcel.record();
    this.#known.delete(parcel.key);
  }
}

function hurry(lane: Lane): void {
  lane.failures = 0;
  lane.alarm.poke();
}
