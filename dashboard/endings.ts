import { discard } from '../client/discard.ts';
import { stampOf } from '../client/ending-view.ts';
import { Conflict } from '../client/errors.ts';
import { land } from '../client/land.ts';
import { readStatus } from '../client/status.ts';
import type { Timeline } from '../client/timeline.ts';
import type { Place } from '../notebooks/paths.ts';
import { describeLanding } from '../protocol/pairing/outcome.ts';
import { printable } from '../protocol/text.ts';

type Fields = Record<string, string>;

/** The landings and discards that the page has set off. They run in this process, and a landing ends with it. */
export class Endings {
  readonly #say: (line: string) => void;
  readonly #closing = new AbortController();
  readonly #runs = new Map<string, { progress: string[]; done: Promise<unknown> }>();

  constructor(say: (line: string) => void) {
    this.#say = say;
  }

  /** What the landing under way has done so far. */
  progressOf({ dir }: Place): string[] {
    return this.#runs.get(dir)?.progress ?? [];
  }

  land(place: Place, timeline: Timeline, fields: Fields): Promise<{ lines: string[] }> {
    return this.#run(place, timeline, fields, async (progress) => {
      const onProgress = (line: string) => progress.push(line);
      const how = { squash: fields.how === 'squash', pr: fields.how === 'pr', into: fields.into?.trim() || undefined };
      const result = await land(place, { ...how, signal: this.#closing.signal, onProgress });
      const warnings = progress.filter((line) => line.startsWith('warning: '));
      if (result.kind === 'sent-back') return [`It did not land, as ${result.sentBack.cause}. No branch has moved.`];
      if (result.kind === 'pull-request') return [`Pushed, for the pull request ${result.url}`, ...warnings];
      const aside = result.setAsideIn
        ? [`The worktree's files that no commit holds were moved to ${result.setAsideIn}`]
        : [];
      return [`Landed: ${describeLanding(result.landing)}. Nothing was pushed.`, ...aside, ...warnings];
    });
  }

  discard(place: Place, timeline: Timeline, fields: Fields): Promise<{ lines: string[] }> {
    return this.#run(place, timeline, fields, () => discard(place));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled([...this.#runs.values()].map(({ done }) => done));
  }

  async #run(place: Place, { state }: Timeline, { stamp }: Fields, work: (progress: string[]) => Promise<string[]>) {
    const now = stampOf(state, await readStatus(place));
    if (this.#runs.has(place.dir)) throw new Conflict('It is being landed or discarded already.');
    if (stamp !== now) throw new Conflict('The pairing has moved on, so nothing was done. Look at it again.');
    const progress: string[] = [];
    const done = work(progress).finally(() => this.#runs.delete(place.dir));
    this.#runs.set(place.dir, { progress, done });
    const lines = await done;
    // The tab may be closed by now, and the way back must not go with it.
    this.#say(printable(`${place.pairing}: ${lines.join('\n')}`));
    return { lines };
  }
}
