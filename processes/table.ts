import { execFileSync } from 'node:child_process';
import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { basename } from 'node:path';
import { errorCode } from '../protocol/errors.ts';
import { runBegan } from './marker.ts';

export interface ProcessRow {
  pid: number;
  parent: number;
  /** The session on Linux; the process group elsewhere, where `ps` shows no usable session. */
  family: number;
  /** A reading of `processClock`. With the pid, this names one process for good. */
  start: number;
  name: string;
  /** Undefined while the process is between two programs and has no environment to read. */
  marked: boolean | undefined;
  /** When the run that its marker names began. */
  runBegan?: number;
}

const LINUX = process.platform === 'linux';
const KERNEL_THREAD = 0x00200000;
let scratch = Buffer.alloc(32 * 1024);

/**
 * The live processes, each with whether its environment holds `marker`. Nothing else of an environment is kept.
 * Pids in `skip` are not read.
 */
export function readProcesses(marker: string, skip?: ReadonlySet<string>): ProcessRow[] {
  if (!LINUX) return parsePs(runPs(), marker);
  const rows: ProcessRow[] = [];
  const read = new Set<string>();
  // A process that ended before it was read may have forked first, as a daemon does, so the list is taken again.
  for (let round = 0, missed = true; missed && round < 20; round++) {
    missed = false;
    for (const pid of listPids()) {
      if (skip?.has(pid) || read.has(pid)) continue;
      read.add(pid);
      const row = readProc(pid, marker);
      if (row === 'ended') missed = true;
      else if (row) rows.push(row);
    }
  }
  return rows;
}

/** Now, as start times are counted: in hundredths of a second since boot on Linux, in whole seconds elsewhere. */
export function processClock(): number {
  if (!LINUX) return Math.floor(Date.now() / 1000);
  // Some sandboxes give every process the start time 0.
  if (currentStart(process.pid) === 0) return 0;
  return Math.round(Number.parseFloat(readWhole('/proc/uptime').toString('latin1')) * 100);
}

/** When the process that now has this pid started, even if it has ended and not been collected. Linux only. */
export function currentStart(pid: number): number | undefined {
  try {
    return LINUX ? Number(readStat(`${pid}`).fields[19]) : undefined;
  } catch {
    return undefined;
  }
}

/** The program's name without its arguments, which may hold secrets. */
export function programName({ pid, name }: ProcessRow): string {
  try {
    // The kernel's name is cut at 15 bytes, and may be a thread's. A script's own is the second word.
    const words = LINUX ? readWhole(`/proc/${pid}/cmdline`).toString().split('\0', 2) : [];
    const names = words.map((word) => basename(word.split(' ', 1)[0] ?? ''));
    return names.find((each) => each.startsWith(name)) || names[0] || name;
  } catch {
    return name;
  }
}

/** Empty where listing costs as much as reading. */
export function listPids(): string[] {
  return LINUX ? readdirSync('/proc').filter((name) => name.charCodeAt(0) <= 57) : [];
}

function readStat(pid: string): { name: string; fields: string[] } {
  const stat = readWhole(`/proc/${pid}/stat`).toString();
  // The program's name may hold spaces and brackets, so the fields are counted from the last one.
  const nameEnd = stat.lastIndexOf(')');
  return { name: stat.slice(stat.indexOf('(') + 1, nameEnd), fields: stat.slice(nameEnd + 2).split(' ') };
}

function readProc(pid: string, marker: string): ProcessRow | 'ended' | undefined {
  try {
    const { name, fields } = readStat(pid);
    if (/^[ZX]?$/.test(fields[0] ?? '')) return 'ended';
    if (Number(fields[6]) & KERNEL_THREAD) return undefined;
    // In the middle of an exec or an exit the environment reads as empty. A wiped one has code and no length.
    const wiped = fields[23] !== '0' && fields[47] === fields[48];
    const mark = readMarker(pid, marker) ?? { marked: wiped ? false : undefined };
    const [parent, family, start] = [Number(fields[1]), Number(fields[3]), Number(fields[19])];
    return { pid: Number(pid), parent, family, start, name, ...mark };
  } catch {
    return 'ended';
  }
}

function readMarker(pid: string, marker: string): Pick<ProcessRow, 'marked' | 'runBegan'> | undefined {
  try {
    const environment = readWhole(`/proc/${pid}/environ`);
    if (environment.length === 0) return undefined;
    const later = environment.indexOf(`\0${marker}`);
    const at = later >= 0 ? later + 1 : environment.indexOf(marker) === 0 ? 0 : undefined;
    const began = at === undefined ? undefined : runBegan(environment.toString('latin1', at, at + marker.length + 40));
    environment.fill(0);
    return { marked: at !== undefined, runBegan: began };
  } catch (error) {
    if (errorCode(error) === 'EACCES' || errorCode(error) === 'EPERM') return { marked: false };
    throw error;
  }
}

/** In one read, so that an exec cannot cut it short. The result is valid until the next call. */
function readWhole(path: string): Buffer {
  const fd = openSync(path, 'r');
  try {
    for (;;) {
      const size = readSync(fd, scratch, 0, scratch.length, 0);
      if (size < scratch.length) return scratch.subarray(0, size);
      scratch = Buffer.alloc(size * 4);
    }
  } finally {
    closeSync(fd);
  }
}

function runPs(): string {
  const args = ['-xwwE', '-o', 'pid=,ppid=,pgid=,stat=,lstart=,command='];
  return execFileSync('/bin/ps', args, { env: { LC_ALL: 'C', TZ: 'UTC' }, encoding: 'latin1', maxBuffer: 2 ** 28 });
}

/** Reads the output of macOS's `ps -E`, which prints each environment after the command. */
export function parsePs(output: string, marker: string): ProcessRow[] {
  return output.split('\n').flatMap((line) => {
    const match = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(\w{3} \w{3} +\d+ [\d:]{8} \d{4})\s(.*)$/s.exec(line);
    if (!match) return [];
    const [, pid, parent, family, state = '', started, command = ''] = match;
    if (state.startsWith('Z')) return [];
    const at = ` ${command}`.indexOf(` ${marker}`);
    const mark = { marked: at >= 0, runBegan: at >= 0 ? runBegan(command.slice(at)) : undefined };
    const [start, name] = [Date.parse(`${started} UTC`) / 1000, basename(command.trimStart().split(' ', 1)[0] ?? '')];
    return [{ pid: Number(pid), parent: Number(parent), family: Number(family), start, name, ...mark }];
  });
}
