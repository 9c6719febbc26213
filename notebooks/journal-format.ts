import { closeSync, openSync, readSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { LoopdError, refuseNewerFormat } from '../protocol/errors.ts';

export const JOURNAL_FORMAT = 1;

/** One line of a journal: facts that are recorded together or not at all, and the log lines that tell of them. */
export interface Entry<Fact> {
  /** Epoch milliseconds. */
  at: number;
  facts: Fact[];
  log?: string[];
}

export interface Scan {
  lines: number;
  /** Where the last good line ends. */
  bytes: number;
  /** An unfinished last line follows. */
  torn: boolean;
}

export class JournalDamage extends LoopdError {
  constructor(path: string, line: number) {
    super(
      `${path} is damaged at line ${line}, and nothing was changed. Put back a good copy of it. Or move it aside: ` +
        'a pairing then goes on from its snapshots, state.json and log, and a research job must be started anew.',
    );
  }
}

const SUFFIX_LENGTH = ',"crc":"00000000"}'.length;

/** Each line carries its number and a checksum, so that an edited, lost or repeated line shows. */
export function encodeLine(number: number, content: object): Buffer {
  const body = JSON.stringify({ n: number, ...content }).slice(0, -1);
  return Buffer.from(`${body}${suffix(body)}\n`);
}

function suffix(body: string | Buffer): string {
  return `,"crc":"${crc32(body).toString(16).padStart(8, '0')}"}`;
}

/** `line` is without its line break. */
export function checksumHolds(line: Buffer): boolean {
  const body = line.subarray(0, Math.max(0, line.length - SUFFIX_LENGTH));
  return line.toString('latin1', body.length) === suffix(body);
}

/** Reads a journal in flat memory, changing nothing. It is safe beside a running daemon. */
export function readJournal<Fact>(path: string, kind: string, onEntry: (entry: Entry<Fact>) => void): Scan {
  const scan: Scan = { lines: 0, bytes: 0, torn: false };
  for (const { line, ended } of splitLines(path)) {
    if (scan.torn) throw new JournalDamage(path, scan.lines + 1);
    if (scan.lines === 0) checkHeader(path, kind, line);
    if (!checksumHolds(line)) {
      scan.torn = true;
      continue;
    }
    const entry = JSON.parse(line.toString()) as Entry<Fact> & { n: number };
    if (entry.n !== scan.lines + 1) throw new JournalDamage(path, scan.lines + 1);
    scan.lines += 1;
    scan.bytes += line.length + (ended ? 1 : 0);
    if (scan.lines > 1) onEntry(entry);
  }
  return scan;
}

function checkHeader(path: string, kind: string, line: Buffer): void {
  const text = line.toString('utf8', 0, 500);
  const format = Number(/"format":\s*(\d+)/.exec(text)?.[1]);
  refuseNewerFormat(path, format, JOURNAL_FORMAT);
  const found = /"kind":"(\w+)"/.exec(text)?.[1];
  if (found && found !== kind) throw new LoopdError(`${path} belongs to a ${found}, not a ${kind}. Check the path.`);
}

/** Each line is a view of a buffer that the next one may reuse. */
function* splitLines(path: string): Generator<{ line: Buffer; ended: boolean }> {
  const fd = openSync(path, 'r');
  try {
    let buffer = Buffer.allocUnsafe(256 * 1024);
    let filled = 0;
    for (;;) {
      if (filled === buffer.length) buffer = Buffer.concat([buffer], buffer.length * 2);
      const read = readSync(fd, buffer, filled, buffer.length - filled, null);
      if (read === 0) break;
      const view = buffer.subarray(0, filled + read);
      let start = 0;
      for (let end = view.indexOf(10, filled); end !== -1; end = view.indexOf(10, start)) {
        yield { line: view.subarray(start, end), ended: true };
        start = end + 1;
      }
      filled = view.copy(buffer, 0, start);
    }
    if (filled) yield { line: buffer.subarray(0, filled), ended: false };
  } finally {
    closeSync(fd);
  }
}
