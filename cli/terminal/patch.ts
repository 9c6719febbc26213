import { createReadStream } from 'node:fs';
import { printable } from '../../protocol/text.ts';

/** Piped, the patch stays as it is, so that `git apply` can take it. */
export async function printPatch(path: string): Promise<void> {
  for await (const chunk of createReadStream(path, process.stdout.isTTY ? 'utf8' : undefined)) {
    process.stdout.write(typeof chunk === 'string' ? printable(chunk) : chunk);
  }
}
