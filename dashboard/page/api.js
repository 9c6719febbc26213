import { toast } from './dom.js';

/** Paths are relative, so each request carries the token that is in the page's own address. */
export async function call(path, fields) {
  const post = { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(fields) };
  const response = await fetch(`api/${path}`, fields && post).catch(() => {
    throw new Error('"loopd ui" does not answer, so this page is out of date. Pairings run on without it.');
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

/** Sends what the user did, says how it went, and has the page catch up. */
export async function send(path, fields, done) {
  try {
    await call(path, fields);
    toast(done);
    return true;
  } catch (error) {
    toast(error.message, true);
    return false;
  } finally {
    dispatchEvent(new Event('refresh'));
  }
}
