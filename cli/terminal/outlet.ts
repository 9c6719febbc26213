import { writeSync } from 'node:fs';
import { errorCode } from '../../protocol/errors.ts';

/** Node has no public way to make a terminal non-blocking. A regular file has no handle, and never makes us wait. */
export type StandardStream = NodeJS.WriteStream & { fd: number; _handle?: { setBlocking(blocking: boolean): void } };

const MAX_BACKLOG_BYTES = 1024 * 1024;
const MAX_BACKLOG_WRITES = 10_000;
/** Small pieces show a slow reader's progress early, since a socket makes room only for whole ones. */
const PIECE_BYTES = 4096;
const LONGEST_RETRY_MS = 200;

/**
 * Writes to a terminal or pipe without ever waiting for its reader. What does not fit is kept and tried again. When
 * that backlog is too large its oldest part goes, so the latest write, such as a summary, is always there to be read.
 */
export class Outlet {
  /** What stands in the place of output that was dropped. */
  markGap = (bytes: number) => `\n${describeDropped(bytes)}\n`;
  readonly #stream: StandardStream;
  readonly #afterRetry: () => void;
  #backlog: Buffer[] = [];
  #backlogBytes = 0;
  #droppedBytes = 0;
  /** Being written, and never dropped, so that no line or escape sequence is torn. */
  #piece: Buffer = Buffer.alloc(0);
  #retry: NodeJS.Timeout | undefined;
  #lastProgress = performance.now();

  constructor(stream: StandardStream, afterRetry: () => void) {
    this.#stream = stream;
    this.#afterRetry = afterRetry;
  }

  get isBehind(): boolean {
    return this.#piece.length > 0;
  }

  /** When the reader last took something, by `performance.now()`. */
  get lastProgress(): number {
    return this.#lastProgress;
  }

  write(bytes: Buffer): void {
    if (bytes.length === 0) return;
    this.#backlog.push(bytes);
    this.#backlogBytes += bytes.length;
    this.#flush();
    this.keepLatest(MAX_BACKLOG_BYTES);
  }

  keepLatest(bytes: number): void {
    while (this.#backlog.length > 1 && (this.#backlogBytes > bytes || this.#backlog.length > MAX_BACKLOG_WRITES)) {
      const oldest = this.#backlog.shift()?.length ?? 0;
      this.#backlogBytes -= oldest;
      this.#droppedBytes += oldest;
    }
  }

  /** Gives up all that is unwritten, and returns its size. */
  discard(): number {
    const lost = this.#droppedBytes + this.#backlogBytes + this.#piece.length;
    [this.#backlog, this.#backlogBytes, this.#droppedBytes, this.#piece] = [[], 0, 0, Buffer.alloc(0)];
    return lost;
  }

  #flush(): void {
    // The mode may be shared with the user's shell, so it holds only for these writes: a SIGKILL could not undo it.
    this.#stream._handle?.setBlocking(false);
    try {
      while (this.isBehind || this.#takePiece()) {
        this.#piece = this.#piece.subarray(writeSync(this.#stream.fd, this.#piece));
        this.#lastProgress = performance.now();
      }
    } catch (error) {
      // Any other error says that the reader has gone or the disk is full, which must not end the work either.
      if (errorCode(error) === 'EAGAIN') this.#retryLater();
      else this.discard();
    } finally {
      if (this.#stream.isTTY) this.#stream._handle?.setBlocking(true);
    }
  }

  #retryLater(): void {
    const delay = Math.min(LONGEST_RETRY_MS, 1 + (performance.now() - this.#lastProgress) / 2);
    this.#retry ??= setTimeout(() => {
      this.#retry = undefined;
      this.#flush();
      this.#afterRetry();
    }, delay);
  }

  #takePiece(): boolean {
    const [oldest] = this.#backlog;
    if (!oldest) return false;
    if (this.#droppedBytes > 0) {
      this.#piece = Buffer.from(this.markGap(this.#droppedBytes));
      this.#droppedBytes = 0;
      return true;
    }
    this.#piece = oldest.subarray(0, oldest.indexOf('\n', PIECE_BYTES) + 1 || oldest.length);
    this.#backlogBytes -= this.#piece.length;
    if (this.#piece.length < oldest.length) this.#backlog[0] = oldest.subarray(this.#piece.length);
    else this.#backlog.shift();
    return true;
  }
}

export function describeDropped(bytes: number): string {
  return `loopd dropped ${bytes.toLocaleString('en-US')} bytes of output that nothing was reading.`;
}
