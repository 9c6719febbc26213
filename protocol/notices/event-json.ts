import type { StoredNotice } from '../stored/notices.ts';
import { bodyOf, type Letter, titleOf } from './wording.ts';

/** What the `notify` program reads. */
export function eventJson(
  { event, message, at, about }: Pick<StoredNotice, 'event' | 'message' | 'at' | 'about'>,
  project: string,
) {
  return { format: 1, event, message, time: new Date(at).toISOString(), project, ...about };
}

const DISCORD_LIMIT = 2000;
const DISCORD_SUPPRESS_EMBEDS = 4;

/** The same, with `text` for Slack and `content` for Discord. Each passes over the keys that it does not know. */
export function webhookJson(letter: Letter) {
  const whole = (body: string) => breakMentions(`${titleOf(letter)}\n${body}`);
  const text = whole(bodyOf(letter, (body) => forDiscord(whole(body)).length <= DISCORD_LIMIT));
  return {
    ...eventJson(letter.notice, letter.project),
    text: text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    content: forDiscord(text),
    allowed_mentions: { parse: [] },
    flags: DISCORD_SUPPRESS_EMBEDS,
  };
}

/** With a space of no width, since chats that take Slack's format may read a bare "@channel". */
const breakMentions = (text: string) => text.replace(/@|<(?=[!#])/g, '$&\u200b');

const forDiscord = (text: string) => text.replace(/[\\*_~`|<[]/g, '\\$&');
