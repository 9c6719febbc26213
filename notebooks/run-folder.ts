import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RUN_FORMAT, type RunFile } from '../protocol/backlog/run-file.ts';
import { refuseNewerFormat } from '../protocol/errors.ts';
import { fingerprint, readIfPresent, readJsonObject, writeAtomic } from './files.ts';
import { realPath } from './paths.ts';

/** No pairing can have this name. */
export const runFolder = (project: string) => realPath(join(project, '.loopd', 'run.d'));

export const DOORBELL = 'doorbell';

/** Has a run look at all the notebooks now. It is only a hint: the run finds any change by itself, a little later. */
export function ringRun(project: string): void {
  try {
    writeFileSync(join(runFolder(project), DOORBELL), `${Date.now()}\n`);
  } catch {
    // The project has never had a run.
  }
}

const restPath = (project: string) => join(runFolder(project), 'at-rest');

/** A run that can do nothing more without the user says so, with the doorbell's fingerprint from before its last look. */
export function noteRest(project: string, doorbell: string | undefined): void {
  if (doorbell === undefined) rmSync(restPath(project), { force: true });
  else writeAtomic(restPath(project), doorbell, { sync: false });
}

/** The run has heard the last ring, and still waits for the user. Ring first, or it may be a dead run's word. */
export function isAtRest(project: string): boolean {
  const heard = readIfPresent(restPath(project));
  return heard !== undefined && heard === fingerprint(join(runFolder(project), DOORBELL));
}

let latest: { key: string; file: RunFile | undefined } | undefined;

/** What the project's latest run last said of itself. Each ticket's status asks, so it is parsed once. */
export function readRunFile(project: string): RunFile | undefined {
  const path = join(runFolder(project), 'state.json');
  const key = `${path} ${fingerprint(path)}`;
  if (latest?.key === key) return latest.file;
  const found = readJsonObject(path);
  refuseNewerFormat(path, found?.format, RUN_FORMAT);
  const isWhole = Array.isArray(found?.tickets) && found.usage && found.limits;
  latest = { key, file: isWhole ? (found as unknown as RunFile) : undefined };
  return latest.file;
}
