import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { brief, createPairing, launch } from '../../support/pairing.ts';
import { runningUnder, toolPath } from '../../support/processes.ts';
import { writeFiles } from '../../support/scratch.ts';

const AGENT = readFileSync(new URL('./agent.sh', import.meta.url), 'utf8');
const PRELOAD = ['--import', fileURLToPath(new URL('../../support/crash-at.mjs', import.meta.url))];
const lines = (text = '') => text.split('\n').filter(Boolean);

/** A pairing with git, a check, a waiting note, a RATIFY, and an executor that leaves a `setsid` child behind. */
export function scenario(steps, env = {}) {
  const agent = { agent: 'command', command: ['sh', 'agent.sh', String(steps)] };
  const p = createPairing({
    architect: agent,
    executor: agent,
    brief: brief(`The last step is done. check: \`sh agent.sh ${steps} check\``),
    files: { 'agent.sh': AGENT },
    git: true,
    env,
  });
  p.env.TMPDIR = p.root;
  p.write('inbox/note.md', 'Mind the gap');
  writeFiles(p.home, { trace: '' });
  symlinkSync(toolPath('flock'), join(p.home, 'bin/flock'));
  const trace = join(p.home, 'trace');

  /** The answers in the journal's whole lines, read without loopd's own code. */
  const recorded = () =>
    (p.read('journal.jsonl') ?? '')
      .split('\n')
      .slice(1, -1)
      .flatMap((line) => JSON.parse(line).facts)
      .flatMap(({ type, seq, outlook }) => {
        if (type === 'answered') return [{ turn: `architect ${/\d+/.exec(outlook)}`, outlook }];
        return type === 'reply' ? [{ turn: `executor ${seq}` }] : [];
      });

  return {
    ...p,
    /** `start --no-wait`; the variables are those of crash-at.mjs. */
    launch: (crash = undefined) =>
      launch(['start', p.project, 'p', '--no-wait'], { env: { ...p.env, ...crash }, nodeArgs: crash ? PRELOAD : [] }),
    /** Call it after each death of the daemon: no turn that is recorded by now may ever run again. */
    noteRecorded() {
      for (const { turn } of recorded()) appendFileSync(trace, `recorded ${turn}\n`);
    },
    /** All that a crash must not change. */
    outcome() {
      const events = lines(readFileSync(trace, 'utf8'));
      const names = readdirSync(p.dir);
      const { tick_count, brief_md_mtime, control_stamp, usage, usage_by_agent, ...state } = p.state();
      return {
        messages: Object.fromEntries(
          names.filter((name) => name.startsWith('to-')).map((name) => [name, p.read(name)]),
        ),
        log: lines(p.log())
          .map((line) => line.replace(/^## \S+ - /, ''))
          .filter((line) => !/^loopd \[(start|recover|cleanup)\]|dropped the torn last line/.test(line)),
        answers: recorded(),
        // A stamp begins with the file's time and inode, which no two runs share.
        state: { ...state, dispatches: usage?.dispatches, obeyed: control_stamp?.split(':').at(-1) },
        brief: p.read('brief.md').replace(/\d{4}-\d\d-\d\d/g, 'DATE'),
        control: p.read('control.txt'),
        work: readdirSync(p.project),
        litter: [...names.filter((name) => /\.tmp$|damaged/.test(name)), ...readdirSync(join(p.dir, 'inbox'))],
        runAgain: events.filter(
          (event, at) => /^ran/.test(event) && events.slice(0, at).includes(event.replace('ran', 'recorded')),
        ),
        overlaps: events.filter((event) => event.startsWith('overlap')),
        survivor:
          existsSync(join(p.home, 'alive')) && spawnSync('flock', ['-n', join(p.home, 'alive'), 'true']).status !== 0,
      };
    },
    running: () => runningUnder(p.home),
  };
}

/** The outcome of a run that nothing disturbs, which is itself checked. */
export async function undisturbed(steps) {
  const world = scenario(steps);
  const file = join(world.root, 'count');
  const { code, output } = await world.launch({ CRASH_COUNT: file }).done;
  expect(code, output).toBe(0);
  const outcome = world.outcome();
  expect(outcome).toMatchObject({ runAgain: [], overlaps: [], survivor: false, litter: [] });
  expect(Object.keys(outcome.messages)).toHaveLength(2 * steps + 2);
  expect(outcome.answers.filter(({ outlook }) => /saw [1-9]/.test(outlook))).toEqual([
    { turn: 'architect 1', outlook: expect.stringContaining('saw 1 notes') },
  ]);
  expect(outcome.brief.match(/one file a step/g)).toHaveLength(1);
  return { outcome, boundaries: Number(readFileSync(file, 'utf8')) };
}

/** Starts the daemon once more, and holds the result against the undisturbed one. */
export async function expectRecovery(world, expected, label) {
  world.noteRecorded();
  const { code, output } = await world.launch().done;
  expect(code, `${label}\n${output}`).toBe(0);
  expect(world.outcome(), label).toEqual(expected);
}

/** Runs `work` on each item, a few at a time, and stops at the first failure. */
export async function inLanes(items, work, lanes = 2) {
  const queue = items[Symbol.iterator]();
  let failed = false;
  const lane = async () => {
    for (let next = queue.next(); !next.done && !failed; next = queue.next()) {
      await work(next.value).catch((error) => {
        failed = true;
        throw error;
      });
    }
  };
  const results = await Promise.allSettled(Array.from({ length: lanes }, lane));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}
