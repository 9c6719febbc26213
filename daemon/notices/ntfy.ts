import { lineReader } from '../../protocol/lines.ts';
import { type Ntfy, serverOf, topicUrl } from '../../protocol/notices/channels.ts';
import type { Heard, NtfyMessage, ReplyAddress } from '../../protocol/notices/ntfy-message.ts';
import { ChannelFailure, request } from './http.ts';

/** ntfy's HTTP interface. */

/** A server sends a line every 45 s, unless it is told otherwise. */
const SILENCE_MS = 100_000;

const tokenOf = ({ token_env: name }: Ntfy) => (name && process.env[name]?.trim()) || undefined;

function login(ntfy: Ntfy): Record<string, string> {
  const token = tokenOf(ntfy);
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** Resolves to the message's time, in the server's seconds. */
export function publish(ntfy: Ntfy, message: NtfyMessage, signal: AbortSignal): Promise<number> {
  const headers = { ...login(ntfy), 'Content-Type': 'application/json' };
  const body = JSON.stringify({ topic: ntfy.topic, ...message });
  return request(`${serverOf(ntfy)}/`, { method: 'POST', headers, body, signal }, async (response) => {
    const { time } = ((await response.json().catch(() => null)) ?? {}) as Partial<Heard>;
    if (typeof time === 'number') return time;
    // A hotel's login page says 200 too.
    throw new ChannelFailure('what answers there is no ntfy server');
  });
}

/** Whether the topic can be read with no login. */
export function isPublic(ntfy: Ntfy, signal: AbortSignal): Promise<boolean> {
  return request(`${topicUrl(ntfy)}/auth`, { signal }, async () => true).catch((error) => {
    if (error instanceof ChannelFailure && error.status && error.status < 500 && error.status !== 429) return false;
    throw error;
  });
}

/** The apps send a button's request without their own login, so it carries the token, unless anyone could read it there. */
export async function replyAddress(ntfy: Ntfy, signal: AbortSignal): Promise<ReplyAddress> {
  const token = tokenOf(ntfy);
  return { url: topicUrl(ntfy), ...(token && !(await isPublic(ntfy, signal)) && { token }) };
}

/**
 * Reads the topic's messages from the server's second `since`, or all that it has kept. Unless it is a `poll`, it goes on
 * until the connection ends. `sentAt` is by this machine's clock, and at most 2 s late.
 */
export function subscribe(
  ntfy: Ntfy,
  { since, poll, signal }: { since: number | undefined; poll: boolean; signal: AbortSignal },
  hear: (message: Heard, sentAt: number) => void,
): Promise<void> {
  const url = `${topicUrl(ntfy)}/json?since=${since ?? 'all'}${poll ? '&poll=1' : ''}`;
  return request(url, { headers: login(ntfy), signal }, async ({ body, headers }, alive) => {
    const ahead = Date.now() - Date.parse(headers.get('date') ?? '') || 0;
    const take = lineReader((line) => {
      const fields: Partial<Heard> & { event?: string } = line ? JSON.parse(line) : {};
      const { event, id = '', time, message = '' } = fields;
      if (event !== 'message' || typeof time !== 'number' || !/^[\w-]{1,64}$/.test(id)) return;
      hear({ ...fields, id, time, message }, Math.min(Date.now(), (time + 1) * 1000 + ahead));
    });
    if (!poll) alive(SILENCE_MS);
    for await (const chunk of body ?? []) {
      alive(SILENCE_MS);
      take(chunk);
    }
  });
}
