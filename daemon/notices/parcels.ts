import { type Channels, channelsOf } from '../../protocol/notices/channels.ts';
import type { NoticeFact, StoredNotice } from '../../protocol/stored/notices.ts';
import type { Parcel } from './courier.ts';
import { destinationOf, sendNotice } from './send.ts';

/** The journal that a notice is from. */
export interface Source {
  project: string;
  dir: string;
  config: Channels;
  /** The id of the hold that is open now. */
  openHold: string | undefined;
  record(sent: Extract<NoticeFact, { type: 'notice-sent' }>): void | Promise<void>;
}

/** For a channel that has left the config, the parcel only takes the notice out of the outbox. */
export function parcelsOf(notice: StoredNotice, { project, dir, config, openHold, record }: Source): Parcel[] {
  const { number, at, event, hold, about } = notice;
  const letter = { notice, project, dir, isSettled: hold !== undefined && hold.id !== openHold };
  return notice.channels.map((channel) => ({
    key: `${dir} ${at} ${number} ${channel}`,
    destination: destinationOf(channel, config),
    name: `${about.pairing ?? 'the run'}'s "${event}" by ${channel}`,
    async send(signal) {
      if (channelsOf(config).includes(channel))
        await sendNotice(channel, config, { ...letter, now: Date.now() }, signal);
    },
    record: () => record({ type: 'notice-sent', number, channel }),
  }));
}
