import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseArchitectAnswer } from '../../protocol/message/architect.ts';
import { parseReply } from '../../protocol/message/executor.ts';

const fence = (body, marks = '```') => `${marks}\n${body}\n${marks}`;
const read = (...parts) => parseArchitectAnswer(parts.join('\n\n'), 2);
const WORK = 'DECISION 1: Mend the parser.\nSTOP-REVIEW: report';
const REJECTION = `ACK on prior phase: rejected. It fails.\n${WORK}`;
const [DONE, TAGGED] = [fence('STATUS: COMPLETE'), fence('[seq:2]\nSTATUS: COMPLETE')];
const signed = (ack = ': verified.', rest = '') => fence(`[seq:2]\nACK on prior phase${ack}\nSTATUS: COMPLETE${rest}`);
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
  [/holds "ACK/, [signed(': verified for the parser, rejected for the README.')]],
  [/holds "ACK/, [signed(':\nrejected because a test was weakened.')]],
  [/holds "❌ ACK/, [fence('[seq:2]\n❌ ACK on prior phase: rejected.\nSTATUS: COMPLETE')]],
  [/holds "REJECT the/, [signed(': verified.\nREJECT the new dependency; undo it.')]],
  [/holds "Rejected: /, ['Rejected: the tests fail.', signed()]],
  [/holds "DECISION 1: Mend/, ['DECISION 1: Mend the parser.', signed()]],
  [/holds "- Step 1: rejected/, ['- Step 1: rejected.', TAGGED]],
  [/sets a condition/, [signed(undefined, ' (step 1 of 3)')]],
  [/followed by "provided/, [signed(undefined, '\nprovided that the README is added.')]],
  [/followed by "Wait, I/, [signed(), 'Wait, I missed the README.']],
  [/followed by "Two tests fail/, ['Here is what came back.', DONE, 'Two tests fail.']],
  [/quotation/, ['What came back.', fence('STATUS: COMPLETE\nFILES: a.js')]],
  [/quotation/, ['The reply opens with', DONE]],
  [/sketch/, [fence('[seq:2]\nWhen the tests pass, reply with:\nSTATUS: COMPLETE')]],
  [/sketch/, ['I cannot yet send', TAGGED]],
  [/sketch/, ['If the user agrees, the answer is:', TAGGED]],
  [/no fenced block/, ['> ```\n> [seq:2]\n> STATUS: COMPLETE\n> ```']],
])('a COMPLETE in doubt is refused: %s', (why, parts) => {
  expect(read(...parts).problem).toMatch(why);
});

test.each([
  [signed(' — verified. Malformed input is rejected.')],
  [signed(' (step 1: README): ✅ verified. 14 passed, 0 failed.')],
  [signed(': verified. Bad rows are\nrejected, and good ones are kept.')],
  [signed(undefined, ' - step 3 of 3, nothing pending')],
  [signed(undefined, '\nThe list hides orders that are not yet paid.\nCLOSE Q1: it was not yet tested')],
  [signed(undefined, '\nSTOP-REVIEW: not applicable')],
  [signed(), 'Streaming is not yet supported, but the brief does not ask for it.'],
  [signed(), '## Final outlook\nStreaming is not yet supported.\nStatus: nothing pending'],
  ['DECISION 1 (quotes): the parser handles them.\n### DECISION 2\n14 tests pass.', signed()],
  ['- Accepted: `a,b`\n- Rejected: `"a`\n- Blocked: other origins\n- Step 1: rejected, then mended', signed()],
  ['It prints', fence('rejected: 2\nblocked: 0\nstatus: in_progress'), signed()],
  ['## Escalation\nNone needed.', 'Escalation: not needed, the brief settles it.', signed()],
  ['ACK packets that failed the checksum are dropped.', signed()],
  ['My dispatch was:', fence(WORK), signed()],
  ['The evidence confirms what the executor claims:', signed()],
  ['It works on Node 20 and later, as I would expect:', signed()],
])('an audit that speaks of other things completes (%#)', (...parts) => {
  expect(read(...parts)).toMatchObject({ value: { move: { kind: 'complete' } } });
});

test.each([
  ['STATUS: COMPLETE\nBlocked: none', 'complete'],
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
