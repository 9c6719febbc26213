import { isDeepStrictEqual } from 'node:util';
import { ignoredClaims } from '../../audit/findings/ignored-files.ts';
import type { Site } from '../context.ts';

/** Adds the ignored files that `reply` claims to those on record, and drops those that are gone or no longer ignored. */
export async function noteIgnoredFiles({ pairing, workspace }: Site, reply: string): Promise<void> {
  const { ignoredFiles: earlier } = pairing.state;
  const checkpoints = await workspace.checkpoints();
  const paths = checkpoints
    ? await workspace.attempt(() => ignoredClaims(checkpoints, reply, earlier, pairing.place.dir))
    : [];
  if (paths && !isDeepStrictEqual(paths, earlier)) pairing.dispatch({ type: 'ignored-files', paths });
}
