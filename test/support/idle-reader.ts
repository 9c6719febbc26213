import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { CLI } from './pairing.ts';
import { until } from './scratch.ts';
import { shellPairing } from './shell-pairing.ts';

const READER = fileURLToPath(new URL('./idle-reader.py', import.meta.url));

/** Runs the built command on a `terminal` or `pipe` that nobody reads yet. See idle-reader.py for options and orders. */
export async function launchUnread(kind, args, { env, nodeArgs = [], ...options }) {
  const command = [process.execPath, ...nodeArgs, CLI, ...args];
  const plan = { kind, command, env: { ...env, TERM: 'xterm' }, ...options };
  const reader = spawn('python3', [READER, JSON.stringify(plan)]);
  const run = { pid: 0, output: '', stderr: '', order: (line) => reader.stdin.write(`${line}\n`) };
  let end = {};
  reader.stdin.on('error', () => {});
  reader.stderr.setEncoding('utf8').on('data', (text) => {
    run.stderr += text;
  });
  createInterface({ input: reader.stdout }).on('line', (line) => {
    const message = JSON.parse(line);
    if ('pid' in message) run.pid = message.pid;
    else if ('text' in message) run.output += message.text;
    else end = message;
  });
  run.done = new Promise((resolve, reject) => reader.on('error', reject).on('close', () => resolve(end)));
  onTestFinished(async () => {
    reader.stdin.end();
    await run.done;
  });
  await Promise.race([until(() => run.pid, 'the command to start'), run.done]);
  return run;
}

/** Each step's answer takes about 70 KB on a pipe and 170 KB on a terminal. The last step waits at `hold last`. */
export function loudPairing(steps) {
  const p = shellPairing({ steps, script: `yes x | head -n 9900; [ $LOOPD_SEQ -lt ${steps} ] || hold last` });
  const startUnread = (kind, options = {}) => launchUnread(kind, ['start', p.project, 'p'], { env: p.env, ...options });
  return { ...p, startUnread };
}
