import { expect, test } from 'vitest';
import { createPairing } from '../support/pairing.ts';

test('a long chain of calls in a test file, and a label before many spaces, hold up no pairing', async () => {
  const p = createPairing({
    git: true,
    files: { 'sum_test.go': 'package sum\n\nfunc TestOld(t *testing.T) {}\n' },
    architect: ({ seq, dispatch, complete }) =>
      seq === 1 ? dispatch('work', `Decision${' '.repeat(200_000)}x`) : complete(),
    executor: ({ fs }) => {
      fs.writeFileSync('sum_test.go', `package sum\n\ntest.New()${'.Add(1)'.repeat(38)}.Run(t)\n`);
      fs.writeFileSync('done.txt', '');
      return 'Done.\nFILES: sum_test.go, done.txt';
    },
  });
  expect((await p.run()).code).toBe(0);
  expect(p.prompts('architect')[1]).toMatch(/1 test deleted from `sum_test.go`/);
});
