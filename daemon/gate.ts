import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { structuredPatch } from 'diff/lib/patch/create.js';
import { critical } from '../notebooks/critical.ts';
import { fingerprint, writeAtomic } from '../notebooks/files.ts';
import { realPath } from '../notebooks/paths.ts';
import { encodeLike, readUserText, type UserText } from '../notebooks/user-text.ts';
import { withDefaultChecks } from '../protocol/brief/default-checks.ts';
import { withDecisions } from '../protocol/brief/edit.ts';
import { type Brief, MAX_BRIEF_BYTES, parseBrief } from '../protocol/brief/parse.ts';
import { LoopdError } from '../protocol/errors.ts';
import { defaultChecksFor } from '../protocol/pairing/brief-gate.ts';
import { clip } from '../protocol/text.ts';
import type { Pairing } from './pairing.ts';

/** How long a changed brief must lie still, and a missing one stay away, before it is no longer a save in progress. */
const STILL_MS = 100;
const MISSING_MS = 500;

const NEW_DEFAULTS = 'Its text is the same, but checks.default in the config now gives it other checks.';
const READ_ANEW = 'Its text is the same, but loopd had misread its checks or rules. They now hold as written.';

/** Compares brief.md with the accepted brief, and writes decisions into it. */
export class BriefGate {
  readonly #pairing: Pairing;
  readonly #path: string;
  #seen: string | undefined;
  #seenDefaults: readonly string[] | undefined;
  /** Why the file on disk cannot be accepted. */
  problems: string[] = [];

  constructor(pairing: Pairing) {
    this.#pairing = pairing;
    this.#path = join(pairing.place.dir, 'brief.md');
  }

  /** Resolves once the state holds the brief as it is on disk, or `problems` says why it cannot. */
  async pass(): Promise<void> {
    // Something that rewrites the brief without pause must not keep the daemon from control.txt.
    for (const patience = Date.now() + MISSING_MS; !this.#look(Date.now() > patience); ) await sleep(25);
    const { problems } = this;
    if (problems.length) this.#pairing.dispatch({ type: 'brief-unfinished', problems });
  }

  /** False while it must look again. */
  #look(overdue: boolean): boolean {
    const { brief: accepted, decisions, settings } = this.#pairing.state;
    const print = fingerprint(this.#path);
    if (print === undefined) {
      this.problems = [`${this.#path} is missing`];
      this.#seen = undefined;
      if (!accepted) return true;
      if (overdue) this.#pairing.keeper.restoreUserFiles();
      // A dangling symlink cannot be restored.
      return overdue && fingerprint(this.#path) === undefined;
    }
    const defaults = defaultChecksFor(this.#pairing.state, settings?.config.checks?.default);
    if (print !== this.#seen || !isDeepStrictEqual(defaults, this.#seenDefaults)) {
      const file = this.#read();
      const age = Date.now() - (file?.mtimeMs ?? 0);
      if (file && accepted && file.text !== accepted.text && !overdue && Math.abs(age) < STILL_MS) {
        if (file.text !== withDecisions(accepted.text, decisions)) return false;
      }
      if (file) this.#take(file, defaults);
      this.#seen = print;
      this.#seenDefaults = defaults;
    }
    return this.problems.length > 0 || this.#pairing.state.decisions.length === 0 || this.#logDecisions(print);
  }

  #read(): UserText | undefined {
    try {
      return readUserText(this.#path, MAX_BRIEF_BYTES);
    } catch (error) {
      if (!(error instanceof LoopdError)) throw error;
      this.problems = [error.message];
      return undefined;
    }
  }

  #take({ text, mtimeMs }: UserText, defaults: readonly string[] | undefined): void {
    const { brief: accepted, decisions } = this.#pairing.state;
    const isOwnWrite = accepted && decisions.length > 0 && text === withDecisions(accepted.text, decisions);
    if (isOwnWrite) this.#pairing.dispatch({ type: 'decisions-logged', text, mtimeMs });
    // The accepted text is parsed again too: the version that stored it may have overlooked a check.
    const { brief: written, problems } = parseBrief(text);
    const brief = withDefaultChecks(written, defaults);
    const isSameText = accepted && (isOwnWrite || text === accepted.text);
    this.problems = problems;
    if (problems.length || (isSameText && sameRules(accepted, brief))) return;
    const hasNewDefaults = written.checks.length === 0 && (brief.defaultChecks || accepted?.defaultChecks);
    const why = hasNewDefaults ? NEW_DEFAULTS : READ_ANEW;
    const diff = isSameText ? why : accepted ? clip(lineDiff(accepted.text, text), 12_000, this.#path) : '';
    this.#pairing.dispatch({ type: 'brief', brief: { ...brief, text, mtimeMs }, diff });
  }

  /** The next look recognises this write, also after a crash. If the user saved meanwhile, theirs is taken first. */
  #logDecisions(print: string): false {
    const { brief, decisions } = this.#pairing.state;
    critical(this.#pairing.place.dir, 'brief', () => {
      const bytes = encodeLike(readFileSync(this.#path), withDecisions(brief?.text ?? '', decisions));
      writeAtomic(realPath(this.#path), bytes, { unless: () => fingerprint(this.#path) !== print });
    });
    this.#seen = undefined;
    return false;
  }
}

function sameRules(one: Brief, other: Brief): boolean {
  const rules = ({ checks, forbids }: Brief) => [checks.map(({ criterion: _criterion, ...check }) => check), forbids];
  return isDeepStrictEqual(rules(one), rules(other));
}

function lineDiff(before: string, after: string): string {
  const patch = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: 2000, timeout: 1000 });
  if (!patch) return `Most of it was rewritten. It now reads:\n${after}`;
  return patch.hunks.map(({ newStart, lines }) => [`@@ line ${newStart} @@`, ...lines].join('\n')).join('\n');
}
