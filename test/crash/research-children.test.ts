import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isRunning } from '../support/processes.ts';
import { answeredSteps, envelope } from '../support/research.ts';
import { COMPLETE, dispatch, researchPairing } from '../support/research-pairing.ts';
import { until } from '../support/scratch.ts';
import { sample } from './support/sample.ts';

const CHANNELS = ['code', 'discourse', 'academic', 'web'];
const SEEDS = sample('plans for killing a job or its daemon', Number(process.env.CRASH_SEEDS ?? 4), 2);

// The architect keeps no count of its calls, since a killed turn is asked again. Each time that it is given the
// result, it sends a dispatch that says so.
const SCRIPT = {
  architect: {
    cases: [
      { seq: 1, say: dispatch('build it', 'RESEARCH: survey event sourcing and CQRS for microservices') },
      { if: 'Found by code', say: dispatch('RESULT-SEEN') },
      { if: 'RESULT-SEEN', say: COMPLETE },
      { say: dispatch('go on') },
    ],
  },
  executor: { sleep: 400, say: 'Done.' },
  ...Object.fromEntries(
    CHANNELS.map((name, index) => [name, { sleep: 300 * index, say: envelope([`Found by ${name}`]) }]),
  ),
};

/** The pid of the job's process, while there is one. */
function jobPid(world) {
  const name = world.jobs()[0];
  const numbers = [9, 8, 7, 6, 5, 4, 3, 2, 1].filter((n) => name && world.has(world.inJob(`.lock/owner-${n}`)));
  try {
    const { pid } = JSON.parse(world.read(world.inJob(`.lock/owner-${numbers[0]}`)));
    return isRunning(pid) ? pid : undefined;
  } catch {
    return undefined;
  }
}

function kill(pid) {
  try {
    return process.kill(pid, 'SIGKILL');
  } catch {
    return false;
  }
}

const CASES = SEEDS.flatMap((seed) => ['daemon', 'job'].map((victim) => ({ seed, victim })));

test.each(CASES)(
  'the result arrives once when the $victim is killed at random times (seed $seed)',
  async ({ seed, victim }) => {
    // The survey cannot end before a kill has fallen in the middle of it.
    const world = researchPairing({ ...SCRIPT, web: { ...SCRIPT.web, waitFor: 'killed' } });
    const moment = fc.record({ answered: fc.integer({ min: 0, max: 3 }), delay: fc.integer({ min: 0, max: 250 }) });
    // Each kill waits for its number of answers, so that it falls in the same phase however slow the machine is.
    const moments = [{ answered: 1, delay: seed }, ...fc.sample(fc.noBias(moment), { seed, numRuns: 2 })];
    moments.sort((a, b) => a.answered - b.answered).push({ answered: 4, delay: 10 * seed });
    const allowed = {};
    const countOf = (step) => world.calls(step).length;
    let run = world.pair();
    for (const { answered, delay } of moments) {
      const target = () => (victim === 'job' ? jobPid(world) : run.child.exitCode === null && run.child.pid);
      const reached = () =>
        target() && world.log().includes('ordered job 1') && answeredSteps(world).length >= answered;
      await until(() => reached() || run.child.exitCode !== null);
      await sleep(delay);
      const pid = target();
      if (!pid || !kill(pid)) break;
      await until(() => !isRunning(pid));
      for (const step of answeredSteps(world)) allowed[step] ??= countOf(step);
      if (Object.keys(allowed).length) world.release('killed');
      if (victim === 'daemon') run = world.pair();
    }
    const { code, stderr } = await run.done;

    expect(code, stderr).toBe(0);
    expect(Object.keys(allowed)).not.toEqual([]);
    for (const [step, count] of Object.entries(allowed)) expect(countOf(step), step).toBe(count);
    expect(world.jobs()).toHaveLength(1);
    expect(world.log().match(/job 1 .* ended: COVERED/g)).toHaveLength(1);
    expect(world.log().match(/architect \[seq:\d+\] .*RESULT-SEEN/g)).toHaveLength(1);
    await until(() => !jobPid(world) && !world.calls().some(({ pid }) => isRunning(pid)));
  },
);

test('a job whose process keeps dying is reported as failed', async () => {
  const world = researchPairing(
    {
      architect: [dispatch('build it', 'RESEARCH: ask which?'), COMPLETE],
      executor: { waitFor: 'go', say: 'Done.' },
      ask: { waitFor: 'never' },
    },
    { limits: { misses: 2 } },
  );
  const run = world.pair();
  for (const index of [0, 1]) process.kill((await until(() => world.calls('ask')[index])).ppid, 'SIGKILL');
  await until(() => /job 1 .* failed/.test(world.log()));
  world.release('go');
  expect((await run.done).code).toBe(0);
  expect(world.told('Its process died 2 times in a row')).toHaveLength(1);
});
