import type { RunFile } from '../../protocol/backlog/run-file.ts';
import type { Notice } from '../../protocol/pairing/update.ts';
import { oneLine } from '../../protocol/text.ts';
import { aboutPairing, runNotifyProgram } from '../notify.ts';
import type { Card } from './board.ts';
import type { RunBook } from './open.ts';

/** The daemons send their own notices. A run tells of what they cannot: their deaths, and its own end. */
export function runNotifier(book: RunBook, projects: string[] | undefined, signal: AbortSignal) {
  const { project, owner } = book;
  const pending = new Set<Promise<void>>();

  function send(argv: string[] | undefined, notice: Notice, facts: object): void {
    if (!argv) return;
    const message = oneLine(notice.message, 2000);
    const sent = runNotifyProgram(owner, { argv, project, notice: { ...notice, message }, facts, signal })
      .then((problem) => void (problem && book.log('notify', problem)))
      // A disk fault that keeps this from being logged ends the run at its next write.
      .catch(() => {})
      .finally(() => pending.delete(sent));
    pending.add(sent);
  }

  return {
    aboutTicket: (notice: Notice, { place, file, state }: Card) =>
      send(state.settings?.config.notify ?? projects, notice, aboutPairing(place, file)),
    aboutRun: (notice: Notice, run?: RunFile) =>
      send(projects, notice, { pairing: null, notebook: book.dir, usage: run?.usage, run }),
    drain: () => Promise.all(pending),
  };
}
