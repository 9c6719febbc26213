import { rmSync } from 'node:fs';
import { inspect } from '../../git/inspect.ts';
import { artifactsIn, listArtifacts } from '../../notebooks/artifacts.ts';
import { makeFolders } from '../../notebooks/folders.ts';
import { quoted, quotedList } from '../../protocol/quote.ts';

/** Makes the artifacts folder of a step's or a turn's folder. With `afresh`, what an earlier run left there goes. */
export function openArtifacts(folder: string, { afresh = false } = {}): string {
  const artifacts = artifactsIn(folder);
  if (afresh || inspect(artifacts)?.isDirectory() === false) rmSync(artifacts, { recursive: true, force: true });
  makeFolders(artifacts);
  return artifacts;
}

/** For the architect; empty if there are none. */
export function describeArtifacts(folder: string): string {
  const artifacts = artifactsIn(folder);
  const files = listArtifacts(artifacts);
  return files.length ? `Left for you to open, in ${quoted(artifacts, 1000)}: ${quotedList(files, 15)}.` : '';
}
