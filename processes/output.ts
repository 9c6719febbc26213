import * as fs from 'node:fs';
import { inFolder } from '../notebooks/files.ts';

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const END_BYTES = 1024 * 1024;
const NOTE_BYTES = 64;

/** A program's output on disk. Past `limit` bytes only its start and its end are kept. */
export class OutputFile {
  readonly #path: string;
  readonly #fd: number;
  readonly #startBytes: number;
  readonly #end: Tail;
  #total = 0;

  constructor(path: string, limit = MAX_OUTPUT_BYTES) {
    const endBytes = Math.min(END_BYTES, limit >> 1);
    this.#path = path;
    this.#startBytes = limit - endBytes - NOTE_BYTES;
    this.#end = new Tail(endBytes);
    this.#fd = inFolder(path, () => fs.openSync(path, 'w+'));
  }

  write(chunk: Buffer): void {
    const room = Math.max(0, this.#startBytes - this.#total);
    this.#total += chunk.length;
    if (room > 0) this.#append(chunk.subarray(0, room));
    if (room < chunk.length) this.#end.write(chunk.subarray(room));
  }

  close(): void {
    try {
      const end = this.#end.bytes();
      const missing = this.#total - this.#startBytes - end.length;
      if (missing > 0) this.#append(Buffer.from(`\n[… ${missing} bytes left out …]\n`));
      if (end.length > 0) this.#append(end);
      if (fs.fstatSync(this.#fd).nlink === 0) this.#restore();
    } finally {
      fs.closeSync(this.#fd);
    }
  }

  #append(bytes: Buffer): void {
    try {
      fs.writeFileSync(this.#fd, bytes);
    } catch (error) {
      throw Object.assign(error as Error, { path: this.#path });
    }
  }

  /** The program deleted the file, as `git clean` does; the open descriptor still has the content. */
  #restore(): void {
    const copy = inFolder(this.#path, () => fs.openSync(this.#path, 'w'));
    try {
      const block = Buffer.allocUnsafe(64 * 1024);
      for (let at = 0, size = 1; size > 0; at += size) {
        size = fs.readSync(this.#fd, block, 0, block.length, at);
        fs.writeFileSync(copy, block.subarray(0, size));
      }
    } finally {
      fs.closeSync(copy);
    }
  }
}

/** The last `size` bytes of a stream, in a ring. */
export class Tail {
  readonly #size: number;
  #ring: Buffer | undefined;
  #total = 0;

  constructor(size: number) {
    this.#size = size;
  }

  write(chunk: Buffer): void {
    this.#ring ??= Buffer.allocUnsafe(this.#size);
    const kept = chunk.subarray(Math.max(0, chunk.length - this.#size));
    this.#total += chunk.length;
    const copied = kept.copy(this.#ring, (this.#total - kept.length) % this.#size);
    kept.copy(this.#ring, 0, copied);
  }

  bytes(): Buffer {
    if (!this.#ring) return Buffer.alloc(0);
    if (this.#total <= this.#size) return this.#ring.subarray(0, this.#total);
    const oldest = this.#total % this.#size;
    return Buffer.concat([this.#ring.subarray(oldest), this.#ring.subarray(0, oldest)]);
  }

  text(): string {
    return this.bytes().toString();
  }
}
