import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { brief, createPairing, launch } from '../support/pairing.ts';
import { toolPath } from '../support/processes.ts';
import { git } from '../support/scratch.ts';
import { sample } from './support/sample.ts';
import { inLanes } from './support/scenario.ts';

const CRASH_AT = new URL('../support/crash-at.mjs', import.meta.url).href;
const script = (text) => ({ agent: 'command', command: ['sh', '-c', text] });

/** A worktree with a service and a clean copy. The reviewer rejects step 1, and accepts step 2. */
function reviewed() {
  const p = createPairing({
    git: true,
    brief: brief('check: `test -f step1`', 'It is good.'),
    architect: script(`prompt=$(cat); echo "[seq:$LOOPD_SEQ]"; case "$LOOPD_SEQ $prompt" in
      1*|2*'FINDING 1: no step2'*) printf 'DECISION 1: work\\nSTOP-REVIEW: report\\n' ;;
      *) printf 'MET 2: step %s\\nSTATUS: COMPLETE\\n' $LOOPD_SEQ ;; esac`),
    executor: script('touch step$LOOPD_SEQ; echo "FILES: step$LOOPD_SEQ"'),
    reviewer: script(`test -f step2 && echo 'REVIEW: ACCEPT' || printf 'REVIEW: REJECT\\nFINDING 1: no step2\\n'`),
    config: {
      worktree: { setup: 'true' },
      services: { web: { run: `${toolPath('flock')} "$HOME/web" sleep 600`, ready: 'true' } },
    },
  });
  const start = (env) =>
    launch(['start', p.project, 'p', '--worktree'], { env: { ...p.env, ...env }, nodeArgs: ['--import', CRASH_AT] })
      .done;
  return { ...p, start };
}

function outcomeOf(p) {
  const { review, grounds, clean_copy } = p.state();
  return {
    reviews: [review.number, review.verdict, review.current],
    saw: grounds.met[0].saw,
    clean_copy,
    branch: git(p.project, 'ls-tree', '--name-only', 'loopd/p'),
    copies: readdirSync(join(p.home, '.local/state/loopd/copies')),
    services: spawnSync('flock', ['-n', join(p.home, 'web'), 'true']).status,
  };
}

test('a kill at any write around a clean copy and a review loses no verdict, and leaves no copy or service', {
  timeout: 3_600_000,
}, async () => {
  const expected = {
    reviews: [2, 'accepted', true],
    saw: 'step 3',
    clean_copy: true,
    branch: 'step1\nstep2',
    copies: [],
    services: 0,
  };
  const calm = reviewed();
  const count = join(calm.home, 'count');
  expect([(await calm.start({ CRASH_COUNT: count })).code, outcomeOf(calm)]).toEqual([0, expected]);
  await inLanes(sample('boundaries of a review', Number(readFileSync(count, 'utf8')), 10), async (at) => {
    const p = reviewed();
    await p.start({ CRASH_AT: String(at) });
    const { code, output } = await p.start();
    expect(code, `killed at boundary ${at}\n${output}`).toBe(0);
    expect(outcomeOf(p), `killed at boundary ${at}\n${output}`).toEqual(expected);
    rmSync(p.root, { recursive: true });
  });
});
