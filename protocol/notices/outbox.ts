import type { NoticeFact, StoredNotice } from '../stored/notices.ts';

/** A journal's notices that some channel has yet to take. */
export interface Outbox {
  count: number;
  unsent: StoredNotice[];
}

export const EMPTY_OUTBOX: Outbox = { count: 0, unsent: [] };

/** The state is bounded. Beyond this many, the oldest is only in the journal and the log. */
const MOST_UNSENT = 500;

export function applyToOutbox({ count, unsent }: Outbox, fact: NoticeFact): Outbox {
  if (fact.type === 'notice')
    return { count: fact.notice.number, unsent: [...unsent.slice(1 - MOST_UNSENT), fact.notice] };
  const left = unsent.map((notice) =>
    notice.number === fact.number
      ? { ...notice, channels: notice.channels.filter((channel) => channel !== fact.channel) }
      : notice,
  );
  return { count, unsent: left.filter(({ channels }) => channels.length > 0) };
}
