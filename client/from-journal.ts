import { join } from 'node:path';
import { messageName } from '../notebooks/derived.ts';
import { readState } from '../notebooks/history.ts';
import type { Place } from '../notebooks/paths.ts';
import { readUserText } from '../notebooks/user-text.ts';
import { MAX_BRIEF_BYTES } from '../protocol/brief/parse.ts';
import { LoopdError } from '../protocol/errors.ts';
import { tagOf } from '../protocol/message/labels.ts';
import type { PairingState } from '../protocol/pairing/state.ts';
import type { StateFile } from '../protocol/pairing/state-file.ts';
import { stateFile } from '../protocol/pairing/view.ts';
import { MAX_ANSWER_BYTES } from '../protocol/turn.ts';
import { readInside } from './read-inside.ts';

/** The parts of a status that state.json may not have. */

export { stateFile };

export function stateFileOf({ dir }: Place): StateFile {
  return stateFile(readState(dir));
}

/** For a detail: a damaged journal must not keep what state.json knows from being shown. */
export function stateIfReadable({ dir }: Place): PairingState | undefined {
  try {
    return readState(dir);
  } catch (error) {
    if (error instanceof LoopdError) return undefined;
    throw error;
  }
}

/** The daemon sends what is in the file, which the user may have edited. */
export function heldText({ dir }: Place, seq: number): string | undefined {
  const path = join(dir, messageName('executor'));
  try {
    const text = readInside([dir], path, 0) ? readUserText(path, MAX_ANSWER_BYTES)?.text : undefined;
    // The journal is written first, so for a moment the file still holds the dispatch before, or nothing.
    return text?.trim() && tagOf(text.trim()) !== seq - 1 ? text : undefined;
  } catch (error) {
    // The daemon refuses such a file too, and says why.
    if (error instanceof LoopdError) return undefined;
    throw error;
  }
}

/** Whether brief.md is no longer the text that the pairing went by. */
export function briefDiffers(place: Place): boolean {
  const accepted = stateIfReadable(place)?.brief?.text;
  try {
    return accepted !== undefined && readUserText(join(place.dir, 'brief.md'), MAX_BRIEF_BYTES)?.text !== accepted;
  } catch (error) {
    if (error instanceof LoopdError) return true;
    throw error;
  }
}
