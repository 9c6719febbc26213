import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const HOOK_PATH = '/services/T000/the-secret-part';

/** An incoming webhook on loopback. `answer` gives the status for a post, or nothing to leave it hanging. */
export async function useWebhook(answer = () => 200) {
  const hook = { answer, tries: [], posts: [], events: () => hook.posts.map(({ event }) => event) };
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => ({}));
    const status = hook.answer(body);
    hook.tries.push(body);
    if (status < 300) hook.posts.push(body);
    if (status) response.writeHead(status, { Location: '/elsewhere' }).end(`You have posted to ${request.url}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const env = { HOOK: `http://127.0.0.1:${server.address().port}${HOOK_PATH}` };
  return Object.assign(hook, { env, config: { webhook: { url_env: 'HOOK' } } });
}
