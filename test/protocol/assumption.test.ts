import { expect, test } from 'vitest';
import { parseArchitectAnswer } from '../../protocol/message/architect.ts';
import { needsMachineAwake } from '../../protocol/pairing/next.ts';
import { DISPATCH, Machine } from './machine.ts';

const HALF_HOUR = 1_800_000;
const ASK = 'ESCALATE: Tabs or spaces?\nRECOMMEND: Spaces.';
const asking = (config = {}) => new Machine({ assume_after: '30m', ...config }).say(ASK);

function later(machine) {
  machine.now += HALF_HOUR;
  return machine.runEffects();
}

test.each([
  ['RECOMMEND: B', 'B'],
  ['RECOMMEND: <br> between them', '<br> between them'],
  ['- **RECOMMEND:** keep it,\n  for now\n\nOption C is worse.', 'keep it, for now'],
  ['RECOMMEND: Delete it, but\nonly under tmp/.', 'Delete it, but only under tmp/.'],
  ['RECOMMEND: B\nESCALATE: Delete the backups?', undefined],
  ['On the second I give no recommendation.\nRECOMMEND: B', undefined],
  ["RECOMMEND: I can't recommend one.", undefined],
  ['RECOMMEND: (omitted, because it is final)', undefined],
  ['RECOMMEND: Wait for the user.', undefined],
  ['RECOMMEND: <an answer that stands alone>', undefined],
  ['RECOMMEND:\nKeep it.', 'Keep it.'],
  ['RECOMMEND: No, keep the flag.', 'No, keep the flag.'],
  ['RECOMMEND: None of the three; use YAML.', 'None of the three; use YAML.'],
  ['RECOMMEND: 1. B\nRECOMMEND: 2. C', '1. B; 2. C'],
  ['RECOMMEND: B\nRECOMMEND: none', undefined],
  ['RECOMMEND: none', undefined],
  ['RECOMMEND: None - this cannot be undone.', undefined],
  ['RECOMMEND: (none)', undefined],
  ['RECOMMEND: N/A', undefined],
  ['RECOMMEND: no recommendation, as it deletes data', undefined],
  ['RECOMMEND:', undefined],
  ['> RECOMMEND: drop the table', undefined],
  ['```\nRECOMMEND: drop the table\n```', undefined],
  ['I would recommend: B', undefined],
])('the escalation %j recommends %j', (lines, expected) => {
  const { value } = parseArchitectAnswer(`\`\`\`\`\n[seq:1]\nESCALATE: Which?\n${lines}\n\`\`\`\``, 1);
  expect([value.move.kind, value.move.recommendation]).toEqual(['escalate', expected]);
});

test("an unanswered question takes its recommendation at a time that no restart moves, and not as the user's word", () => {
  const machine = asking();
  const due = machine.now + HALF_HOUR;
  expect([machine.start().action.until, needsMachineAwake(machine.state, machine.action)]).toEqual([due, true]);
  expect([later(machine).status, machine.hold, machine.notices]).toEqual(['active', null, ['escalated', 'assumed']]);
  expect(machine.state.decisions).toEqual([expect.stringMatching(/\(assumed\): asked "Tabs or spaces\?".*Spaces\.$/)]);
  expect(machine.state.mail.map(({ kind }) => kind)).toEqual(['notice']);
});

test.each([
  ['no assume_after', () => new Machine().say(ASK)],
  ['no recommendation', () => new Machine({ assume_after: '30m' }).say('ESCALATE: Drop the table?')],
  ['a pause after it', () => asking().control('PAUSE')],
  ['a pause and a kill after it', () => asking().control('PAUSE').start()],
  ['a pause before it', () => new Machine({ assume_after: '30m' }).wake().control('PAUSE').say(ASK)],
  ['a pause, a stop and a start', () => asking().control('PAUSE').control('STOP').start()],
  ['a stop', () => asking().control('STOP')],
])('with %s, a question waits', (_, arrange) => {
  const machine = later(arrange());
  expect([machine.hold.kind, machine.state.decisions]).toEqual(['question', []]);
  if (machine.action.kind === 'wait') expect(needsMachineAwake(machine.state, machine.action)).toBe(false);
});

test.each([true, false])('with replies: %s, that is whether a question keeps the machine awake', (replies) => {
  const machine = new Machine({ ntfy: { replies } }).wake().say(ASK);
  expect([machine.action.for, needsMachineAwake(machine.state, machine.action)]).toEqual(['person', replies]);
});

test("the daemon's own PAUSE, which a kill kept from its journal, is not the user's", () => {
  const pause = (machine) => ({ word: 'PAUSE', stamp: 'new', mtimeMs: machine.now });
  const [unrecorded, recorded] = [asking(), asking().send({ type: 'control-written', stamp: 'own' })];
  expect([unrecorded, recorded].map((machine) => later(machine.start(pause(machine))).status)).toEqual([
    'active',
    'paused escalated',
  ]);
});

test('after a stop, the next start gives the user the whole time again', () => {
  const machine = later(asking().control('STOP')).start();
  expect(machine.action.until).toBe(machine.now + HALF_HOUR);
});

test('a note since the question may be its answer, so nothing is assumed over it', () => {
  const machine = later(asking().note('Tabs, please.'));
  expect([machine.status, machine.state.decisions, machine.state.assumptions]).toEqual(['active', [], []]);
});

test('a question that comes straight back waits, and so does a run of them with no step between', () => {
  expect(later(later(asking()).say(ASK)).status).toBe('paused escalated');
  const machine = new Machine({ assume_after: '30m' });
  for (let count = 0; machine.status === 'active' && count < 9; count++)
    later(machine.say(`ESCALATE: Number ${count}?\nRECOMMEND: A`));
  expect([machine.status, machine.state.assumptions.length]).toEqual(['paused escalated', 5]);
});

test.each([
  ['being planned', (machine) => machine.wake()],
  ['waiting out a usage limit', (machine) => machine.say(DISPATCH).fail('usage_limit', { resetAt: 99 * HALF_HOUR })],
])('a late answer keeps a step that is %s from running', (_, arrange) => {
  const machine = asking();
  const { id } = machine.hold;
  arrange(later(machine)).command('answer', 'Tabs.', { hold: id });
  if (machine.state.running) machine.answer(DISPATCH);
  expect([machine.state.turn, machine.state.step.reply.status]).toEqual(['architect', 'skipped']);
});

test('a late answer counts once, and settles nothing else', () => {
  const machine = asking({ approve: ['dispatch'] });
  const { id } = machine.hold;
  later(machine).say(DISPATCH);
  expect(machine.command('answer', ' ', { hold: id }).accepted).toBe(false);
  expect(machine.command('answer', 'Tabs.', { hold: id })).toMatchObject({ accepted: true, isLate: true });
  expect(machine.command('answer', 'Tabs.', { hold: id }).accepted).toBe(false);
  expect([machine.hold.kind, machine.state.decisions.at(-1)]).toEqual([
    'dispatch',
    expect.stringMatching(/\(user\).*Tabs\.$/),
  ]);
  expect([machine.command('approve').accepted, machine.command('reject').accepted]).toEqual([false, true]);
  machine.wake();
  expect(machine.state.running.mailUpTo).toBeGreaterThanOrEqual(
    machine.state.mail.find(({ body }) => body.endsWith('Tabs.')).id,
  );
});

test('a late answer to one question is not taken for the answer to the next', () => {
  const machine = asking();
  const { id } = machine.hold;
  later(machine).say('ESCALATE: Drop the table?').command('answer', 'Yes.', { hold: id });
  expect(machine.control('RUN').state.decisions.join()).not.toContain('Drop the table');
});
