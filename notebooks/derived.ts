import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { PairingState } from '../protocol/pairing/state.ts';
import type { Fact } from '../protocol/stored/pairing-facts.ts';
import type { PairRole } from '../protocol/turn.ts';
import { outwaitDeletion } from './deletion.ts';
import { fingerprint, readIfPresent, writeAtomic } from './files.ts';

export const messageName = (to: PairRole, seq?: number) => `to-${to}${seq === undefined ? '' : `-${seq}`}.md`;
const handoffName = (number: number) => `references/handoff-${number}.md`;

/** The latest messages and their snapshots, each snapshot first. */
export function messageFiles({ step, lastReply, seqToArchitect }: PairingState): Map<string, string> {
  const files = new Map<string, string>();
  if (step?.dispatch && !step.held) files.set(messageName('executor', step.seq), step.dispatch);
  if (lastReply) files.set(messageName('architect', seqToArchitect), lastReply);
  return files.set(messageName('executor'), step?.dispatch ?? '').set(messageName('architect'), lastReply);
}

/** The file that a fact puts in the notebook for good, if any. */
export function lastingFile(fact: Fact): [name: string, text: string] | undefined {
  if (fact.type === 'released' || (fact.type === 'dispatch' && !fact.held)) {
    return [messageName('executor', fact.seq), fact.text];
  }
  if (fact.type === 'reply') return [messageName('architect', fact.seq), fact.reply.text];
  if (fact.type === 'adopted-snapshot') return [messageName(fact.to, fact.seq), fact.text];
  return fact.type === 'handoff' ? [handoffName(fact.number), fact.text] : undefined;
}

/** Files that follow from the journal. It remembers what it wrote, so that checking a file costs one `stat`. */
export class DerivedFiles {
  readonly #dir: string;
  readonly #known = new Map<string, { text: string; print: string | undefined }>();

  constructor(dir: string) {
    this.#dir = dir;
  }

  /** Writes the file if its text is new. */
  publish(name: string, text: string): void {
    if (this.#known.get(name)?.text !== text) this.restore(name, text);
  }

  /** Makes the file hold `text`; true if it did not. */
  restore(name: string, text: string): boolean {
    const known = this.#known.get(name);
    if (known?.text === text && !this.touched(name)) return false;
    if (known?.print && !existsSync(join(this.#dir, name))) outwaitDeletion(this.#dir);
    const written = this.ensure(name, text);
    this.#known.set(name, { text, print: fingerprint(join(this.#dir, name)) });
    return written;
  }

  /** Like `restore`, for a file that is not looked at again soon. */
  ensure(name: string, text: string): boolean {
    const path = join(this.#dir, name);
    const stat = statSync(path, { throwIfNoEntry: false });
    if (stat?.isFile() && stat.size === Buffer.byteLength(text) && readIfPresent(path) === text) return false;
    writeAtomic(path, text, { sync: false });
    return true;
  }

  /** Someone else has written or removed it since. */
  touched(name: string): boolean {
    const known = this.#known.get(name);
    return known !== undefined && (!known.print || known.print !== fingerprint(join(this.#dir, name)));
  }

  /** The text last written to it. */
  textOf(name: string): string | undefined {
    return this.#known.get(name)?.text;
  }

  keepOnly(names: readonly string[]): void {
    for (const name of this.#known.keys()) if (!names.includes(name)) this.#known.delete(name);
  }
}
