import { basename, resolve } from 'node:path';
import { findProject } from '../notebooks/find-project.ts';
import { locateExisting, locateProject, type Place } from '../notebooks/paths.ts';

/** The one pairing that a command was pointed at, by name or by --notebook. Undefined means the whole project. */
export function namedPairing(project: string, pairing?: string, notebook?: string): Place | undefined {
  const folder = notebook ? basename(resolve(notebook)) : undefined;
  const name = pairing ?? folder?.toLowerCase().replace(/[^a-z0-9_-]/g, '-');
  return name === undefined ? undefined : locateExisting(project, name, notebook);
}

/** The project that was named, or else the one that the user is in. */
export function namedProject(path: string | undefined): string {
  return locateProject(path ?? findProject());
}
