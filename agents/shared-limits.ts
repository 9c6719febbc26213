import { isAbsolute, join } from 'node:path';
import { readJsonObject, readStart, writeAtomic } from '../notebooks/files.ts';
import { makeOwnerOnlyFolders } from '../notebooks/folders.ts';
import { stateRoot } from '../notebooks/paths.ts';
import type { Candidate, Lineup } from '../protocol/policy/lineup.ts';
import type { SharedLimit, Wait } from '../protocol/policy/waits.ts';
import { accountOf, digest } from './account.ts';
import { cliOf } from './registry.ts';

const FORMAT = 1;
const SCRIPT_BYTES = 64 * 1024;

/**
 * The usage limits that one user's pairings and jobs tell each other of, a file for each. They are only hints: each
 * journal keeps what it took from them, so a file that is lost or cannot be read costs one turn.
 */
export class SharedLimits {
  readonly #paths = new Map<string, string>();

  constructor(lineup: Lineup, project: string) {
    const names = new Set<string>();
    for (const candidate of lineup) {
      const name = nameOf(candidate, project);
      // A fallback that differs only in its arguments, such as a profile, is meant to have a limit of its own.
      const own = names.has(name) ? digest([name, candidate.config.args]) : name;
      names.add(name);
      this.#paths.set(candidate.identity.key, join(stateRoot(), 'limits', `${own}.json`));
    }
  }

  read(agent: string): SharedLimit | undefined {
    const path = this.#paths.get(agent);
    const { format, at, until } = (path && asHint(() => readJsonObject(path))) || {};
    return format === FORMAT && typeof at === 'number' && typeof until === 'number' ? { at, until } : undefined;
  }

  /** The agent has just met a usage limit. */
  met(agent: string, { at = 0, until }: Wait): void {
    this.#write(agent, { at, until });
  }

  /** A turn that began then has been answered. */
  passed(agent: string, startedAt: number): void {
    const [known, now] = [this.read(agent), Date.now()];
    if (known && known.at < startedAt && known.until > now) this.#write(agent, { at: now, until: 0 });
  }

  #write(agent: string, limit: SharedLimit): void {
    const path = this.#paths.get(agent);
    if (!path) return;
    asHint(() => {
      makeOwnerOnlyFolders(join(stateRoot(), 'limits'));
      writeAtomic(path, `${JSON.stringify({ format: FORMAT, ...limit })}\n`, { sync: false });
    });
  }
}

function asHint<T>(access: () => T): T | undefined {
  try {
    return access();
  } catch {
    return undefined;
  }
}

function nameOf({ config }: Candidate, project: string): string {
  // A program that loopd does not know may take its provider as an argument.
  const words = [...(config.command ?? []), ...(cliOf(config.agent) ? [] : config.args)];
  // In two projects, one relative path may name two different scripts.
  const content = (word: string) =>
    !isAbsolute(word) && asHint(() => readStart(join(project, word), SCRIPT_BYTES)?.bytes.toString());
  return digest([accountOf(config), words, words.map(content), config.model]);
}
