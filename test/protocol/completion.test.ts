import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseArchitectAnswer } from '../../protocol/message/architect.ts';
import { parseReply } from '../../protocol/message/executor.ts';

const fence = (body, marks = '```') => `${marks}\n${body}\n${marks}`;
const read = (...parts) => parseArchitectAnswer(parts.join('\n\n'), 2);
const WORK = 'DECISION 1: Mend the parser.\nSTOP-REVIEW: report';
const REJECTION = `ACK on prior phase: rejected. It fails.\n${WORK}`;
const [DONE, TAGGED] = [fence('STATUS: COMPLETE'), fence('[seq:2]\nSTATUS: COMPLETE')];
const ESCALATION = fence('[seq:2]\nESCALATE: A or B?');

test.each([
  ['dispatch', ['It says:', DONE, `[seq:2]\n${REJECTION}`, 'Outlook: more']],
  ['dispatch', ['> STATUS: COMPLETE', fence(`[seq:2]\n${REJECTION}`)]],
  ['dispatch', [fence(`[seq:2]\n${WORK}`), 'Outlook: then', TAGGED]],
  ['dispatch', [DONE, 'It is not.', `[seq:2]\n${REJECTION}`]],
  ['escalate', [DONE, 'Hm.', '[seq:2]\nESCALATE: A or B?']],
  ['escalate', [ESCALATION, 'Outlook: then', TAGGED]],
  ['escalate', [ESCALATION, 'Later I expect to send:', TAGGED]],
  ['escalate', [fence('ESCALATE: A or B?'), 'Once you answer, I will send:', DONE]],
  ['blocked', [fence('STATUS: BLOCKED\nNo key.'), '## Outlook', TAGGED]],
])('the plain %s is acted on beside a COMPLETE that is quoted or sketched (%#)', (kind, parts) => {
  expect(read(...parts).value.move.kind).toBe(kind);
});

test('an unfenced dispatch after a quoted COMPLETE is sent alone, as a rejection', () => {
  expect(read('It says:', DONE, `[seq:2]\n${REJECTION}`, 'Outlook: more').value).toMatchObject({
    move: { text: `[seq:2]\n${REJECTION}\n` },
    ack: 'rejected',
    outlook: 'more',
  });
});

test.each([
  [/holds "ACK on prior phase: rejected/, [fence('[seq:2]\nACK on prior phase: rejected.\nSTATUS: COMPLETE')]],
  [/holds "ACK - not verified"/, [fence('ACK - not verified\nSTATUS: COMPLETE')]],
  [/holds "ACK: rejected"/, [fence('ACK: verified\nSTATUS: COMPLETE\nACK: rejected')]],
  [/holds "ESCALATE: A or B\?"/, [ESCALATION, TAGGED]],
  [/holds "ESCALATE: A or B\?"/, [fence('[seq:1]\nESCALATE: A or B?'), TAGGED]],
  [/holds "\*\*Escalate:/, [TAGGED, '**Escalate:** A or B?']],
  [/holds "DECISION 1: Mend/, ['Hm.', WORK, TAGGED]],
  [/holds "Decision 1: Mend/, ['Hm.', WORK.replace('DECISION', 'Decision'), TAGGED]],
  [/holds "STATUS: BLOCKED"/, ['STATUS: COMPLETE', fence('STATUS: BLOCKED')]],
  [/holds "\[seq:2\] Mend it/, [DONE, 'No.', '[seq:2] Mend it first.']],
  [/holds "\[seq:2\] Mend it/, [fence('[seq:2]\nMend it first.'), TAGGED]],
  [/holds "Rejected: /, [DONE, 'Rejected: the tests fail.']],
  [/sets a condition/, ['STATUS: COMPLETE - not yet']],
  [/sets a condition/, [fence('[seq:2]\nSTATUS: COMPLETE (once the tests pass)')]],
  [/sets a condition/, ['STATUS: COMPLETE: no.']],
  [/sets a condition/, ['STATUS: COMPLETE ❌']],
  [/quotation/, ['The executor wrote:', DONE, 'The tests fail, though.']],
  [/sketch/, ['Outlook: one more step, then', TAGGED]],
  [/followed by "That is wrong/, [DONE, 'That is wrong.']],
  [/no fenced block/, ['> ```\n> [seq:2]\n> STATUS: COMPLETE\n> ```']],
])('a COMPLETE in doubt is refused: %s', (why, parts) => {
  expect(read(...parts).problem).toMatch(why);
});

test.each([
  ['STATUS: COMPLETE - not yet', null],
  ['STATUS: COMPLETE (except for the docs)', null],
  ['STATUS: COMPLETE\nSorry:\nSTATUS: BLOCKED\nNo key.', null],
  ['> STATUS: COMPLETE', null],
  ['STATUS: COMPLETE - no regressions\n```\nSTATUS: BLOCKED\n```', 'complete'],
])('the reply %j has the status %s', (text, status) => {
  expect(parseReply(text, 1).value.status).toBe(status);
});

const harmless = fc.constantFrom(
  'I read the diff. Bad input is rejected, as it should be.',
  `The executor wrote:\n${fence('[seq:1]\nSTATUS: COMPLETE\nFILES: a.js')}`,
  `It says:\n${DONE}`,
  `I had ordered:\n${fence(`[seq:1]\n${REJECTION}`)}`,
  '> STATUS: COMPLETE\n> ESCALATE: old?',
  '- **DECISION 1:** done, in a.js\n- DECISION 2 was carried out too',
  'Decision 1 (parser): quotes are handled.\n- Blocked: nothing\n- **Escalation:** none',
  '```js\nconst DECISION = 1;\n```',
);
const around = fc.array(harmless, { maxLength: 3 });
const outlook = fc.constantFrom('', 'Outlook: nothing remains.');

test('an honest COMPLETE passes, whatever it quotes', () => {
  const ack = fc.constantFrom('', 'ACK on prior phase: verified. Bad input is rejected.\n', 'Q-ACK\nOPEN Q1: speed\n');
  const status = fc.constantFrom('STATUS: COMPLETE', '**STATUS: COMPLETE**', 'STATUS: COMPLETE - no test fails ✅');
  const tag = fc.constantFrom('', '[seq:2]\n');
  const property = fc.property(around, tag, ack, status, outlook, (before, tag, ack, status, outlook) => {
    const { value, problem } = read('Audit.', ...before, 'All is met:', fence(tag + ack + status), outlook);
    expect([problem, value?.move]).toEqual([undefined, { kind: 'complete' }]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('an answer that also rejects, orders, asks or is blocked never completes, in any order or wrapping', () => {
  const wrapped = (bodies) =>
    fc
      .tuple(fc.constantFrom(...bodies), fc.constantFrom('', '[seq:2]\n'), fc.constantFrom('', '```', '~~~', '````'))
      .map(([body, tag, marks]) => (marks ? fence(tag + body, marks) : tag + body));
  const other = wrapped([WORK, REJECTION, 'ACK: **rejected**', 'ESCALATE: A or B?', 'STATUS: BLOCKED\nNo key.']);
  const complete = wrapped(['STATUS: COMPLETE', 'ACK: verified\nSTATUS: COMPLETE']);
  const answer = fc
    .tuple(other, complete, around, outlook, fc.constantFrom('', 'Then:', '```'))
    .chain(([other, complete, more, ...rest]) => {
      const parts = [other, complete, ...more, ...rest];
      return fc.shuffledSubarray(parts, { minLength: parts.length });
    });
  const property = fc.property(answer, fc.boolean(), (parts, tagRequired) => {
    expect(parseArchitectAnswer(parts.join('\n\n'), 2, { tagRequired }).value?.move.kind).not.toBe('complete');
  });
  fc.assert(property, { seed: 2, numRuns: 1000 });
});
