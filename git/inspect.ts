import { lstatSync, type Stats } from 'node:fs';

/** Follows no link. Undefined for whatever cannot be looked at. */
export function inspect(path: Buffer | string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
