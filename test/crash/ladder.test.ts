import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jobFolder, readJob } from '../../notebooks/jobs.ts';
import { openLadder } from '../../research/ladder/ladder.ts';
import { report } from '../../research/ladder/report.ts';
import { handMade, study } from '../research/ladder/support/study.ts';
import { sample } from './support/sample.ts';

const PRELOAD = `--import ${new URL('../support/crash-at.mjs', import.meta.url)}`;
// Before and after each change to the ladder's own files. LADDER_CRASH_ALL=1 adds every write to the job's records.
const CRASH_PATH = process.env.LADDER_CRASH_ALL ? '' : 'my clinic/(research|alignment|interrogation|docs)/';
const one = (done) => handMade('positioning', ['category-design'], done);
const finished = {
  'research/positioning.md': 'The old result.',
  'alignment/positioning-my-clinic.html': 'The old page.',
};

// Each case is the steps up to a gate, and the answer whose commit is killed. The kills go on through the phase
// that follows, up to the next gate.
test.each([
  ['the last round, through the interview handoff', 'customer-discovery', {}, [{}], {}],
  ['a selection', 'positioning', { 'research/_working/interrogation-positioning-handoff.md': 'Said.' }, [{}], {}],
  ['a rejection', 'positioning', one(), [{}], { approval_status: 'not-approved', section_feedback: { Buyers: 'No.' } }],
  ['findings', 'positioning', one(), [{}], {}],
  ['a synthesis', 'positioning', { ...one(['category-design']), 'research/.progress.yaml': 'a: 1\n' }, [{}], {}],
  ['an amendment', 'positioning', finished, [{ revise: 'Reword it.' }], {}],
])('a kill at any step of committing %s ends as if there had been none', async (what, name, files, steps, fields) => {
  const s = study(name, { files });
  for (const step of steps) await s.run(step);
  const answer = s.answer(fields);
  const saved = join(s.home, 'saved');
  cpSync(s.project, saved, { recursive: true });
  const answers = () => [...readJob(jobFolder(s.project, name)).answers.keys()];
  const before = { answers: answers().length, tree: s.tree(), archived: s.archived(), gate: s.gate().id };
  const answerWith = (env) => {
    for (const folder of [s.project, join(s.home, '.local')]) rmSync(folder, { recursive: true, force: true });
    cpSync(saved, s.project, { recursive: true });
    writeFileSync(join(s.home, 'wakes'), '');
    return s.cli(['--answer', '-'], { input: answer, env: { ...env, NODE_OPTIONS: PRELOAD, CRASH_PATH } });
  };

  await answerWith({ CRASH_COUNT: join(s.home, 'count') });
  const expected = { tree: comparable(s.tree()), results: results(s.tree()), steps: s.steps() };
  const count = Number(readFileSync(join(s.home, 'count'), 'utf8'));
  expect(count).toBeGreaterThan(10);

  let kills = 0;
  const boundaries = sample(`boundaries of ${what}`, count, 6);
  for (const at of boundaries) {
    const where = `killed at ${at} of ${count}`;
    if ((await answerWith({ CRASH_AT: String(at) })).signal === 'SIGKILL') kills++;
    const tree = Object.fromEntries(Object.entries(s.tree()).filter(([path]) => !path.endsWith('.tmp')));
    const isOpen = report(openLadder(s.project, name)).json.gate?.id === before.gate;
    if (isOpen) expect(comparable(tree), where).toEqual(comparable(before.tree));
    for (const [path, text] of Object.entries(results(tree)))
      expect([before.tree[path], expected.results[path]], where).toContain(text);
    // An input goes to the archive only once what was made from it is there.
    const gone = s.archived().filter((path) => !before.archived.includes(path));
    for (const [input, outputs] of MADE_FROM) {
      if (!gone.some((path) => input.test(path))) continue;
      expect(
        Object.keys(tree).filter((path) => outputs.test(path)),
        where,
      ).not.toEqual([]);
    }
    const recorded = answers()
      .slice(before.answers)
      .map((key) => key.replace(/^\d+-|-\w+$/g, ''));

    // People go on in both ways: with the same command, or with the plain one.
    if (isOpen || at % 2)
      await s.run({ answer }).catch((error) => expect(error.message, where).toMatch(/answered already|outdated/));
    await s.run();
    expect(comparable(s.tree()), where).toEqual(expected.tree);
    for (const step of recorded)
      expect(
        s.steps().filter((other) => other === step),
        where,
      ).toHaveLength(1);
  }
  // The count moves a little from run to run, so the last boundaries may not come.
  expect(kills).toBeGreaterThanOrEqual(boundaries.filter((at) => at <= count * 0.9).length);
});

const MADE_FROM = [
  [/interrogation-.*-(handoff\.md|r1\.yaml)$/, /^research\/_working\/.*-(interview\.md|run\.yaml)$/],
  [/category-design(-research\.md|-my-clinic\.html)$/, /^research\/positioning-category-design\.md$/],
  [/-run\.yaml$|positioning-research\.md$/, /^research\/positioning\.md$/],
];

/** The intermediates and the canonical file. */
function results(tree) {
  return Object.fromEntries(Object.entries(tree).filter(([path]) => /^research\/[^/.][^/]*\.md$/.test(path)));
}

/** Without what differs from run to run: gate ids and the archive's times. */
function comparable(tree) {
  return Object.entries(tree)
    .map(([path, text]) => `${path.replace(/\d{4}-\d\d-\d\d\/\d{6}\//, '')}\n${text.replace(/-[0-9a-f]{12}\b/g, '')}`)
    .sort();
}
