import { createHash, randomBytes } from 'node:crypto';
import { existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { refuseNewerFormat } from '../protocol/errors.ts';
import type { NtfyMessage } from '../protocol/notices/ntfy-message.ts';
import { createOnce, listFolder, readIfPresent, readJsonObject, writeAtomic } from './files.ts';
import { makeOwnerOnlyFolders } from './folders.ts';
import { lockPrivateFolder } from './lock.ts';
import { type Place, stateRoot } from './paths.ts';

const FORMAT = 1;
/** Far longer than a server keeps messages, unless it is told otherwise. An older message is no reply. */
export const REMEMBERED_MS = 30 * 24 * 3_600_000;
const MOST_HOLDS = 20;

/** A pairing that uses the topic. */
export interface Asker {
  key: string;
  place: Place;
  /** When the server took each hold's message, in its own seconds. Null while that is not known. */
  shown: Record<string, number | null>;
}

const digest = (text: string, length: number) => createHash('sha256').update(text).digest('hex').slice(0, length);

/** What all of this user's projects share about one ntfy topic: who has asked there, and which replies are dealt with. */
export class Topic {
  readonly #dir: string;

  constructor(url: string) {
    this.#dir = join(stateRoot(), 'topics', digest(url, 16));
  }

  /** It stands for a notebook in the topic's messages, and differs from machine to machine. */
  keyOf(notebook: string): string {
    const path = join(this.#dir, 'salt');
    makeOwnerOnlyFolders(this.#dir);
    createOnce(path, randomBytes(16).toString('hex'));
    return digest(`${readIfPresent(path)} ${notebook}`, 8);
  }

  /** From now on its name, at the start of a reply, means that pairing. Says whether `hold` was known here. */
  join(place: Place, hold: string | undefined): boolean {
    const key = this.keyOf(place.dir);
    const { shown = {} } = this.#read<Asker>(`${key}.asker`) ?? {};
    this.#write(`${key}.asker`, { key, place, shown: { ...(hold && { [hold]: null }), ...shown } });
    return hold !== undefined && hold in shown;
  }

  /** The first time counts, if the message is sent twice. */
  noteShown(place: Place, hold: string, time: number | null): void {
    const key = this.keyOf(place.dir);
    const name = `${key}.asker`;
    const { shown = {} } = this.#read<Asker>(name) ?? {};
    const latest = Object.entries({ ...shown, [hold]: shown[hold] ?? time }).slice(-MOST_HOLDS);
    this.#write(name, { key, place, shown: Object.fromEntries(latest) });
  }

  askers(): Asker[] {
    return this.#names('.asker').flatMap((name) => this.#read<Asker>(name) ?? []);
  }

  isDealtWith(reply: string): boolean {
    return ['response', 'done'].some((ending) => existsSync(join(this.#dir, `${reply}.${ending}`)));
  }

  /** The response waits here until the server has taken it. */
  saveResponse(reply: string, message: NtfyMessage): void {
    this.#write(`${reply}.response`, { message });
  }

  responseTo(reply: string): NtfyMessage | undefined {
    return this.#read<{ message: NtfyMessage }>(`${reply}.response`)?.message;
  }

  awaitingResponse(): string[] {
    return this.#names('.response').map((name) => name.slice(0, -'.response'.length));
  }

  noteResponded(reply: string): void {
    renameSync(join(this.#dir, `${reply}.response`), join(this.#dir, `${reply}.done`));
  }

  /** Of several listeners, one at a time deals with a reply. */
  async alone<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    for (; ; await sleep(20, undefined, { signal })) {
      const { lock } = lockPrivateFolder(this.#dir, 'reply');
      if (!lock) continue;
      try {
        await lock.reapEarlier(async () => {});
        return await work();
      } finally {
        lock.release();
      }
    }
  }

  forgetOld(isWaiting: (asker: Asker) => boolean): void {
    for (const name of ['.asker', '.done', '.response'].flatMap((ending) => this.#names(ending))) {
      const path = join(this.#dir, name);
      if (Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < REMEMBERED_MS) continue;
      const asker = name.endsWith('.asker') && this.#read<Asker>(name);
      if (!asker || !isWaiting(asker)) rmSync(path, { force: true });
    }
  }

  #names(ending: string): string[] {
    return listFolder(this.#dir).filter((name) => name.endsWith(ending));
  }

  #read<Content>(name: string): Content | undefined {
    const path = join(this.#dir, name);
    const found = readJsonObject(path);
    refuseNewerFormat(path, found?.format, FORMAT);
    return found?.format === FORMAT ? (found as Content) : undefined;
  }

  #write(name: string, content: object): void {
    writeAtomic(join(this.#dir, name), JSON.stringify({ format: FORMAT, ...content }));
  }
}
