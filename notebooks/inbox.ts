import { randomBytes } from 'node:crypto';
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { LoopdError } from '../protocol/errors.ts';
import type { Command } from '../protocol/pairing/events.ts';
import type { Mail } from '../protocol/stored/pairing-records.ts';
import { isBlank } from '../protocol/text.ts';
import { listFolder, readJsonObject, setAside, writeAtomic } from './files.ts';
import { readUserText } from './user-text.ts';

const MAX_NOTE_BYTES = 64 * 1024;
let posted = 0;

/** A file name that sorts by time and is never used twice. */
export function inboxName(ending: string): string {
  return `${Date.now()}-${String(posted++).padStart(4, '0')}-${randomBytes(4).toString('hex')}.${ending}`;
}

/** Leaves a note for the architect. It is on disk when this returns, whether or not a daemon runs. */
export function postNote(dir: string, text: string, sentWith?: Mail['sentWith']): void {
  if (isBlank(text)) throw new LoopdError('The note is empty. Give the text that the architect should read.');
  checkSize(text);
  writeAtomic(join(dir, 'inbox', inboxName(sentWith ? `${sentWith}.md` : 'md')), text);
}

function checkSize(text: string): void {
  if (Buffer.byteLength(text) <= MAX_NOTE_BYTES) return;
  throw new LoopdError(`A note holds up to ${MAX_NOTE_BYTES / 1024} KiB. Put the text in a file and name it instead.`);
}

/** Returns the command's id, which is its file's name. The file goes once the journal has the verdict. */
export function postCommand(dir: string, command: Command, name?: string): string {
  checkSize(command.text);
  const id = name ? `${name}.command` : inboxName('command');
  writeAtomic(join(dir, 'inbox', id), JSON.stringify({ format: 1, ...command }));
  return id;
}

export function waitingCommands(dir: string): string[] {
  return listFolder(join(dir, 'inbox'))
    .filter((name) => /^[^.].*\.command$/.test(name))
    .sort();
}

/** Oldest first. One that cannot be read has no `command`. */
export function readCommands(dir: string): { id: string; path: string; command: Command | undefined }[] {
  return waitingCommands(dir).map((id) => {
    const path = join(dir, 'inbox', id);
    const { format, verb, hold, text, via } = readJsonObject(path) ?? {};
    const isVerb = verb === 'approve' || verb === 'reject' || verb === 'answer';
    const isWhole = format === 1 && isVerb && typeof hold === 'string' && typeof text === 'string';
    return { id, path, command: isWhole ? { verb, hold, text, ...(via === 'ntfy' && { via }) } : undefined };
  });
}

export interface InboxNote {
  id: string;
  text: string;
  sentWith: Mail['sentWith'];
  remove(): void;
}

export function waitingNotes(dir: string): string[] {
  return listFolder(join(dir, 'inbox'))
    .filter((name) => /^[^.].*\.(md|txt)$/.test(name))
    .sort();
}

/** The waiting notes, oldest first. One that cannot be read is set aside and named in `problems`. */
export function readNotes(dir: string): { notes: InboxNote[]; problems: string[] } {
  const notes: InboxNote[] = [];
  const problems: string[] = [];
  for (const name of waitingNotes(dir)) {
    const path = join(dir, 'inbox', name);
    try {
      // An empty file is a save in progress.
      const note = statSync(path, { throwIfNoEntry: false })?.size ? readUserText(path, MAX_NOTE_BYTES) : undefined;
      const sentWith = (['now', 'stop', 'pause'] as const).find((word) => name.endsWith(`.${word}.md`));
      if (note)
        notes.push({
          id: `${name}@${note.mtimeMs}`,
          text: note.text,
          sentWith,
          remove: () => rmSync(path, { force: true }),
        });
    } catch (error) {
      if (!(error instanceof LoopdError)) throw error;
      problems.push(`a note was not delivered, and is kept as ${setAside(path)}: ${error.message}`);
    }
  }
  return { notes, problems };
}
