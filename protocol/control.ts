export type ControlWord = 'RUN' | 'PAUSE' | 'STOP';

export interface Control {
  word: ControlWord;
  /** The line, when it held no known word. That pauses. */
  unknown?: string;
  /** The text of `resume: text`. */
  note?: string;
}

/** One save of control.txt. It acts once: the journal keeps the stamp of the last one obeyed. */
export interface ControlEdit extends Control {
  stamp: string;
  mtimeMs: number;
}

const WORDS = new Map<string, ControlWord>([
  ...['run', 'go', 'start', 'resume', 'continue', 'unpause'].map((word) => [word, 'RUN'] as const),
  ...['pause', 'wait', 'halt'].map((word) => [word, 'PAUSE'] as const),
  ...['stop', 'abort', 'kill'].map((word) => [word, 'STOP'] as const),
]);

/** Undefined when no line counts, which is a save in progress. */
export function parseControl(text: string): Control | undefined {
  const line = text
    .split('\n')
    .map((candidate) => candidate.replace(/[\u200b\ufeff]/g, '').trim())
    .find((candidate) => candidate && !candidate.startsWith('#'));
  if (!line) return undefined;
  return directive(line.replace(/^(\S+)\s+#.*/, '$1')) ?? { word: 'PAUSE', unknown: line };
}

export type Typed =
  | ({ kind: 'control' } & Control)
  | { kind: 'note'; note: string }
  | { kind: 'hold'; verb: 'approve' | 'reject' | 'answer'; text: string }
  /** "stop using lodash": ask before taking it as either. */
  | { kind: 'unsure'; word: ControlWord; note: string };

/** Reads a line typed in the daemon's terminal. */
export function parseTyped(input: string): Typed | undefined {
  const note = input.trim();
  if (!note) return undefined;
  const control = directive(note);
  if (control) return { kind: 'control', ...control };
  const verb = (['approve', 'reject', 'answer'] as const).find(
    (known) => note.split(':', 1)[0]?.trim().toLowerCase() === known,
  );
  if (verb) return { kind: 'hold', verb, text: note.split(':').slice(1).join(':').trim() };
  const word = WORDS.get(/^[a-z]+\b/i.exec(note)?.[0].toLowerCase() ?? '');
  return word && word !== 'RUN' ? { kind: 'unsure', word, note } : { kind: 'note', note };
}

function directive(line: string): Control | undefined {
  // cmd.exe's `echo "RUN"` keeps the quotes.
  const alone = WORDS.get(line.replace(/^["']|(?<!["'.!])["'.!]+$/g, '').toLowerCase());
  if (alone) return { word: alone };
  const [, first = '', note] = /^([a-z]+)\s*:\s*(.*)$/is.exec(line) ?? [];
  if (WORDS.get(first.toLowerCase()) !== 'RUN') return undefined;
  return note ? { word: 'RUN', note } : { word: 'RUN' };
}
