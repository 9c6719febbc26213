import { join } from 'node:path';
import { readStart } from '../notebooks/files.ts';
import type { AgentName } from '../protocol/turn.ts';
import { cliOf } from './registry.ts';

const FILES = ['CLAUDE.md', 'AGENTS.md', 'GEMINI.md'];
const COMPARED_BYTES = 256 * 1024;

/** The project's instructions for agents that this agent would not load by itself. A link or a copy counts once. */
export function unloadedInstructions(agent: AgentName, workdir: string): string[] {
  const texts = new Map(FILES.map((name) => [name, textOf(join(workdir, name))]));
  const present = FILES.filter((name) => texts.get(name) !== undefined);
  const loaded = cliOf(agent)?.loadsInstructions(present) ?? [];
  const known = new Set(['', ...loaded.map((name) => texts.get(name))]);
  return present.filter((name) => !known.has(texts.get(name)) && known.add(texts.get(name)));
}

function textOf(path: string): string | undefined {
  try {
    return readStart(path, COMPARED_BYTES)?.bytes.toString().trim();
  } catch {
    // What loopd cannot read, an agent cannot either.
    return undefined;
  }
}
