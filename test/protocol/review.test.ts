import { expect, test } from 'vitest';
import { parseReview } from '../../protocol/message/reviewer.ts';

const fence = (...lines) => `\`\`\`\n${lines.join('\n')}\n\`\`\``;

test.each([
  `I tried it.\n\n${fence('REVIEW: ACCEPT')}`,
  `${fence('$ curl localhost', 'ok')}\r\n\r\n${fence('**Review: accepted.**')}\r\nThanks.`,
  'REVIEW: ACCEPT',
  fence('REVIEW: ACCEPT', 'FINDING 1: none'),
  `${fence('REVIEW: ACCEPT')}\nI have no findings.`,
  `Finding: the page loads.\n${fence('REVIEW: ACCEPT')}`,
])('an acceptance is read (%#)', (text) => {
  expect(parseReview(text).value).toEqual({ accepted: true, findings: [] });
});

test.each([
  fence('REVIEW: REJECT', 'FINDING 1: a b', 'FINDING 2: c'),
  fence('REVIEW: REJECT', '- **FINDING 1 (high):** a', '  b', '', 'FINDING 2:', '', 'c'),
  `${fence('REVIEW: REJECT')}\nFINDING 1: a b\nFINDING 2: c\n\nThat is all.`,
  `FINDING 1: a b\nFINDING 2: c\n\n${fence('REVIEW: REJECT')}`,
  `FINDING 1: a draft\n\nThe README says:\n${fence('REVIEW: ACCEPT')}\n${fence('REVIEW: REJECT', 'FINDING 1: a b', 'FINDING 2: c')}\nBye.`,
  fence('REVIEW: REJECT', 'FINDING 1: a', '```sh', 'b', '```', 'FINDING 2: c'),
])('a rejection keeps every finding (%#)', (text) => {
  expect(parseReview(text).value).toEqual({ accepted: false, findings: ['a b', 'c'] });
});

test.each([
  ['', /no verdict/],
  ['I would say REVIEW: ACCEPT once it runs.', /no verdict/],
  ['> REVIEW: ACCEPT', /no verdict/],
  [fence('REVIEW: ACCEPTABLE'), /no verdict/],
  [fence('REVIEW: ACCEPT if the crash is mended'), /stand alone/],
  [fence('REVIEW: ACCEPT', 'FINDING 1: it crashes'), /beside a FINDING/],
  [`${fence('REVIEW: REJECT')}\n${fence('REVIEW: ACCEPT')}`, /beside a FINDING/],
  [fence('REVIEW: ACCEPT', 'provided that the crash is mended first'), /stand alone/],
  [fence('REVIEW: ACCEPT', 'FINDINGS:', '1. POST /items gives 500'), /stand alone/],
  [`${fence('REVIEW: ACCEPT')}\nThe work is broken and I reject it.`, /stand alone/],
  [fence('REVIEW: REJECT'), /names no fault/],
])('what is in doubt accepts nothing (%#)', (text, problem) => {
  expect(parseReview(text)).toEqual({ problem: expect.stringMatching(problem) });
});

test('a flood of findings is cut, and the last says so', () => {
  const lines = Array.from({ length: 40 }, (_, index) => `FINDING ${index}: ${'x'.repeat(5000)}`);
  const { findings } = parseReview(fence('REVIEW: REJECT', ...lines)).value;
  expect(findings.join('').length).toBeLessThan(20_000);
  expect(findings.at(-1)).toContain('25 more');
});

test.each([fence, (...lines) => lines.join('\n')])('a finding goes on over empty lines (%#)', (wrap) => {
  const text = wrap('REVIEW: REJECT', 'FINDING 1: Run this:', '', '    curl /items', '', 'Expected 400; got 500.');
  expect(parseReview(text).value.findings).toEqual(['Run this: curl /items Expected 400; got 500.']);
});
