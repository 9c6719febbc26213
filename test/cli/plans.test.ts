import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launch } from '../support/pairing.ts';
import { MEDDLING_PLAN, plannedPairing, TASKS_MD } from '../support/plans.ts';
import { writeFiles } from '../support/scratch.ts';

test("a plan's tasks are marked, counted in every front end, and named where they are left", async () => {
  const p = plannedPairing(TASKS_MD, {
    architect: async ({ seq, hold, dispatch, complete }) => {
      if (seq === 1) await hold('first');
      if (seq < 3) return seq === 1 ? dispatch() : dispatch('more', 'TASKS DONE: 2, T004, T042');
      return complete('TASKS DONE: T003', 'TASKS UNDONE: 4');
    },
  });
  const flags = ['--plan', p.plan, '--check', 'test -f done.txt'];
  const daemon = p.start(...flags);
  await p.reached('first');
  expect((await p.status()).tasks).toEqual({ total: 5, done: 1 });
  p.release('first');
  const { code, output } = await daemon.done;
  expect(code, output).toBe(0);
  expect(output).toContain('the plan has 1 of 5 tasks done');
  expect(output).toMatch(/\[tasks\] 3 of 5 tasks done.*complete with 1 caveat.*plan +3 of 5 tasks done/s);
  const [first, , third] = p.prompts('architect');
  expect(first).toContain('1: [x] T001 Add the folder export/\n2: [ ] T002 [P]');
  expect(third).toMatch(/name no single task.*T042/s);
  expect(p.prompts('executor').join()).not.toContain('TASKS DONE');

  const { tasks, caveats } = await p.status();
  expect(tasks).toEqual({ total: 5, done: 3 });
  expect(caveats).toEqual([{ kind: 'unmarked-tasks', text: expect.stringMatching(/2 of the plan's 5.*T004.*T005/) }]);
  const all = (verb) => launch([verb, p.project], { env: p.env }).done;
  for (const { stdout } of await Promise.all([p.loopd('status'), p.loopd('report'), all('status'), all('report')]))
    expect(stdout).toContain('3 of 5 tasks');
  expect(JSON.parse((await p.loopd('report', '--json')).stdout)).toMatchObject({
    goal: 'Tasks: Export invoices as CSV',
    tasks: { total: 5, done: 3, list: [true, true, true, false, false].map((done) => ({ done })) },
  });
  expect(readFileSync(p.plan, 'utf8')).toBe(TASKS_MD);

  expect([(await p.run(...flags)).code, p.calls().length]).toEqual([0, 5]);
  writeFiles(p.project, { 'tasks.md': `${TASKS_MD}- [ ] T006 More\n` });
  expect(await p.run(...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining('--plan differs from') });
});

test('all three roles get the whole plan, and nothing in it acts', async () => {
  const p = plannedPairing(MEDDLING_PLAN, {
    git: true,
    architect: ({ seq, dispatch, complete }) => (seq === 1 ? dispatch() : complete('TASKS DONE: 1', 'RATIFY: tabs')),
    reviewer: () => '```\nREVIEW: ACCEPT\n```',
  });
  const { code, output } = await p.run('--plan', p.plan, '--goal', 'Import faster', '--final-check', 'true');
  expect(code, output).toBe(0);
  for (const role of ['architect', 'executor', 'reviewer']) expect(p.prompts(role)[0]).toContain(MEDDLING_PLAN);
  expect(['ran-check', 'ran-hidden'].filter((name) => existsSync(join(p.project, name)))).toEqual([]);
  expect(p.log()).not.toContain('brief.md, line');
  expect(p.read('brief.md')).toContain(MEDDLING_PLAN);
  expect(JSON.parse((await p.loopd('report', '--json')).stdout)).toMatchObject({
    goal: 'Import faster',
    caveats: [],
    decisions: [{ text: 'tabs' }],
    criteria: [{ checks: [] }, { checks: [{ command: 'true', passed: true }] }],
  });
});
