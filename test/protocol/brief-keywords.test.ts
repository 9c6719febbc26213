import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fillBrief } from '../../protocol/brief/edit.ts';
import { parseBrief } from '../../protocol/brief/parse.ts';
import { strayKeywords } from '../../protocol/brief/strays.ts';

const briefWith = (criteria) => `## Goal\nG\n## Success criteria\n${criteria}\n`;
const RULES = '- x\n## Output content rules\n';
const commandsOf = ({ brief }) => brief.checks.map(({ command }) => command);

test.each([
  ['- A backtick (`) parses. check: `false`', ['false']],
  ['- A ` and `code` parse. check: `a` final-check: `b`', ['a', 'b']],
  ['- Both ~~~ check: `a` and ~~~ parse', ['a']],
  ['- A ``` parses. check:\n  ```sh\n  a\n  ```', ['a']],
  ['<!--\n```\n-->\n- x check: `a`\n- y check:\n```\nb\n```', ['a', 'b']],
  ['<!-- never closed\n- x check: `a`', ['a']],
  ['- The word `check:` and `npm run check:types` work. check: `a`', ['a']],
  ['<!--\n- old check: `a` -->\n- x check: `b`', ['b']],
])('%j holds the checks %j', (text, commands) => {
  const parsed = parseBrief(briefWith(text));
  expect([commandsOf(parsed), parsed.problems]).toEqual([commands, []]);
});

test.each([
  ['- A (`) parses. check:`false`', /^line 4: .*Remove the stray one/],
  ['- A `` then\n  check: `a` then ``', /^line 5: .*Remove the stray one/],
  ['- x check: `a final-check: `b`', /^line 4: .*Close it/],
  ['- x check: `echo `date` done`', /^line 4: .*between two/],
  ['- x check: ```\nfalse\ntrue\n```', /^line 4: .*line of its own/],
  ['- x\n```\n- y check: `a`\n- z check:\n```sh\nb\n```', /^line 6: .*opens on line 5. Close that block/],
  ['- x check:\n```\na\n- y check:\n```\nb\n```', /^line 7: .*opens on line 5/],
  ['- x\n## Roadmap\n~~~\n## Output content rules\n- forbid: "a"\n~~~', /^line 8: .*opens on line 6/],
  ['<!-- note\n- x check: `a`\n<!-- other -->\n- y', /^line 5: .*comment that opens on line 4/],
  ['<!-- note\n- x check: `a`\n- a --> b', /^line 5: .*comment that opens on line 4/],
  ['- x\n### It parses. check: `a`', /^line 5: .*heading/],
  ['- x\n### It parses. check:\n```\na\n```', /^line 5: .*heading/],
  ['- x\n\nMore\n---\n- y check: `a`', /^line 8: .*line 6 reads as a heading/],
  ['- x\n```\n# note\n- y check: `a`', /^line 7: .*line 6 reads as a heading/],
  ['-check: `a`', /^line 4: .*no keyword/],
  [`${RULES}- No (\`). forbid: "a" nor (\`)`, /^line 6: .*Remove the stray one/],
  [`${RULES}- forbid: "a forbid: "b"`, /^line 6: .*Close it/],
])('%j is refused with its line and the way out', (text, problem) => {
  expect(parseBrief(briefWith(text)).problems[0]).toMatch(problem);
});

test.each([
  ['- x\n````\n- y check: `a`\n````', /line 6: .*inside a code block/],
  ['- x\n- y checks:\n  - `a`\n  - `b`', /line 5: .*a "check:" of its own/],
  ['- x\n## Roadmap\n- y check:\n\n```\na\n```', /line 6: .*not under the heading/],
])('%j is an example, and the log says so', (text, warning) => {
  expect(parseBrief(briefWith(text)).problems).toEqual([]);
  expect(strayKeywords(briefWith(text))).toEqual([expect.stringMatching(warning)]);
});

test('stray marks never lose a check or a rule: each is read as written, or the brief is refused', () => {
  const marks = fc.constantFrom('word', '`', '(`)', '``', '```', '~~~', '`code`', '<!--', '*', '"', "it's", '/');
  const prose = fc.array(marks, { maxLength: 3 }).map((words) => words.join(' '));
  const line = fc.constantFrom('', '', '', '```\n', '~~~\n', '```sh\n', '<!-- note\n', '<!-- note -->\n', '---\n');
  const bullets = (...forms) =>
    fc.array(fc.tuple(line, prose, fc.constantFrom(...forms), prose), { minLength: 1, maxLength: 3 });
  const checks = bullets('check: `%`', 'check:`%`', '**final-check:** `` % ``', 'check:\n  ```sh\n  %\n  ```\n');
  const rules = bullets('forbid: "%"', 'forbid: /%/', 'forbid: `%`');
  let accepted = 0;
  const property = fc.property(checks, rules, (checks, rules) => {
    const names = (list) => list.map((_, index) => `name${index}`);
    const write = (list) =>
      list.map(
        ([line, before, form, after], at) => `${line}- A ${before} ${form.replace('%', `name${at}`)} so ${after}`,
      );
    const parsed = parseBrief(briefWith([...write(checks), '## Output content rules', ...write(rules)].join('\n')));
    if (parsed.problems.length) return;
    accepted++;
    expect(commandsOf(parsed)).toEqual(names(checks));
    expect(parsed.brief.forbids.map((rule) => rule.literal ?? rule.pattern)).toEqual(names(rules));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(accepted).toBeGreaterThan(500);
});

test('--goal and --check read back whatever marks and keywords they hold', () => {
  const marks = ['`', '``', '```', '~~~', '\n', ' ', '- ', 'a', '<!--', '-->', 'check:', 'forbid: "a"', 'check: `b`'];
  const piece = fc.constantFrom(...marks, '\n## Output content rules\n', '\n## Success criteria\n', '\n```sh\n');
  const text = fc.array(piece, { minLength: 1, maxLength: 6 }).map((pieces) => pieces.join('').trim() || 'a');
  const property = fc.property(text, fc.uniqueArray(text, { minLength: 1, maxLength: 2 }), (goal, commands) => {
    const parsed = parseBrief(fillBrief('', `${goal} z`, commands));
    expect([parsed.problems, commandsOf(parsed), parsed.brief.forbids]).toEqual([[], commands, []]);
  });
  fc.assert(property, { seed: 2, numRuns: 400 });
});
