import { expect, test } from 'vitest';
import { withoutHiddenChecks } from '../../protocol/brief/conceal.ts';
import { fillBrief, sameGoal } from '../../protocol/brief/edit.ts';
import { parseBrief } from '../../protocol/brief/parse.ts';
import { strayKeywords } from '../../protocol/brief/strays.ts';
import { keywordOf } from '../../protocol/checks.ts';
import { cutPhrases, hiddenPhrases } from '../../protocol/hidden-quotes.ts';

const briefWith = (criteria) => `## Goal\nG\n## Success criteria\n${criteria}\n`;
const checksOf = (text) => {
  const { brief, problems } = parseBrief(text);
  return [...brief.checks.map((check) => `${keywordOf(check)} ${check.command}`), ...problems];
};

test.each([
  ...[
    'hidden-check:',
    'Hidden check:',
    'HIDDEN_CHECK :',
    '**hidden-check:**',
    'hiddencheck:',
    'hidden\u2011check:',
  ].map((spelling) => [spelling, 'hidden-check']),
  ...['no-new-failures:', 'No new failures:', '**no_new_failures**:', 'no\u2013new\u00a0failures:'].map((spelling) => [
    spelling,
    'no-new-failures',
  ]),
])('%j is read as %s', (spelling, keyword) => {
  const text = briefWith(`- It works. ${spelling} \`a b\``);
  expect(checksOf(text)).toEqual([`${keyword} a b`]);
  expect(withoutHiddenChecks(text).includes('a b')).toBe(keyword !== 'hidden-check');
});

test.each([
  ...['hidden-checks', 'hidden checks', 'hiden-check', 'secret-check', 'final-hidden-check', 'hidden-final-check'],
  ...['hidden final-check', 'hidden-no-new-failures', 'no-new-failure', 'no-new-fails', '-hidden-check'],
])('the near miss %j is refused, with the keywords', (word) => {
  expect(checksOf(briefWith(`- It works. ${word}: \`a\``))).toEqual([
    expect.stringMatching(/^line 4: .*hidden-check:/),
  ]);
});

test.each(['hidden-check', 'no-new-failures'])('%s is never lost in silence', (word) => {
  expect(checksOf(briefWith(`- x ${word}: npm test`))[0]).toContain('needs its command in backticks');
  expect(checksOf(briefWith(`- x check: \`a ${word}: \`b\``)).join()).toContain('Close it');
  expect(checksOf(briefWith(`- x\n### y ${word}: \`a\``))[0]).toContain('in a heading');
  expect(strayKeywords(briefWith(`- x\n## Roadmap\n- ${word}: \`a\``))[0]).toContain(`"${word}:" is ignored`);
});

test.each([
  ['hidden-check', 'hidden-check', 'hidden-check'],
  ['hidden-check', 'check', 'check'],
  ['hidden-check', 'final-check', 'final-check'],
  ['hidden-check', 'no-new-failures', 'check'],
  ['no-new-failures', 'no-new-failures', 'no-new-failures'],
  ['no-new-failures', 'check', 'check'],
])('one command under %s and %s runs once, as a %s', (one, other, keyword) => {
  expect(checksOf(briefWith(`- x ${one}: \`a\`\n- y ${other}: \`a\``))).toEqual([`${keyword} a`]);
  expect(checksOf(briefWith(`- x ${other}: \`a\`\n- y ${one}: \`a\``))).toEqual([`${keyword} a`]);
});

test.each(['Add hidden-check: `a` to the docs', 'Explain no-new-failures: `a`'])('%j stays text in a goal', (goal) => {
  const command = `echo '${goal}'`;
  const text = fillBrief('', goal, [command]);
  expect([checksOf(text), strayKeywords(text)]).toEqual([[`check ${command}`], []]);
  expect(sameGoal(parseBrief(text).brief.goal, goal)).toBe(true);
  expect(withoutHiddenChecks(text)).toBe(text);
});

test('the questions of a brief are no criteria', () => {
  expect(parseBrief(briefWith('- x\n### Open questions\n- Tabs too?')).brief.criteria).toHaveLength(1);
});

test.each([
  ['- It works. hidden-check: `a`\n- Next.', '- It works.\n- Next.'],
  ['1. [ ] It works (hidden-check: `a`), always.', '1. [ ] It works, always.'],
  ['- It works. check: `b` hidden-check: ``a `x` `` final-check: `c`', '- It works. check: `b` final-check: `c`'],
  ['- It\n  works. hidden-check: `a\n  b` and hidden-check: `c`', '- It\n  works. and'],
  ['- It works. hidden-check:\n\n  ```sh\n  a\n\n  # b\n  ```\n- Next.', '- It works.\n\n- Next.'],
  ['- It works. hidden-check:\n~~~\na\n~~~\n  check:\n```\nb\n```', '- It works.\n  check:\n```\nb\n```'],
  ['- It works.\n  - **hidden-check:** `a`', '- It works.\n  - (a hidden check)'],
  ['- A (`) parses. hidden-check: `a`', '- A (`) parses.'],
  ['- x\n## Roadmap\n- Test it. hidden-check: `a`', '- x\n## Roadmap\n- Test it.'],
  ['- The word `hidden-check:` is explained.', '- The word `hidden-check:` is explained.'],
])('the executor is shown %j as %j', (criteria, shown) => {
  expect(withoutHiddenChecks(briefWith(criteria))).toBe(briefWith(shown));
});

function cut(criteria, output, text) {
  const source = briefWith(criteria);
  const { checks } = parseBrief(source).brief;
  const results = checks.map(({ command, hidden }) => ({ command, output: hidden ? output : 'Running the suite' }));
  return cutPhrases(text, hiddenPhrases({ text: source, checks }, results));
}

test.each([
  ['Run `node t.js`.', 'Run `[hidden]`.'],
  ['Run node\n   t.js, and go on', 'Run [hidden], and go on'],
  ['It said "wanted 3, got 4".\n\nMend it.', 'It said "[hidden]".\n\nMend it.'],
  ['> AssertionError: wanted 3, got 4\n> ✖ sums the tail (1.2ms)', '> [hidden]\n> [hidden]'],
  ['node t.json, src/parser.ts, Running the suite, 1 failed, Rows are summed', undefined],
])('%j reaches the executor as %j', (text, shown = text) => {
  const output =
    'Running the suite\n\x1b[31m✖ sums the tail (1.2ms)\n  AssertionError: wanted 3, got 4\nsrc/parser.ts\n1 failed\nRows are summed';
  expect(cut('- Rows are summed. check: `npm test` hidden-check: `node t.js`', output, text)).toBe(shown);
});

test.each([
  ['- x hidden-check: `true`', 'It must be true.'],
  ['- x check: `npm test -- csv` hidden-check: `npm test`', 'Run npm test -- csv, then npm test.'],
  ['- `cli --help` works. hidden-check: `cli --help`', 'Add cli --help.'],
  ['- x hidden-check:\n```\nset -e\ncd app\n./grade --all\n```', 'Use set -e, and cd app.'],
])('with %j, nothing is cut from %j', (criteria, text) => {
  expect(cut(criteria, '', text)).toBe(text);
});

test('one line of a fenced command is cut too', () => {
  expect(cut('- x hidden-check:\n```\ncd app\n./grade --all\n```', '', 'Try ./grade --all')).toBe('Try [hidden]');
});
