import { writeControl } from '../notebooks/control.ts';
import { postNote } from '../notebooks/inbox.ts';
import type { Place } from '../notebooks/paths.ts';
import { ringRun } from '../notebooks/run-folder.ts';
import type { ControlWord } from '../protocol/control.ts';
import { isBlank } from '../protocol/text.ts';

/** The note goes first, so that a RUN finds its answer waiting. */
export function writeWord({ project, dir }: Place, word: ControlWord, note = ''): void {
  if (!isBlank(note)) postNote(dir, note, ({ RUN: undefined, PAUSE: 'pause', STOP: 'stop' } as const)[word]);
  writeControl(dir, word);
  ringRun(project);
}
