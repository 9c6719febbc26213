import type { Place } from '../../notebooks/paths.ts';
import { Topic } from '../../notebooks/topics.ts';
import { channelsOf, topicUrl } from '../../protocol/notices/channels.ts';
import { holdOf } from '../../protocol/pairing/hold.ts';
import { noticeFacts, noticeOfHold } from '../../protocol/pairing/notices.ts';
import type { PairingState } from '../../protocol/pairing/state.ts';
import type { Pairing } from '../pairing.ts';

/**
 * Makes a pairing known on its topic. Says whether its open hold was told of from another place, as after a move, or
 * with another state folder.
 */
export function joinTopic(place: Place, state: PairingState): boolean {
  const config = state.settings?.config;
  if (!config?.ntfy || !channelsOf(config).includes('ntfy')) return false;
  const hold = holdOf(state)?.id;
  const isUnsent = state.outbox.unsent.some((notice) => notice.hold?.id === hold && notice.channels.includes('ntfy'));
  const wasTold = hold !== undefined && hold === state.noticedHold && !isUnsent;
  return !new Topic(topicUrl(config.ntfy)).join(place, wasTold ? hold : undefined) && wasTold;
}

/** The message's time is what a typed answer is judged by, so the topic gets it once more. */
export function retell(pairing: Pairing): void {
  const { place, state } = pairing;
  for (const { notice } of noticeFacts(place, state, noticeOfHold(state), Date.now())) {
    pairing.dispatch({ type: 'notice', notice: { ...notice, channels: ['ntfy'] } });
  }
}
