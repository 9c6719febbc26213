import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createOnce, writeAtomic } from '../notebooks/files.ts';
import { readState } from '../notebooks/history.ts';
import { bestJournal } from '../notebooks/journal.ts';
import { makeFolder, type Place, realPath } from '../notebooks/paths.ts';
import { readUserText } from '../notebooks/user-text.ts';
import { MAX_BRIEF_BYTES } from '../protocol/brief/parse.ts';
import { INITIAL_STATE } from '../protocol/pairing/state.ts';
import { stateFile } from '../protocol/pairing/view.ts';

export function template(name: string): string {
  return readFileSync(new URL(`./templates/${name}`, import.meta.url), 'utf8');
}

/** Creates the files that a new notebook lacks, and returns their names. It never overwrites. */
export function initNotebook({ project, dir }: Place): string[] {
  // With a journal, what is missing comes back from that.
  if (bestJournal(dir, 'pairing')) return [];
  makeFolder(project, dir);
  mkdirSync(join(dir, 'inbox'), { recursive: true });
  const files = {
    'config.yaml': template('config.yaml'),
    'control.txt': 'PAUSE\n',
    'log.md': '',
    'to-executor.md': '',
    'to-architect.md': '',
    'state.json': `${JSON.stringify(stateFile(INITIAL_STATE), null, 2)}\n`,
    'brief.md': template('brief.md'),
  };
  return Object.entries(files).flatMap(([name, text]) => (createOnce(join(dir, name), text) ? [name] : []));
}

/** The brief on disk, else the accepted one that the daemon will bring back, else the template. */
export function currentBrief({ dir }: Place): string {
  const text = readUserText(join(dir, 'brief.md'), MAX_BRIEF_BYTES)?.text;
  return text ?? readState(dir).brief?.text ?? template('brief.md');
}

export function writeBrief({ dir }: Place, text: string): void {
  const path = join(dir, 'brief.md');
  writeAtomic(existsSync(path) ? realPath(path) : path, text);
}
