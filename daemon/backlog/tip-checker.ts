import type { Repository } from '../../git/repository.ts';
import { inGitScope } from '../../git/scope.ts';
import type { Card } from './board.ts';
import { landingsOf } from './line-up.ts';
import type { RunBook } from './open.ts';
import { checkTip } from './tip-checks.ts';

interface Host {
  book: RunBook;
  repository: Repository;
  into: string | null;
  poke(): void;
  fail(error: unknown): void;
}

/** Runs the final checks beside the run's tick, so that a STOP or an answer need not wait for them. */
export class TipChecker {
  readonly #host: Host;
  #running: { abort: AbortController; done: Promise<void> } | undefined;
  /** What the tip was last checked for. */
  #checked = '';

  constructor(host: Host) {
    this.#host = host;
  }

  get isBusy(): boolean {
    return this.#running !== undefined;
  }

  /** Says whether these landings have been checked together, and begins that if not. */
  ensure(landed: readonly Card[], isEnding: boolean): boolean {
    const { book, repository, into, poke, fail } = this.#host;
    if (this.#running) return false;
    // The user may have committed to the branch since, so it is looked at again at the end.
    const key = [...landingsOf(landed), isEnding].join();
    if (into === null || this.#checked === key) return true;
    const abort = new AbortController();
    const { signal } = abort;
    const done = inGitScope({ signal, env: book.owner.mark().env }, async () => {
      await checkTip(book, repository, into, landed, signal);
      this.#checked = key;
    })
      .then(() => {}, fail)
      .finally(() => {
        this.#running = undefined;
        poke();
      });
    this.#running = { abort, done };
    return false;
  }

  async cancel(): Promise<void> {
    this.#running?.abort.abort();
    await this.#running?.done;
  }
}
