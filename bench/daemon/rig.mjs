// What the daemon's benchmarks share. They need Linux (/proc) and bash 5.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { median } from '../median.mjs';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const CLI = here('../../dist/main.js');
export const AGENT = here('agent.sh');
export const BRIEF = '## Goal\nWork through the parts.\n\n## Success criteria\n- Every part is done.\n';

const root = mkdtempSync(join(tmpdir(), 'loopd-bench-'));
process.on('exit', () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));

export const now = () => performance.timeOrigin + performance.now();
export { median };

export function report(measure, value, baseline, unit, target) {
  const show = (amount) => `${amount < 100 ? amount.toFixed(1) : Math.round(amount)} ${unit}`;
  const ratio = value / baseline;
  const verdict = target ? `target ${target}x: ${ratio <= target ? 'met' : 'MISSED'}` : 'no target';
  console.log(`${measure}: ${show(value)} against ${show(baseline)} = ${ratio.toFixed(2)}x (${verdict})`);
}

/** A project with the pairing `p`, both of whose roles are agent.sh unless `config` says otherwise. */
export function rig({ config = {}, brief = BRIEF } = {}) {
  const home = mkdtempSync(join(root, 'rig-'));
  const [project, times] = [join(home, 'project'), join(home, 'times')];
  const dir = join(project, '.loopd', 'p');
  mkdirSync(dir, { recursive: true });
  const role = { agent: 'command', command: ['bash', AGENT] };
  const limits = { dispatches: 100_000, stalled_dispatches: 100_000 };
  writeFileSync(join(dir, 'config.yaml'), JSON.stringify({ architect: role, executor: role, limits, ...config }));
  writeFileSync(join(dir, 'brief.md'), brief);
  const env = { PATH: process.env.PATH, HOME: home, TIMES: times, LC_ALL: 'C' };
  const node = (args, more) =>
    spawn(process.execPath, args, { env: { ...env, ...more }, stdio: ['ignore', 'ignore', 'inherit'] });
  const turns = () =>
    (existsSync(times) ? readFileSync(times, 'utf8').split('\n').filter(Boolean) : []).map((line) => {
      const [name, seq, start, end, bytes, rss] = line.split(/\s+/);
      return {
        role: name,
        seq: Number(seq),
        start: start * 1000,
        end: end * 1000,
        bytes: Number(bytes),
        mb: rss / 1024,
      };
    });
  const start = (more) => node([CLI, 'start', project, 'p'], more);
  const finish = async (child) => {
    await once(child, 'exit');
    return turns();
  };
  return {
    project,
    dir,
    env,
    turns,
    start,
    /** Runs until the architect is asked for the dispatch after `steps`, and kills the daemon there. */
    run: (steps, more) => finish(start({ LAST: String(steps + 1), ...more })),
    bare: (steps, more) => finish(node([here('bare-loop.mjs'), AGENT, String(steps)], more)),
  };
}

/** The median time from one agent's exit to the next one's start, in the slower of the two directions. */
export function handOff(turns, from, to) {
  const toward = (role) =>
    turns.flatMap((turn, index) =>
      index > 0 && turn.role === role && turn.seq > from && turn.seq <= to ? [turn.start - turns[index - 1].end] : [],
    );
  return Math.max(median(toward('architect')), median(toward('executor')));
}

export function timeCommand(program, args, options) {
  const began = performance.now();
  const { status, stderr } = spawnSync(program, args, options);
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} failed: ${stderr}`);
  return performance.now() - began;
}

export async function until(condition) {
  for (const deadline = Date.now() + 60_000; !condition(); await sleep(5)) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${condition}`);
  }
}
