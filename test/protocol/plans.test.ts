import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withoutHiddenChecks } from '../../protocol/brief/conceal.ts';
import { briefForPrompt, fillBrief, withDecisions } from '../../protocol/brief/edit.ts';
import { parseBrief } from '../../protocol/brief/parse.ts';
import { strayKeywords } from '../../protocol/brief/strays.ts';
import { parseArchitectAnswer } from '../../protocol/message/architect.ts';
import { readTaskLines } from '../../protocol/message/task-marks.ts';
import { formatOf, outlinePlan } from '../../protocol/plan/read.ts';
import { taskFinder, taskNumbers } from '../../protocol/plan/task-names.ts';
import { MEDDLING_PLAN, PRD_JSON, TASKS_MD } from '../support/plans.ts';

const outline = (text) => outlinePlan({ format: formatOf(text, ''), text });
const boxes = (text) => outline(text).tasks.map(({ text, done }) => `${done ? 'x' : '-'} ${text}`);
const briefWith = (text, base = '') =>
  fillBrief(base, 'Do it', ['true'], { plan: { format: 'markdown', text, source: 'check: `a`.md' } });

test('a spec-kit list gives its title, its ids and its ticks', () => {
  const { title, tasks } = outline(TASKS_MD);
  expect(title).toBe('Tasks: Export invoices as CSV');
  expect(tasks.map(({ id, done }) => `${id} ${done}`)).toEqual([
    'T001 true',
    ...[2, 3, 4, 5].map((n) => `T00${n} false`),
  ]);
  expect(tasks[2].text).toBe('T003 [US1] Quote fields in `export/row.ts`');
});

test('a prd.json gives its stories', () => {
  expect(outline(PRD_JSON)).toEqual({
    title: 'Remind customers of late invoices',
    tasks: [
      { id: 'US-001', text: 'US-001 Store a due date', done: true, priority: '2' },
      { id: 'US-002', text: 'US-002 Send a reminder', done: false, priority: '1' },
      { id: 'US-003', text: 'US-003 Let them opt out', done: false, priority: '3' },
    ],
  });
});

test.each([
  ['* [ ] a\n+ [x] b\n1. [X] c\n2) [ ] d', ['- a', 'x b', 'x c', '- d']],
  ['- a\n\t- [ ] b\n\t\t- [x] c', ['- b', 'x c']],
  ['- [ ] a\n  wraps\n\n  more\n- [ ] b\n---', ['- a wraps', '- b']],
  ['### [x] 1. Step\n\n- [ ]* 1.1 Optional\n- [-] Begun', ['x 1. Step', '- 1.1 Optional', '- Begun']],
  ['<details>\n<summary>More</summary>\n\n- [ ] Return Vec<T>\n\n</details>', ['- Return Vec<T>']],
  ['- [x] [See](https://example.com) it <!-- soon -->\n\n[x]: https://example.com', ['x See it']],
  ['- [ ] \n- [ ] <!-- task -->\n- [x](https://example.com) link\n\n[ ] prose\n\n    - [ ] code', []],
  [
    '---\nname: A\ntodos:\n  - {content: "a: b", status: completed}\n  - content: >-\n      c\n  - {content: d, status: cancelled}\n---',
    ['x a: b', '- c'],
  ],
  ['---\nabout: not: YAML\nlabels: *\n---\n- [ ] a', ['- a']],
  ['[{"description": "a", "passes": true}, {"id": "B-1", "title": "b"}]', ['x a', '- B-1 b']],
  ['-\u00a0[\u00a0]\u00a0a\n\u001b[32m- [x] b\u001b[0m', ['- a', 'x b']],
  ['- a\n  ~~~\n  - [ ] code\n  ~~~\n\n```\n- [ ] left open', []],
])('the tasks of %j', (text, wanted) => {
  expect(boxes(text)).toEqual(wanted);
});

test.each([
  ['---\ntitle: "Fix: login"\n---\n# Other', 'Fix: login'],
  ["---\nname: Story\ntitle: ''\n---\n## Why\n## How", undefined],
  ['Fix **the** login\n===\n\n# Steps', 'Fix the login'],
  ['## Fix the login\n### Steps', 'Fix the login'],
  ['Make it fast.\n\n### Checklist', undefined],
  ['# Context\nIt is slow.', undefined],
  ['```sh\n# a comment\n```', undefined],
])('the title of %j', (text, title) => {
  expect(outline(text).title).toBe(title);
});

test('whatever a plan holds, it is shown whole and nothing in it acts', () => {
  const line = fc.constantFrom(...MEDDLING_PLAN.split('\n'), '~~~', '-->', '---', '```', '');
  const lines = fc.array(line, { maxLength: 30 }).map((all) => ['first', ...all, 'last'].join('\n'));
  const base = fc.constantFrom('', '# Goal\n\n# Success criteria\n', '## Decisions log\n');
  const decision = '- 2026-01-01 (architect, step 1): a line of the plan';
  fc.assert(
    fc.property(fc.oneof(fc.constant(MEDDLING_PLAN), lines), base, (plan, base) => {
      const text = withDecisions(briefWith(plan, base), [decision]);
      const { brief, problems } = parseBrief(text);
      expect([problems, strayKeywords(text), brief.goal, brief.forbids]).toEqual([[], [], 'Do it', []]);
      expect(brief.criteria.map(({ commands }) => commands)).toEqual([[], ['true']]);
      expect(briefForPrompt(withoutHiddenChecks(text), 'brief.md', 100)).toContain(`\n${plan}\n`);
      expect(text.replace(plan, '')).toContain(decision);
    }),
    { seed: 17, numRuns: 300 },
  );
});

test.each(['```', '<!--'])('a %s left open before a plan does not reach into it', (opening) => {
  const text = briefWith('```\n-->\n## Success criteria\n- check: `false`').replace('## Plan', `## Plan\n${opening}`);
  expect(parseBrief(text).brief.checks.map(({ command }) => command)).toEqual(['true']);
});

test('a plan whose fence has lost its end leaves the brief unfinished, and still does not act', () => {
  const { brief, problems } = parseBrief(briefWith('## Success criteria\n- check: `false`').replace(/^`{5}$/m, ''));
  expect([brief.checks.length, problems]).toEqual([1, [expect.stringContaining('its fence is not closed')]]);
});

test("a heading Plan of the user's own is as any other", () => {
  const { brief } = parseBrief('## Goal\nGo.\n## Plan\n- [ ] a\n## Success criteria\n- check: `true`');
  expect([brief.tasks, brief.checks.length]).toEqual([undefined, 1]);
});

test.each([
  ['## Goal', '## Acceptance Criteria'],
  ['## 🎯 Goal', '### ✅ Acceptance criteria:'],
  ['# 1. 👩🏽‍💻 Goal', '# ✔️Success criteria'],
  ['## 1️⃣ Goal', '## :white_check_mark: **Success criteria**'],
  ['🎯 **Goal**', '**✓ Acceptance criteria**'],
  ['🎯 Goal\n---', '🇳🇴 Success criteria\n---'],
])('the headings %j and %j', (goal, criteria) => {
  const { brief, problems } = parseBrief(`${goal}\nGo.\n\n${criteria}\n- It works. check: \`true\`\n`);
  expect([problems, brief.goal, brief.checks.length]).toEqual([[], 'Go.', 1]);
});

function marked(plan, text) {
  const find = taskFinder(outline(plan).tasks);
  const entries = readTaskLines(text.split('\n')).flatMap((line) => line.entries);
  return entries.flatMap((words) => (words.every(find) ? words.flatMap(find).map((place) => place + 1) : '?'));
}

test.each([
  [TASKS_MD, 'TASKS DONE: 2, t003 and #5.', [2, 3, 5]],
  [TASKS_MD, '- **TASK DONE:** `T002`–`T004`', [2, 3, 4]],
  [TASKS_MD, 'TASKS DONE: 1 - 2, 4 to 5', [1, 2, 4, 5]],
  [TASKS_MD, 'TASKS DONE: 1 2,\n  3', [1, 2, 3]],
  [TASKS_MD, 'TASKS DONE: 2 (3 is next); 4 is not', [2]],
  [TASKS_MD, 'TASKS DONE: 2 - 3 tests pass', [2]],
  [TASKS_MD, 'TASKS DONE: 2, 3 not yet, 6', [2, '?', '?']],
  [TASKS_MD, 'TASKS DONE: none yet\n> TASKS DONE: 1', []],
  [PRD_JSON, 'TASKS DONE: US-002-US-003', [2, 3]],
  [PRD_JSON, 'TASKS DONE: all', [1, 2, 3]],
  ['- [ ] T1 a\n- [ ] T1 b', 'TASKS DONE: T1, 2', ['?', 2]],
  ['- [ ] 1. a\n  - [ ] 1.1 b\n- [ ] 2. c', 'TASKS DONE: 2, 1.1, 3', [3, 2, '?']],
  ['- [ ] a\n- [ ] 1. b', 'TASKS DONE: 1', [1]],
])('marks: %#', (plan, line, wanted) => {
  expect(marked(plan, line)).toEqual(wanted);
});

test('stories with numbers for ids keep them', () => {
  const { tasks } = outline('{"userStories": [{"id": 2, "title": "a"}, {"id": 1, "title": "b"}]}');
  expect([taskNumbers(tasks), taskFinder(tasks)('1')]).toEqual([['2', '1'], [1]]);
});

test('marks raise no doubt about a COMPLETE, and are no part of a question or a dispatch', () => {
  const read = (...lines) => parseArchitectAnswer(['```', '[seq:2]', ...lines, '```'].join('\n'), 2).value;
  const marks = ['TASKS DONE: 1 (2 is not done)', 'TASKS UNDONE: 3'];
  const complete = read('STATUS: COMPLETE', 'NOTE: One thing:', ...marks);
  expect(complete.move).toEqual({ kind: 'complete', grounds: { met: [], notes: ['One thing:'] } });
  expect(complete.taskLines.map(({ done }) => done)).toEqual([true, false]);
  expect(read(...marks, 'STATUS: COMPLETE').move.kind).toBe('complete');
  expect(read('ESCALATE: Which?', ...marks).move.text).toBe('Which?');
  expect(read(...marks, 'DECISION 1: a', 'STOP-REVIEW: b').move.text).not.toContain('TASKS');
});
