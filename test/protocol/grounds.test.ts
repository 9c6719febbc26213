import { expect, test } from 'vitest';
import { parseArchitectAnswer } from '../../protocol/message/architect.ts';

const FENCE = '```';
const block = (...lines: string[]) => [FENCE, '[seq:4]', 'ACK on prior phase: verified.', ...lines, FENCE].join('\n');
const read = (...parts: string[]) => parseArchitectAnswer(parts.join('\n'), 4);
const COMPLETE = 'STATUS: COMPLETE';
const GROUNDS = { met: [{ criterion: 2, saw: 'README.md has the example.' }], notes: ['Set API_URL.'] };
const LINES = ['MET 2: README.md has the example.', 'NOTE: Set API_URL.'];

test.each([
  ['after the status', block(COMPLETE, ...LINES)],
  ['before the status', block(...LINES, COMPLETE)],
  ['in bold', block(COMPLETE, '**MET 2:** README.md has the example.', '**NOTE: Set API_URL.**')],
  ['as bullets', block(COMPLETE, '- MET 2 (docs): README.md has the example.', '* **NOTE**: Set API_URL.')],
  ['wrapped', block(COMPLETE, 'MET 2: README.md has', 'the example.', 'NOTE:', '  Set API_URL.')],
  ['after the block', `${block(COMPLETE)}\n\n${LINES.join('\n')}\n\nOutlook: none.\nNOTE: to myself.`],
  ['before the block', `All is there.\n${LINES.join('\n')}\n${block(COMPLETE)}`],
  ['in both places', `MET 2: a first look\n\n${LINES[1]}\n${block(COMPLETE, ...LINES)}`],
  ['without a fence', ['[seq:4]', COMPLETE, ...LINES].join('\n')],
  ['without a tag', [FENCE, ...LINES, COMPLETE, FENCE].join('\n')],
])('grounds are read %s', (_, answer) => {
  expect(read(answer).value?.move).toEqual({ kind: 'complete', grounds: GROUNDS });
});

test.each([
  ['has none', block(COMPLETE)],
  ['has nothing to note', block(COMPLETE, 'NOTE: none', 'MET 0: all', 'MET 3:')],
  ['only quotes some', `> NOTE: mine\n${FENCE}text\nNOTE: from a file\n${FENCE}\nFine.\n${block(COMPLETE)}`],
])('a COMPLETE that %s counts, without grounds', (_, answer) => {
  expect(read(answer).value?.move).toStrictEqual({ kind: 'complete' });
});

test('one line may speak for several criteria', () => {
  const met = [1, 3].map((criterion) => ({ criterion, saw: 'both in cli.ts' }));
  expect(read(block(COMPLETE, 'MET 3 and 1: both in cli.ts')).value?.move).toMatchObject({ grounds: { met } });
});

test('grounds are bounded in number and length', () => {
  const many = Array.from({ length: 300 }, (_, n) => `MET ${n + 1}: ${'x'.repeat(900)}\nNOTE: ${n} ${'y'.repeat(900)}`);
  const move = read(block(COMPLETE, ...many)).value?.move;
  const { met = [], notes = [] } = (move?.kind === 'complete' && move.grounds) || {};
  expect([met.length, met[0]?.saw.length, notes.length, notes[0]?.length]).toEqual([50, 400, 10, 600]);
});

const ORDINARY = [
  'MET 1: if the file is empty, it prints 0 and does not crash',
  'MET 1: No new dependency is in package.json.',
  'MET 1: a row that is not complete is skipped, but counted',
  'MET 1: once the upload is done, the page says so; this is false for drafts',
  'MET 1: a bad date is\nrejected, with exit code 2',
  'MET 1: the job shows\nstatus: blocked until its input is there',
  'MET 1: pending orders come first. REJECT is a button on each.',
  'NOTE: You should set API_URL if you deploy; it is not yet in .env.example.',
  'NOTE: If you add a column later, you will have to migrate',
  'NOTE: Two old tests still fail, however they did before any work.',
  'NOTE: Only if you use Windows, install the build tools.',
  'NOTE: I could not run the app, so the layout is not yet seen in a browser.',
];

test.each(ORDINARY)('ordinary words cast no doubt: %s', (line) => {
  const untagged = [FENCE, COMPLETE, line, FENCE].join('\n');
  const outside = [`${block(COMPLETE)}\n${line}`, `${line}\n${block(COMPLETE)}`];
  for (const answer of [block(COMPLETE, line), block(line, COMPLETE), untagged, ...outside]) {
    expect(read(answer), answer).toMatchObject({ value: { move: { kind: 'complete', grounds: {} } } });
  }
});

test.each([
  [COMPLETE, 'MET 2: not yet, the README is missing'],
  [COMPLETE, 'MET 2: partly. The flag is undocumented.'],
  [COMPLETE, 'MET 2: in cli.ts, provided the executor adds the flag'],
  [COMPLETE, 'NOTE: complete only if the migration is run first'],
  [COMPLETE, 'NOTE: This verdict holds only if CI passes.'],
  [COMPLETE, 'NOTE: provided that CI passes'],
  [COMPLETE, 'NOTE: Criterion 3 is not met.'],
  [COMPLETE, 'NOTE: the executor must still write the docs'],
  [COMPLETE, 'MET 1: seen in cli.ts.', 'provided the tests pass'],
  [COMPLETE, 'MET 1: seen in cli.ts', 'The work is not complete.'],
  [COMPLETE, 'MET 1: seen in cli.ts', '  ESCALATION: which port?'],
  [COMPLETE, 'MET 1: seen in cli.ts', 'Rejected: the flag is missing'],
  [`${COMPLETE} once the docs are in`, COMPLETE, ...LINES],
  ['Next turn I will send:', ...LINES, ...LINES, COMPLETE],
])('a COMPLETE with a real condition is refused: %s / %s / %s', (...lines) => {
  expect(read(block(...lines)).problem).toContain('is in doubt');
});

test('a NOTE in a dispatch stays in the dispatch', () => {
  const { value } = read(block('DECISION 1: Add it.', 'NOTE: keep the API.', 'STOP-REVIEW: the tests'));
  expect(value?.move).toMatchObject({ kind: 'dispatch', text: expect.stringContaining('NOTE: keep the API.') });
});
