import { Topic } from '../../notebooks/topics.ts';
import { LoopdError } from '../../protocol/errors.ts';
import { type Channels, channelProblem, channelsOf, topicUrl } from '../../protocol/notices/channels.ts';
import { webhookJson } from '../../protocol/notices/event-json.ts';
import { ntfyMessage } from '../../protocol/notices/ntfy-message.ts';
import type { Letter } from '../../protocol/notices/wording.ts';
import type { Channel } from '../../protocol/stored/notices.ts';
import { ChannelFailure, request } from './http.ts';
import { publish, replyAddress } from './ntfy.ts';

/** Refuses a channel that could deliver nothing all night, while the user is still there. */
export function checkChannels(config: Channels): void {
  for (const channel of channelsOf(config)) {
    const problem = channelProblem(channel, config, process.env);
    if (problem) throw new LoopdError(problem);
  }
}

/** What is the same for two configs that send to the same place. */
export function destinationOf(channel: Channel, { ntfy = {}, webhook }: Channels): string {
  return channel === 'ntfy' ? `ntfy ${topicUrl(ntfy)} ${ntfy.token_env}` : `webhook ${webhook?.url_env}`;
}

/** One try. `dir` is the folder of the journal that the notice is from. */
export async function sendNotice(
  channel: Channel,
  config: Channels,
  { dir, ...letter }: Letter & { dir: string },
  signal: AbortSignal,
): Promise<void> {
  const problem = channelProblem(channel, config, process.env);
  if (problem) throw new ChannelFailure(problem);
  const { ntfy = {}, webhook } = config;
  if (channel === 'webhook') {
    const post = {
      method: 'POST',
      headers: { 'Content-Type': 'application/json' },
      body: JSON.stringify(webhookJson(letter)),
    };
    return request(process.env[webhook?.url_env ?? '']?.trim() ?? '', { ...post, signal }, async () => {});
  }
  const topic = new Topic(topicUrl(ntfy));
  const { hold, about, event } = letter.notice;
  if (!hold || letter.isSettled) {
    // The failure may be that the state folder cannot be written.
    await publish(ntfy, ntfyMessage(letter, event === 'failed' ? 'failed' : topic.keyOf(dir)), signal);
    return;
  }
  // Also without replies: an answer that is typed to this question must not go to another pairing's.
  const place = { project: letter.project, pairing: about.pairing ?? '', dir };
  const replyTo = ntfy.replies ? await replyAddress(ntfy, signal) : undefined;
  topic.noteShown(place, hold.id, null);
  topic.noteShown(place, hold.id, await publish(ntfy, ntfyMessage(letter, topic.keyOf(dir), replyTo), signal));
}
