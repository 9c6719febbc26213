import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { listFolder, writeAtomic } from '../../../notebooks/files.ts';
import type { TestRun } from '../../test-output/names/test-run.ts';

// The names of a run's tests are too many for the journal, which holds only the name of their file. That name is a
// digest of the content, so a damaged file, or one that an agent edited, counts as lost.

const [BASELINE, LATER] = ['baseline-', 'run-'];

/** A check or an agent may delete the notebook while the daemon runs, and a baseline cannot be taken again. */
const baselinesInMemory = new Map<string, Buffer>();

export function isBaselineRecord(name: string | undefined): boolean {
  return name?.startsWith(BASELINE) ?? false;
}

export function saveRecord(folder: string, run: TestRun, isBaseline: boolean): string {
  const data = gzipSync(JSON.stringify(run), { level: 1 });
  const name = nameOf(data, isBaseline);
  writeAtomic(join(folder, name), data, { sync: isBaseline });
  if (isBaseline) baselinesInMemory.set(join(folder, name), data);
  return name;
}

export function loadRecord(folder: string, name: string | undefined): TestRun | undefined {
  if (!name) return undefined;
  const path = join(folder, name);
  const data = baselinesInMemory.get(path) ?? readWhole(path, name);
  if (!data) return undefined;
  if (isBaselineRecord(name)) baselinesInMemory.set(path, data);
  if (!existsSync(path)) writeAtomic(path, data);
  return JSON.parse(gunzipSync(data).toString());
}

/** Baselines stay. */
export function removeOtherRecords(folder: string, kept: readonly (string | undefined)[]): void {
  for (const name of listFolder(folder)) {
    if (name.startsWith(LATER) && !kept.includes(name)) rmSync(join(folder, name), { force: true, recursive: true });
  }
}

function readWhole(path: string, name: string): Buffer | undefined {
  try {
    const data = readFileSync(path);
    return nameOf(data, isBaselineRecord(name)) === name ? data : undefined;
  } catch {
    return undefined;
  }
}

function nameOf(data: Buffer, isBaseline: boolean): string {
  return `${isBaseline ? BASELINE : LATER}${createHash('sha256').update(data).digest('hex').slice(0, 16)}.json.gz`;
}
