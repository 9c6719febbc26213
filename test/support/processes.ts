import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { startOf } from '../../notebooks/liveness.ts';

export function toolPath(name) {
  return execFileSync('sh', ['-c', 'command -v "$0"', name], { encoding: 'utf8' }).trim();
}

/** A zombie does not count. */
export function isRunning(pid) {
  return startOf(pid) !== undefined;
}

export function childrenOf(pid, command = /^/) {
  const isChild = (other) => Number(readProc(other, 'stat').split(') ').at(-1).split(' ')[1]) === pid;
  return pids().filter((other) => isChild(other) && command.test(readProc(other, 'cmdline')));
}

/** The live processes of one test, known by its throw-away HOME. */
export function runningUnder(home) {
  return pids().filter((pid) => `\0${readProc(pid, 'environ')}`.includes(`\0HOME=${home}\0`));
}

/** Kills the processes whose HOME lies in a test's own folder. Returns whether there were any. */
export function endWithin(dir) {
  const found = pids().filter((pid) => `\0${readProc(pid, 'environ')}`.includes(`\0HOME=${dir}/`));
  for (const pid of found) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
  return found.length > 0;
}

function pids() {
  return existsSync('/proc') ? readdirSync('/proc').map(Number).filter(Boolean) : [];
}

function readProc(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    return '';
  }
}
