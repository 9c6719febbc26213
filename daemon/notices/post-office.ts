import { setTimeout as sleep } from 'node:timers/promises';
import { channelProblem, type Ntfy } from '../../protocol/notices/channels.ts';
import { Courier, type Parcel } from './courier.ts';
import { Listener } from './listener.ts';
import { destinationOf } from './send.ts';

/** What is left to the notices that are still on their way at the end. */
const AT_EXIT_MS = 4000;
export const IN_A_HURRY_MS = 2000;

export interface PostOfficeOptions {
  /** What waits to be sent. */
  parcels(): Parcel[];
  /** The configs whose replies it should take, if they allow them. */
  topics(): (Ntfy | undefined)[];
  log(text: string): void;
}

/** A daemon's or a run's traffic with ntfy and the webhook. Whatever that does, the worst outcome is a line in the log. */
export class PostOffice {
  readonly #options: PostOfficeOptions;
  readonly #courier: Courier;
  readonly #listeners = new Map<string, Listener>();
  #isClosing = false;

  constructor(options: PostOfficeOptions) {
    this.#options = options;
    const responses = () => [...this.#listeners.values()].flatMap((listener) => listener.parcels());
    this.#courier = new Courier(() => [...options.parcels(), ...responses()], this.log);
  }

  /** Call it when the notices or the config may have changed. A topic stays until the end, for its late replies. */
  poke(): void {
    for (const ntfy of this.#isClosing ? [] : this.#options.topics()) {
      const key = ntfy?.replies && !channelProblem('ntfy', { ntfy }, process.env) && destinationOf('ntfy', { ntfy });
      if (!key || this.#listeners.has(key)) continue;
      this.#listeners.set(key, new Listener(ntfy, { log: this.log, poke: () => this.#courier.poke() }));
    }
    this.#courier.poke();
  }

  async caughtUp(): Promise<void> {
    await Promise.all([...this.#listeners.values()].map(({ caughtUp }) => caughtUp));
  }

  async close({ inAHurry }: { inAHurry: boolean }): Promise<void> {
    this.#isClosing = true;
    const began = performance.now();
    // A start that has nothing to do still responds to the replies that have come since the last.
    if (!inAHurry) await Promise.race([this.caughtUp(), sleep(IN_A_HURRY_MS, undefined, { ref: false })]);
    await Promise.all([...this.#listeners.values()].map((listener) => listener.close()));
    const left = (inAHurry ? IN_A_HURRY_MS : AT_EXIT_MS) - (performance.now() - began);
    await this.#courier.close(left, { retries: !inAHurry });
  }

  readonly log = (text: string): void => {
    try {
      this.#options.log(text);
    } catch {
      // A disk fault ends the daemon at its next write.
    }
  };
}
