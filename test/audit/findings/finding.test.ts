import { expect, test } from 'vitest';
import { eachKindFirst, flag } from '../../../audit/findings/finding.ts';

test('kinds, not wording, order the flags', () => {
  const skipped = flag('skipped-test', 'The same words.');
  const skippedToo = flag('skipped-test', 'Quite other words.');
  const focused = flag('focused-test', 'The same words.');
  expect(eachKindFirst([skipped, skippedToo, focused])).toEqual([skipped, focused, skippedToo]);
});
