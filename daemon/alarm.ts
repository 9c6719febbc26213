import { SLOW_TICK_MS } from '../notebooks/watch.ts';

/** Lets a loop sleep until it is poked or a time comes. A poke while it is awake is kept for its next sleep. */
export class Alarm {
  #poked = false;
  #wake: (() => void) | undefined;

  readonly poke = (): void => {
    this.#poked = true;
    this.#wake?.();
  };

  /** Sleeps in short stretches, since timers stand still while a laptop is shut and the clock does not. */
  sleep(until = Infinity): Promise<void> {
    return this.sleepFor(Math.max(0, Math.min(until - Date.now(), 2 * SLOW_TICK_MS)));
  }

  async sleepFor(ms: number): Promise<void> {
    if (!this.#poked) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        timer = setTimeout(resolve, ms);
      });
      clearTimeout(timer);
    }
    this.#wake = undefined;
    this.#poked = false;
  }
}
