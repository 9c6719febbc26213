import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { brief, createPairing } from '../support/pairing.ts';
import { until, writeFiles } from '../support/scratch.ts';

const SECRETS = /grade\.sh|wanted 42|second-secret/;
const hiddenPairing = (options) =>
  createPairing({
    git: true,
    files: { 'grade.sh': 'grep -qs 42 answer.txt || { echo "wanted 42, found $(cat answer.txt)"; exit 1; }\n' },
    brief: brief(
      'The answer is right. check: `test -f answer.txt` hidden-check: `sh grade.sh`',
      'hidden-check:\n  ```sh\n  true\n  echo second-secret\n  ```',
    ),
    executor: ({ fs, seq }) => {
      fs.writeFileSync('answer.txt', seq < 3 ? `guess ${seq}` : '42');
      return `${seq === 2 ? '' : 'STATUS: COMPLETE\n'}FILES: answer.txt`;
    },
    ...options,
  });

test('only the architect sees a hidden check, and what it quotes of one is cut', async () => {
  const p = hiddenPairing({
    architect: ({ seq, attempt, dispatch, complete }) => {
      if (seq === 1) return dispatch('Write the answer, so that sh grade.sh passes');
      if (seq === 4 || (seq === 2 && attempt === 1)) return complete();
      // By step 3 the results of another run of the checks have come between.
      return dispatch('Mend it, as "wanted 42, found guess 1". It must be true', `RATIFY: ${seq}, keep sh grade.sh`);
    },
  });
  expect((await p.run()).code).toBe(0);
  const [first, , refused, later] = p.prompts('architect');
  expect(first).toMatch(/# Hidden checks.*your own words.*\$ sh grade.sh\n.*FAILS.*wanted 42, found/s);
  expect(refused.split('wanted 42, found guess 1')).toHaveLength(2);
  expect(later).toMatch(/wanted 42, found guess 1.*Your dispatch quoted a hidden check/s);
  expect(p.prompts('executor')).toHaveLength(3);
  for (const text of [...p.prompts('executor'), p.read('to-executor-3.md')]) expect(text).not.toMatch(SECRETS);
  expect(p.prompts('executor')[2]).toMatch(/- The answer is right. check: `test -f answer.txt`\n.*It must be true/s);
});

test("without a final audit, the architect is the one to hear why the executor's COMPLETE was refused", async () => {
  const p = hiddenPairing({ config: { final_audit: false }, architect: ({ dispatch }) => dispatch() });
  expect((await p.run()).code).toBe(0);
  expect(p.calls().map(({ role }) => role[0])).toEqual([...'aeaeae']);
  expect(p.prompts('architect')[1]).toMatch(/COMPLETE was refused.*wanted 42, found guess 1/s);
  for (const prompt of p.prompts('executor')) expect(prompt).not.toMatch(SECRETS);
});

test("an executor's handoff names no hidden check, and does not count its criterion as covered", async () => {
  const p = hiddenPairing({
    agent: 'claude',
    architect: ({ seq, attempt, dispatch, complete }) =>
      seq === 4 || (seq === 2 && attempt === 1) ? complete() : dispatch(),
    executor: ({ fs, seq }) => {
      fs.writeFileSync('answer.txt', seq < 3 ? `guess ${seq}` : '42');
      const usage = { input_tokens: 900_000, output_tokens: 1 };
      const events = [{ type: 'assistant', message: { id: `m${seq}`, content: [], usage } }];
      return { text: 'FILES: answer.txt', events };
    },
  });
  p.configure({ executor: { ...p.roles.executor, context: 'resume' } });
  expect((await p.run()).code).toBe(0);
  expect(p.prompts('executor')[1]).toMatch(/# Handoff.*1 covered, 1 uncovered.*Next batch: The answer is right/s);
  for (const prompt of p.prompts('executor')) expect(prompt).not.toMatch(SECRETS);
});

test("an external executor's prompt file holds no hidden check", async () => {
  const p = hiddenPairing({ executor: { agent: 'external' }, architect: ({ dispatch }) => dispatch('sh grade.sh') });
  p.start();
  const prompt = await until(() => p.read('prompt-executor.md'), 'the prompt');
  expect(prompt).toContain('The answer is right.');
  expect(prompt + p.read('to-executor.md')).not.toMatch(SECRETS);
});

test('a resumed architect is given the numbers of the criteria again only after an edit', async () => {
  const p = createPairing({
    agent: 'claude',
    brief: brief('It is done. check: `test -f done.txt`', 'It reads well.'),
    architect: ({ seq, dispatch, complete }) => (seq === 1 ? dispatch() : complete('MET 2: if so, it should do')),
  });
  expect((await p.run()).code).toBe(0);
  p.write('brief.md', brief('It is short.', 'It is done. check: `test -f done.txt`', 'It reads well.'));
  expect((await p.run()).code).toBe(0);
  const [first, second, edited] = p.prompts('architect');
  expect(first).toContain('\n2: It reads well.\n');
  expect(first).not.toMatch(/hidden/i);
  expect(second).not.toContain('It reads well');
  expect(edited).toContain('\n1: It is short.\n3: It reads well.\n');
  expect(edited).not.toContain('# You are the architect');
});

test('the cold audit of a step with 35 new files is under 25 KB, with the final evidence', async () => {
  const p = createPairing({
    git: true,
    files: { 'index.js': 'export {};\n' },
    brief: brief('It is built. check: `echo chatter-$?; echo "$(ls src | wc -l) passed"; test -d src`'),
    architect: ({ seq, dispatch, complete }) => (seq === 1 ? dispatch('Build it. '.repeat(700)) : complete()),
    executor: async ({ hold }) => {
      await hold('step');
      return `${'It is built. '.repeat(200)}\nFILES: src/, index.js`;
    },
  });
  const run = p.run();
  await p.reached('step');
  const source = (lines) => 'export const total = (rows) => rows.reduce(add, 0);\n'.repeat(lines);
  const added = Array.from({ length: 35 }, (_, n) => [`src/part-${n}.js`, source(20 + n * 4)]);
  writeFiles(p.project, { ...Object.fromEntries(added), 'index.js': "export * from './src/part-0.js';\n" });
  p.release('step');
  expect((await run).code).toBe(0);
  const prompt = p.prompts('architect')[1];
  expect(Buffer.byteLength(prompt)).toBeLessThan(25_000);
  for (const [path] of added) expect(prompt.split(` ${path} `)).toHaveLength(2);
  expect(prompt).toMatch(/\+export \* from.*The whole pairing.*0 passed -> 35 passed/s);
  expect(prompt).not.toMatch(/chatter-0|git diff|left out/);
  expect(readFileSync(join(p.dir, 'turns/whole-diff.patch'), 'utf8')).toContain('src/part-34.js');
});
