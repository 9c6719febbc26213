import type { Mail } from '../stored/pairing-records.ts';
import { oneLine } from '../text.ts';
import type { PairingState } from './state.ts';
import type { StateUpdate } from './update.ts';

const PROMPT_BUDGET = 32_000;

/** No dispatch runs until the architect has read it. */
export function isUrgent({ sentWith }: Mail): boolean {
  return sentWith === 'now' || sentWith === 'stop' || sentWith === 'answer';
}

/** The mail that fits in one prompt, and all up to an urgent note; the rest comes in the next. */
export function mailToSend({ mail }: PairingState): Mail[] {
  const certain = Math.max(0, mail.findLastIndex(isUrgent));
  let size = 0;
  return mail.filter(({ title, body }, index) => {
    size += title.length + body.length;
    return index <= certain || size <= PROMPT_BUDGET;
  });
}

export function hasUnread({ mail }: PairingState): boolean {
  return mail.some(({ kind }) => kind !== 'notice');
}

export function addNote(update: StateUpdate, body: string, sentWith?: Mail['sentWith'], tag = 'note'): void {
  update.record({
    type: 'mail',
    mail: { kind: 'note', title: 'A note from the user', body, ...(sentWith && { sentWith }) },
  });
  update.log('user', tag, oneLine(body));
}

export function listed(paths: readonly string[]): string {
  const more = paths.length > 40 ? [`and ${paths.length - 40} more`] : [];
  return [...paths.slice(0, 40).map((path) => oneLine(path)), ...more].join('\n');
}

/** What the user has said since the open question, but not with a pause or a stop. */
export function notesSinceQuestion({ question, mail }: PairingState): string[] {
  return mail.flatMap(({ kind, id, body, sentWith = 'now' }) =>
    question && kind === 'note' && id > question.afterMail && sentWith === 'now' ? [body] : [],
  );
}
