import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createPairing, launch } from '../support/pairing.ts';
import { sample } from './support/sample.ts';
import { inLanes } from './support/scenario.ts';

const CRASH_AT = new URL('../support/crash-at.mjs', import.meta.url).href;
const script = (text) => ({ agent: 'command', command: ['sh', '-c', text] });

/** A question is assumed, the executor meets a limit, and its fallback finishes. Each agent acts on its prompt alone. */
function night() {
  const p = createPairing({
    architect: script(`prompt=$(cat); echo "[seq:$LOOPD_SEQ]"; case "$LOOPD_SEQ $prompt" in
      2*) echo 'STATUS: COMPLETE' ;;
      *'Assumed: Spaces.'*) printf 'DECISION 1: work\\nSTOP-REVIEW: report\\n' ;;
      *) printf 'ESCALATE: Tabs?\\nRECOMMEND: Spaces.\\n' ;; esac`),
    executor: {
      ...script('echo Usage limit reached. Try again at 2099-01-01T00:00:00Z'),
      fallback: [script('touch done.txt; echo Done.')],
    },
    config: { assume_after: '50ms' },
  });
  const start = (env) =>
    launch(['start', p.project, 'p'], { env: { ...p.env, ...env }, nodeArgs: ['--import', CRASH_AT] }).done;
  return { ...p, start };
}

function outcomeOf(p) {
  const entries = p.read('journal.jsonl').trim().split('\n').slice(1);
  const facts = entries.flatMap((line) => JSON.parse(line).facts);
  const afterLimit = facts.slice(facts.findIndex(({ type }) => type === 'wait'));
  return {
    limits: facts.filter(({ type }) => type === 'wait').map(({ wait }) => wait.until),
    executors: [...new Set(afterLimit.flatMap(({ turn }) => (turn?.role === 'executor' ? turn.agent.fallback : [])))],
    clocks: facts.filter(({ type }) => type === 'question-clock').length,
    assumed: p.read('brief.md').match(/\(assumed\)/g),
  };
}

test('a kill at any write around a question, a limit and a fallback changes no agent and no deadline', {
  timeout: 3_600_000,
}, async () => {
  const expected = { limits: [Date.UTC(2099, 0)], executors: [1], clocks: 1, assumed: ['(assumed)'] };
  const calm = night();
  const count = join(calm.home, 'count');
  expect([(await calm.start({ CRASH_COUNT: count })).code, outcomeOf(calm)]).toEqual([0, expected]);
  await inLanes(sample('boundaries of a night', Number(readFileSync(count, 'utf8')), 16), async (at) => {
    const p = night();
    await p.start({ CRASH_AT: String(at) });
    const { code, output } = await p.start();
    expect([code, outcomeOf(p)], `killed at boundary ${at}\n${output}`).toEqual([0, expected]);
    rmSync(p.root, { recursive: true });
  });
});
