// Preload with `node --import`. It numbers the boundaries of a process (just before and just after each write,
// rename, link, removal and spawn, and halfway through each write in place) and kills it with SIGKILL at number
// CRASH_AT.
//   CRASH_COUNT=file   writes how many boundaries there were, at exit
//   CRASH_ERROR=ENOSPC makes every write from that boundary on fail with this code instead
//   CRASH_REMOVE=dir   removes this folder at that boundary instead, and goes on
//   CRASH_PATH=regexp  numbers only the boundaries of operations on a path that matches
//   CRASH_FROM=regexp  numbers none before the first operation on a path that matches
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const { CRASH_AT, CRASH_COUNT, CRASH_ERROR, CRASH_FROM, CRASH_PATH, CRASH_REMOVE } = process.env;
for (const name of ['AT', 'COUNT', 'ERROR', 'FROM', 'PATH', 'REMOVE']) delete process.env[`CRASH_${name}`];
const { writeFileSync } = fs;
let passed = 0;
let inside = false;
let begun = !CRASH_FROM;

function boundary(name, target) {
  if (++passed < Number(CRASH_AT ?? Infinity)) return;
  if (CRASH_REMOVE) return passed === Number(CRASH_AT) && childProcess.execFileSync('/bin/rm', ['-rf', CRASH_REMOVE]);
  if (!CRASH_ERROR) process.kill(process.pid, 'SIGKILL');
  if (!/^(write|append|copy)/.test(name)) return;
  const path = typeof target === 'string' ? target : undefined;
  throw Object.assign(new Error(`${CRASH_ERROR}: ${name}`), { code: CRASH_ERROR, syscall: 'write', path });
}

/** Half a temporary file is no different from none. */
function isInPlace(name, target) {
  if (!/^(write|append)File/.test(name)) return false;
  const link = `/proc/self/fd/${target}`;
  return !String(typeof target === 'number' && fs.existsSync(link) ? fs.readlinkSync(link) : target).endsWith('.tmp');
}

// With nothing between two operations, after the first is the same state as before the second. A spawn runs on
// by itself, so it has a boundary on each side.
function intercept(object, name, alsoAfter) {
  const original = object[name];
  object[name] = function (...args) {
    begun ||= new RegExp(CRASH_FROM).test(args[0]);
    if (!begun || inside || args[0] === 1 || args[0] === 2) return original.apply(this, args);
    if (CRASH_PATH && !new RegExp(CRASH_PATH).test(args[0])) return original.apply(this, args);
    boundary(name, args[0]);
    inside = true;
    try {
      if (!CRASH_ERROR && !CRASH_REMOVE && isInPlace(name, args[0])) {
        const bytes = Buffer.from(args[1]);
        if (passed + 1 === Number(CRASH_AT)) original(args[0], bytes.subarray(0, bytes.length >> 1), args[2]);
        boundary(name);
      }
      return original.apply(this, args);
    } finally {
      inside = false;
      if (alsoAfter || CRASH_PATH) boundary(name);
    }
  };
}

for (const name of 'write writeFile appendFile copyFile rename link rm unlink truncate'.split(' ')) {
  intercept(fs, `${name}Sync`, false);
}
intercept(childProcess, 'spawn', true);
syncBuiltinESMExports();

if (CRASH_COUNT) {
  process.on('exit', () => {
    inside = true;
    writeFileSync(CRASH_COUNT, String(passed));
  });
}
