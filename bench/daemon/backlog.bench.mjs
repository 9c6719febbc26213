// What a ticket costs beside a lone pairing, whether the 200th costs more than the 10th, and what a waiting run costs.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI, median, report, rig, timeCommand, until } from './rig.mjs';

const TICKETS = Number(process.env.TICKETS ?? 205);
const LIBRARY = new URL('../../dist/index.js', import.meta.url).href;
const AGENT = `cat >/dev/null
[ "$LOOPD_ROLE" = executor ] && { echo done >"$LOOPD_PAIRING.txt"; echo Done.; exit; }
echo "[seq:$LOOPD_SEQ]"
[ -n "$ASKS" ] && { echo 'ESCALATE: Which one?'; exit; }
[ "$LOOPD_SEQ" = 1 ] && printf 'DECISION 1: write it\\nSTOP-REVIEW: report\\n' || echo 'STATUS: COMPLETE'`;

/** A repository of 100 files, in which each pairing takes one step and has one check. */
function repository() {
  const { project, dir, env } = rig();
  rmSync(dir, { recursive: true });
  const role = { agent: 'command', command: ['sh', '-c', AGENT] };
  writeFileSync(join(project, 'loopd.yaml'), JSON.stringify({ architect: role, executor: role, keep_awake: false }));
  for (let file = 0; file < 100; file++) writeFileSync(join(project, `file${file}`), `${file}\n`);
  const git = ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.invalid'];
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    ['commit', '-qm', 'start'],
  ]) {
    execFileSync('git', [...git, ...args], { cwd: project, env, stdio: 'ignore' });
  }
  const options = { cwd: project, env, stdio: ['ignore', 'ignore', 'pipe'] };
  const add = `const { addTicket } = await import(${JSON.stringify(LIBRARY)});
    for (let n = Number(process.argv[1]); n <= process.argv[2]; n++)
      await addTicket('.', { name: 't' + n, goal: 'Write it', check: ['test -f t' + n + '.txt'] });`;
  const read = (name) => readFileSync(join(project, '.loopd', 'run.d', name), 'utf8');
  return {
    add: (from, to) => execFileSync(process.execPath, ['--input-type=module', '-e', add, `${from}`, `${to}`], options),
    time: (...args) => timeCommand(process.execPath, [CLI, ...args], options),
    start: (args, more) =>
      spawn(process.execPath, [CLI, 'run', '.', ...args], { ...options, env: { ...env, ...more } }),
    read,
  };
}

/** Whole commands, in turns. The run's time includes its own start, its first checks and its report. */
function againstLonePairings(label, flags, after) {
  const [alone, queued] = [[], []];
  for (let round = 0; round < 3; round++) {
    const [one, other] = [repository(), repository()];
    for (let n = 1; n <= 10; n++) {
      const started = one.time(
        'start',
        '.',
        `t${n}`,
        '--worktree',
        '--goal',
        'Write it',
        '--check',
        `test -f t${n}.txt`,
      );
      alone.push(started + (after ? one.time(after, '.', `t${n}`) : 0));
    }
    other.add(1, 10);
    queued.push(other.time('run', '.', ...flags) / 10);
  }
  report(label, median(queued), median(alone), 'ms', 1.3);
}

/** From one ticket's start to the next one's, by the run's journal. Each figure is the median of nine around it. */
function lateAgainstEarly(label, flags) {
  const project = repository();
  project.add(1, TICKETS);
  project.time('run', '.', ...flags);
  const entries = project.read('journal.jsonl').trim().split('\n').map(JSON.parse);
  const starts = entries.filter(({ facts }) => facts?.[0]?.type === 'launched').map(({ at }) => at);
  const around = (number) =>
    median(starts.slice(number - 4, number + 5).map((at, index) => at - starts[number - 5 + index]));
  report(`ticket ${TICKETS - 5} against ticket 10, ${label}`, around(TICKETS - 5), around(10), 'ms', 1.2);
}

async function idle(label, project, run, isAtRest) {
  for (let rests = false; !rests; await sleep(500))
    rests = await until(isAtRest).then(
      () => true,
      () => run.exitCode !== null,
    );
  await sleep(10_000);
  const stat = (pid) => readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  // Clock ticks of 10 ms, in user and in kernel mode.
  const ticks = () => Number(stat(run.pid)[11]) + Number(stat(run.pid)[12]);
  const before = ticks();
  await sleep(60_000);
  const percent = (ticks() - before) / 60;
  const children = readdirSync(`/proc/${run.pid}/task`).flatMap((task) =>
    readFileSync(`/proc/${run.pid}/task/${task}/children`, 'utf8').split(' ').filter(Boolean),
  );
  const verdict = percent < 0.5 && children.length <= 1 ? 'met' : 'MISSED';
  console.log(
    `${label}: ${children.length} child (its reaper), ${percent.toFixed(2)}% of a core (target 0.5%: ${verdict})`,
  );
  project.time('stop', '.');
  await once(run, 'exit');
}

const wanted = (part) => !process.env.PART || process.env.PART === part;
if (wanted('cost')) {
  againstLonePairings('a ticket, to a lone start --worktree', []);
  againstLonePairings('a ticket with --into, to a lone start --worktree and a land', ['--into', 'night'], 'land');
}
if (wanted('flat')) {
  lateAgainstEarly('each left on its branch', []);
  lateAgainstEarly('with --into', ['--into', 'night']);
}
if (wanted('idle')) {
  const project = repository();
  project.add(1, 200);
  const has = (phase) => () => {
    try {
      const { status, tickets } = JSON.parse(project.read('state.json'));
      return status === 'running' && tickets.every((ticket) => ticket.phase === phase);
    } catch {
      return false;
    }
  };
  await idle('200 queued tickets', project, project.start(['--at', '2099-01-01T00:00']), has('ready'));
  await idle('200 parked tickets', project, project.start(['--jobs', '2'], { ASKS: '1' }), has('needs-you'));
  console.log(`loopd status with them: ${Math.round(median([1, 2, 3].map(() => project.time('status'))))} ms`);
}
