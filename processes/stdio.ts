import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';

// Node's "pipes" are sockets, which Linux refuses to open by name: a check that does `echo > /dev/stderr`, or an
// agent that reads /dev/stdin, would fail under loopd and nowhere else. So output goes through real pipes and input
// comes from a file. Elsewhere, or when these cannot be made, Node's own serve.

const LINUX = process.platform === 'linux';
const { O_DIRECTORY, O_NONBLOCK, O_RDONLY, O_RDWR, O_WRONLY } = fs.constants;
const O_TMPFILE = 0o20000000 | O_DIRECTORY;

/** Nameless pipes that nobody writes to, each held open by a reading descriptor. */
const idle: number[] = [];
let pipesWork = LINUX;
/** One buffer serves every read, so that output leaves no garbage however much there is. */
const block = Buffer.allocUnsafe(64 * 1024);

export interface Outlet {
  /** For the child's `stdio`. */
  readonly target: number | 'pipe';
  /** Call it once the child is spawned, with Node's stream if there is one. Resolves when no writer is left. */
  read(stream: Readable | null | undefined, listener: (chunk: Buffer) => void): Promise<void>;
  close(): void;
}

export function openOutlet(): Outlet {
  const pipe = takePipe();
  let source: Readable | null | undefined;
  let drained = false;
  return {
    target: pipe?.writer ?? 'pipe',
    read(stream, listener) {
      if (pipe) fs.closeSync(pipe.writer);
      const onread = { buffer: block, callback: (size: number) => listener(block.subarray(0, size)) };
      source = pipe
        ? new Socket({ fd: pipe.reader, writable: false, onread } as SocketConstructorOpts)
        : stream?.on('data', listener);
      return new Promise((resolve) => {
        source?.on('error', () => resolve());
        source?.on('end', () => {
          drained = true;
          resolve();
        });
      });
    },
    close() {
      source?.destroy();
      if (!pipe) return;
      // A process that escaped may still hold a pipe that did not drain.
      if (drained) idle.push(pipe.holder);
      else for (const fd of source ? [pipe.holder] : Object.values(pipe)) fs.closeSync(fd);
    },
  };
}

function takePipe(): { holder: number; reader: number; writer: number } | undefined {
  try {
    if (pipesWork && idle.length === 0) makePipes();
    const holder = idle.pop();
    if (holder === undefined) return undefined;
    const path = `/proc/self/fd/${holder}`;
    return { holder, reader: fs.openSync(path, O_RDONLY | O_NONBLOCK), writer: fs.openSync(path, O_WRONLY) };
  } catch {
    pipesWork = false;
    return undefined;
  }
}

function makePipes(): void {
  const folder = fs.mkdtempSync(join(tmpdir(), 'loopd-pipes-'));
  try {
    const paths = ['1', '2', '3', '4'].map((name) => join(folder, name));
    execFileSync('mkfifo', paths, { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` }, stdio: 'ignore' });
    idle.push(...paths.map((path) => fs.openSync(path, O_RDONLY | O_NONBLOCK)));
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/** A nameless file that holds the text, for the child's stdin. The caller closes it. */
export function openInput(text: string): number | undefined {
  if (!LINUX) return undefined;
  let fd: number | undefined;
  try {
    fd = fs.openSync(tmpdir(), O_TMPFILE | O_RDWR, 0o600);
    // Written by position, so that the child reads from the start.
    if (fs.writeSync(fd, text, 0) === Buffer.byteLength(text)) return fd;
  } catch {}
  if (fd !== undefined) fs.closeSync(fd);
  return undefined;
}
