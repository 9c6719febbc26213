// Node waits for a terminal in each write, and for a pipe before it exits. A command that runs for long must do
// neither: its reader may be a dead ssh link. Short commands leave this alone, and so never lose output.
import { once } from 'node:events';
import { closeSync, fstatSync } from 'node:fs';
import { isatty } from 'node:tty';
import { describeDropped, Outlet, type StandardStream } from './outlet.ts';

/** How long a command that has ended waits for a reader that takes nothing. */
const PATIENCE_MS = 5000;
const HURRIED_PATIENCE_MS = 3000;
/** In a hurry, a slow reader gets this long to catch up, and then only the last of the output. */
const CATCH_UP_MS = 1000;
const LAST_OUTPUT_BYTES = 4096;

const outlets = new Map<StandardStream, Outlet>();
let endedAt: number | undefined;
let hurried = false;

/** From here on, no write to stdout or stderr waits, whoever makes it: readline's echo and Node's warnings too. */
export function neverWaitForReader(): void {
  if (outlets.size > 0) return;
  const { stdout, stderr }: Record<'stdout' | 'stderr', StandardStream> = process;
  const first = new Outlet(stdout, afterRetry);
  // One backlog keeps the order of two streams that have one reader.
  outlets.set(stdout, first).set(stderr, isSameFile(stdout.fd, stderr.fd) ? first : new Outlet(stderr, afterRetry));
  for (const [stream, outlet] of outlets) {
    stream._write = (chunk, encoding, done) => {
      outlet.write(Buffer.from(chunk, encoding));
      done();
    };
  }
  // Node prints an uncaught error past the stream. It puts the mode back as it exits.
  process.on('uncaughtExceptionMonitor', () => stderr._handle?.setBlocking(false));
  // Node aborts at exit if it cannot reset a terminal that has hung up, but it passes over a closed descriptor.
  const terminals = [0, 1, 2].filter((descriptor) => isatty(descriptor));
  process.on('exit', () => {
    for (const descriptor of terminals) if (!isatty(descriptor)) closeSync(descriptor);
  });
}

/** Each line of stdout is JSON, so the word on dropped output must be too. */
export function markGapsInJson(): void {
  const outlet = outlets.get(process.stdout);
  if (outlet)
    outlet.markGap = (bytes) => `${JSON.stringify({ type: 'dropped', time: new Date().toISOString(), bytes })}\n`;
}

/** Whether output is waiting for the reader. The stream emits `drain` once it has caught up. */
export function isBehind(stream: StandardStream): boolean {
  return outlets.get(stream)?.isBehind ?? false;
}

/** For a result that is no use in part: waits until stdout has taken it all. False if `signal` came first. */
export async function deliverWhole(signal: AbortSignal): Promise<boolean> {
  if (isBehind(process.stdout)) await once(process.stdout, 'drain', { signal }).catch(() => {});
  return !isBehind(process.stdout);
}

/** The user has asked for the end, so a slow reader must not put it off. */
export function hurryOutput(): void {
  hurried = true;
}

/** The command has ended. Unread output now keeps the process up only for as long as its reader takes some. */
export function endOutput(): void {
  endedAt = performance.now();
}

function afterRetry(): void {
  for (const [stream, outlet] of outlets) {
    if (!outlet.isBehind) stream.emit('drain');
    else if (endedAt !== undefined) windDown(outlet, endedAt);
  }
}

function windDown(outlet: Outlet, since: number): void {
  const now = performance.now();
  if (hurried && now - since > CATCH_UP_MS) outlet.keepLatest(LAST_OUTPUT_BYTES);
  if (now - Math.max(since, outlet.lastProgress) < (hurried ? HURRIED_PATIENCE_MS : PATIENCE_MS)) return;
  const lost = outlet.discard();
  if (outlet !== outlets.get(process.stderr)) process.stderr.write(`${describeDropped(lost)}\n`);
}

function isSameFile(...descriptors: [number, number]): boolean {
  const [one, other] = descriptors.map((descriptor) => fstatSync(descriptor));
  return one?.dev === other?.dev && one?.ino === other?.ino;
}
