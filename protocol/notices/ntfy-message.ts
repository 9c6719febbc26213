import { oneLine } from '../text.ts';
import { bodyOf, type Letter, titleOf } from './wording.ts';

/** What loopd writes to an ntfy topic, and how it knows that again. */

/** A message as it is published, without its topic. */
export interface NtfyMessage {
  title: string;
  message: string;
  priority: number;
  tags: string[];
  /** A phone shows a message that is sent twice only once. */
  sequence_id: string;
  actions?: object[];
}

/** A message as it is read from the topic. `time` is in seconds, by the server's clock. */
export interface Heard {
  id: string;
  time: number;
  message: string;
  title?: string;
  tags?: string[];
  attachment?: unknown;
}

/** Where a button posts to. */
export interface ReplyAddress {
  url: string;
  token?: string;
}

export type Button = 'approve' | 'reject' | 'resume' | 'recommended';

const OWN_TAG = 'loopd';
/** A longer one would become an attachment. JSON's escapes count towards a second limit, of twice that. */
const MAX_BYTES = 3800;

const EMOJI: Record<string, string> = {
  complete: 'white_check_mark',
  escalated: 'question',
  blocked: 'no_entry',
  failed: 'rotating_light',
  paused: 'pause_button',
};
const QUIET = ['usage_limit', 'outage', 'fallback', 'restarted', 'assumed'];
const URGENT = ['escalated', 'paused', 'blocked', 'failed', 'gate', 'overage'];
/** After these, no question of that pairing waits for a reply. */
const CLOSING = ['complete', 'blocked', 'assumed'];

/** `key` stands for the notebook. With a `replyTo`, the message offers a way to settle its hold. */
export function ntfyMessage(letter: Letter, key: string, replyTo?: ReplyAddress): NtfyMessage {
  const { event, hold, about, number, at } = letter.notice;
  const open = letter.isSettled ? undefined : hold;
  const advice =
    replyTo && open?.kind === 'question' ? `To answer, write to this topic: "${about.pairing}: …"` : undefined;
  const isQuiet = letter.isSettled || QUIET.includes(event) || about.reason === 'user';
  const actions =
    replyTo &&
    open &&
    buttonsFor(open).map(([button, label]) => ({
      action: 'http',
      label,
      url: replyTo.url,
      method: 'POST',
      // The phone should not ring for its own press.
      headers: { Priority: '1', ...(replyTo.token && { Authorization: `Bearer ${replyTo.token}` }) },
      body: `${button} ${about.pairing} [${key}.${open.id}]`,
      clear: true,
    }));
  return {
    title: titleOf(letter),
    message: bodyOf(letter, (body) => Buffer.byteLength(JSON.stringify(body)) <= MAX_BYTES, advice),
    priority: isQuiet ? 2 : URGENT.includes(event) ? 4 : 3,
    tags: [OWN_TAG, EMOJI[event], (hold || CLOSING.includes(event)) && referenceTag(key, open?.id)].flatMap(
      (tag) => tag || [],
    ),
    sequence_id: `${key}-${at}-${number}`,
    ...(actions?.length && { actions }),
  };
}

/** An edit of the brief that may be the executor's is not confirmed with one touch, so that hold has none. */
function buttonsFor({ kind, recommendation }: NonNullable<Letter['notice']['hold']>): [Button, string][] {
  if (kind === 'question') return recommendation ? [['recommended', 'Take the recommendation']] : [];
  if (kind === 'pause') return [['resume', 'Resume']];
  return kind === 'brief'
    ? []
    : [
        ['approve', 'Approve'],
        ['reject', 'Reject'],
      ];
}

/** What came of a reply. `settled` is the key of the notebook whose hold it has settled. */
export function responseMessage(reply: Heard, { title, text, settled }: Response): NtfyMessage {
  return {
    title: oneLine(title, 200),
    message: oneLine(text, 1200),
    priority: 3,
    tags: [OWN_TAG, ...(settled ? ['ok', referenceTag(settled)] : ['warning'])],
    sequence_id: `re-${reply.id}`,
  };
}

export interface Response {
  title: string;
  text: string;
  settled?: string;
}

const referenceTag = (key: string, hold?: string) => `ref-${key}${hold ? `.${hold}` : ''}`;

export function isOwn({ tags = [] }: Heard): boolean {
  return tags.includes(OWN_TAG);
}

/** Whom one of loopd's messages is about, and which hold it has left open. */
export function readReference(
  heard: Heard,
): { key: string; pairing: string; project: string; hold?: string } | undefined {
  const tag = heard.tags?.find((each) => each.startsWith('ref-'));
  if (!tag || !isOwn(heard)) return undefined;
  const [key = '', hold] = tag.slice('ref-'.length).split('.');
  const words = (heard.title ?? '').split(' ');
  return { key, hold, pairing: words[0] ?? '', project: words.at(-1)?.slice(1, -1) ?? '' };
}

export function readButton(text: string): { button: Button; pairing: string; key: string; hold: string } | undefined {
  const [, button, pairing = '', key = '', hold = ''] =
    /^(approve|reject|resume|recommended) ([\w-]+) \[(\w+)\.([\w-]+)\]$/.exec(text) ?? [];
  return button ? { button: button as Button, pairing, key, hold } : undefined;
}
