import { readControl, reflectControl, writeControl } from '../../notebooks/control.ts';
import { isWorthRetrying } from '../../protocol/backlog/standing.ts';
import { oneLine } from '../../protocol/text.ts';
import type { Card } from './board.ts';
import type { RunBook } from './open.ts';

/** Records a new save of the run's control.txt. Says whether it was a RUN, and if so, whether that ended a pause. */
export function obeyControl(book: RunBook): 'resumed' | 'again' | undefined {
  const { stamp: obeyed, word: was } = book.state.control;
  const edit = readControl(book.dir);
  if (!edit || edit.stamp === obeyed || was === 'STOP') return undefined;
  const { word, stamp, unknown, note } = edit;
  const text = {
    RUN: was === 'PAUSE' ? 'resumed' : 'trying again at once the tickets that are parked for a time or have failed',
    PAUSE: unknown
      ? `paused: control.txt holds "${oneLine(unknown, 60)}", which is not RUN, PAUSE or STOP`
      : 'paused: the running turns finish, and then nothing starts or lands',
    STOP: 'stopped by STOP in control.txt',
  }[word];
  book.record({ type: 'control', stamp, word }, 'user', word === 'RUN' ? 'resume' : word.toLowerCase(), text);
  if (note) book.log('warning', `a note goes to one pairing, with "loopd say", so no agent reads this one: ${note}`);
  if (word !== 'RUN') return undefined;
  return was === 'PAUSE' ? 'resumed' : 'again';
}

/** Makes control.txt say `word` as the run's own write, which is no order. */
export function ownControl(book: RunBook, word: 'RUN' | 'PAUSE'): string | undefined {
  reflectControl(book.dir, word, readControl(book.dir)?.stamp ?? null);
  return readControl(book.dir)?.stamp;
}

/** Passes a RUN on to the tickets that the user may have mended all at once. It answers and approves nothing. */
export function retryTickets(cards: Iterable<Card>, { waitsToo = false } = {}): void {
  for (const { file, present, place } of cards) {
    if (!file.as_ticket || present.hasDaemon || (present.edit && present.edit.word !== 'RUN')) continue;
    const isWaiting = waitsToo && file.status === 'queued' && file.next_wake;
    if (isWaiting || isWorthRetrying(file)) writeControl(place.dir, 'RUN');
  }
}
