import { lstatSync, realpathSync } from 'node:fs';
import { extname, join } from 'node:path';
import { artifactsIn, listArtifacts } from '../notebooks/artifacts.ts';
import { stepFolder } from '../notebooks/history.ts';
import type { Place } from '../notebooks/paths.ts';
import type { PairingState } from '../protocol/pairing/state.ts';
import { NotFound } from './errors.ts';
import { readBytesInside } from './read-inside.ts';
import { reviewFolder } from './review.ts';

/** What agents and checks left in LOOPD_ARTIFACTS. A `source` is a step's number, `baseline`, `final` or `review`. */

const MOST_IMAGES = 48;
const MOST_OTHERS = 50;
const MAX_IMAGE_BYTES = 10 * 1024 * 1024;
const MAX_BYTES_OF_ALL = 64 * 1024 * 1024;

const IMAGE_TYPES = new Map([
  ['.png', 'image/png'],
  ['.jpg', 'image/jpeg'],
  ['.jpeg', 'image/jpeg'],
  ['.gif', 'image/gif'],
  ['.webp', 'image/webp'],
  ['.avif', 'image/avif'],
  ['.svg', 'image/svg+xml'],
]);
const imageTypeOf = (name: string) => IMAGE_TYPES.get(extname(name).toLowerCase());
const inNaturalOrder = new Intl.Collator('en', { numeric: true }).compare;

/** An image that is too large, or one too many, is among the `others`. `version` changes when the file does. */
export function artifactsView(place: Place, state: PairingState, source: string) {
  const folder = folderOf(place, state, source);
  const images: { name: string; version: string }[] = [];
  const others: string[] = [];
  let room = MAX_BYTES_OF_ALL;
  for (const name of filesIn(folder).sort(inNaturalOrder)) {
    const stat = images.length < MOST_IMAGES && imageTypeOf(name) && attempt(() => lstatSync(join(folder, name)));
    if (stat && stat.size <= Math.min(room, MAX_IMAGE_BYTES)) {
      images.push({ name, version: `${stat.size}-${stat.ctimeMs}` });
      room -= stat.size;
    } else others.push(name);
  }
  return { source, folder, images, others: others.slice(0, MOST_OTHERS), hasMore: others.length > MOST_OTHERS };
}

/** The type follows from the name alone, so whoever serves the bytes must keep a browser from running them. */
export function readImage(place: Place, state: PairingState, source: string, name: string) {
  const folder = folderOf(place, state, source);
  const type = imageTypeOf(name);
  const file = filesIn(folder).includes(name) && type && readBytesInside([folder], join(folder, name), MAX_IMAGE_BYTES);
  if (!file || file.cut) throw new NotFound('There is no such image, or it is too large to show.');
  return { type, bytes: file.bytes };
}

function folderOf(place: Place, state: PairingState, source: string): string {
  if (source === 'baseline' || source === 'final') return artifactsIn(join(place.dir, 'turns', source));
  const folder = source === 'review' ? reviewFolder(place, state) : stepFolder(place.dir, Number(source));
  if (!folder) throw new NotFound('There has been no review.');
  return artifactsIn(folder);
}

/** An agent may have put a link in the folder's place, and the names behind that are not for the page either. */
function filesIn(folder: string): string[] {
  return attempt(() => realpathSync.native(folder)) === folder ? listArtifacts(folder) : [];
}

/** Whatever an agent has made of a path, the rest can still be shown. */
function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
