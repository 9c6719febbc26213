import { toast } from './dom.ts';

export type Fields = Record<string, string>;

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Paths are relative, so each request carries the token that is in the page's own address. */
export async function call<View>(path: string, fields?: Fields): Promise<View> {
  const post = { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(fields) };
  const response = await fetch(`api/${path}`, fields && post).catch(() => {
    throw new Error('"loopd ui" does not answer, so this page is out of date. Pairings run on without it.');
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

/** Sends what the user did, says how it went, and has the page catch up. */
export async function send(path: string, fields: Fields, done?: string) {
  try {
    const { message = '' } = await call<{ message?: string }>(path, fields);
    toast(done ?? message);
    return true;
  } catch (error) {
    toast(messageOf(error), true);
    return false;
  } finally {
    dispatchEvent(new Event('refresh'));
  }
}
