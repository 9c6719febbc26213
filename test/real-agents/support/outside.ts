import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { writeFiles } from '../../support/scratch.ts';

/** A service outside any sandbox, which answers "reached" and the path. Returns its port. */
export async function startService() {
  const server = createServer((request, response) => response.end(`reached ${request.url}\n`));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return `${server.address().port}`;
}

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

/** Puts a screenshot in the folder, and returns the step with which this CLI's model looks at it. */
export function viewScreenshot(name, folder) {
  writeFiles(folder, { 'shot.png': Buffer.from(PIXEL, 'base64') });
  const path = join(folder, 'shot.png');
  return name === 'codex' ? { tool: 'view_image', input: { path } } : { read: path };
}

/** Whether the model's last request held a PNG. */
export const sawImage = (model) => JSON.stringify(model.requests.at(-1).body).includes(PIXEL.slice(0, 20));
