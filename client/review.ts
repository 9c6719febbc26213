import { join } from 'node:path';
import { turnFolder } from '../notebooks/history.ts';
import type { Place } from '../notebooks/paths.ts';
import type { PairingState } from '../protocol/pairing/state.ts';
import { MAX_ANSWER_BYTES } from '../protocol/turn.ts';
import { readInside } from './read-inside.ts';

/** The folder of the turn that gave the latest review. */
export function reviewFolder({ dir }: Place, { review }: PairingState): string | undefined {
  return review ? turnFolder(dir, { ...review, role: 'reviewer' }) : undefined;
}

/** All that the reviewer said in it; null if the file is gone. */
export function reviewAnswer(place: Place, state: PairingState): { answer: string | null } {
  const folder = reviewFolder(place, state);
  return { answer: (folder && readInside([place.dir], join(folder, 'answer.md'), MAX_ANSWER_BYTES)?.text) || null };
}
