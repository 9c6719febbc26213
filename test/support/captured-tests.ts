import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { NameStream } from '../../audit/test-output/names/stream.ts';
import { testRunOf } from '../../audit/test-output/names/test-run.ts';

export const CAPTURES = fileURLToPath(new URL('../fixtures/test-names', import.meta.url));

export function captured(name) {
  const [command, exit, ...output] = readFileSync(join(CAPTURES, `${name}.txt`), 'utf8').split('\n');
  return { command: command.slice(2), exitCode: Number(exit.slice(5)), output: output.join('\n') };
}

export function readTests(output, { chunkBytes = 65_536, root = '/project' } = {}) {
  const stream = new NameStream();
  const bytes = Buffer.from(output);
  for (let at = 0; at < bytes.length; at += chunkBytes) stream.write(bytes.subarray(at, at + chunkBytes));
  return testRunOf({ printed: stream.end(), files: { texts: [], doubts: [] }, roots: [root] });
}
