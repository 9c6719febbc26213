import { describe, expect, test } from 'vitest';
import { brief, createPairing } from '../../support/pairing.ts';
import { writeFiles } from '../../support/scratch.ts';

describe('a COMPLETE that is refused twice for the same failure', () => {
  test.each([true, false])('on an unchanged tree pauses, and names that cause (git: %s)', async (git) => {
    const p = createPairing({ git, brief: brief('check: `echo $RANDOM >report.txt; false`') });
    expect((await p.run()).code).toBe(3);
    expect(p.calls('architect')).toHaveLength(3);
    const { reason, detail } = p.state();
    expect(reason).toBe('misses');
    expect(detail).toMatch(/refused twice on an unchanged tree, as 1 check fails: `echo.*no-new-failures/);
    expect(p.log()).not.toContain('no usable message');

    await p.loopd('resume');
    await p.run();
    expect(p.prompts('architect')[3]).toContain('COMPLETE was refused');
    expect(p.calls('architect')).toHaveLength(5);
  });

  test.each([true, false])('goes on while steps change the tree (git: %s)', async (git) => {
    const p = createPairing({
      git,
      brief: brief('check: `test -f 3.txt`'),
      architect: ({ call, dispatch, complete }) => (call % 2 ? dispatch() : complete()),
      executor: ({ sh, seq }) => `${sh(`touch ${seq}.txt`)}FILES: ${seq}.txt`,
    });
    expect((await p.run()).code).toBe(0);
    expect(p.log().match(/COMPLETE was refused/g)).toHaveLength(2);
  });
});

describe('the grounds of a COMPLETE', () => {
  const criteria = brief('It is done. check: `test -f done.txt`', 'It reads well.', 'It is kind.');

  test('stay with the pairing, and follow their criterion through an edit of the brief', async () => {
    const p = createPairing({
      git: true,
      brief: criteria,
      architect: ({ call, dispatch, complete }) =>
        [
          dispatch(),
          complete('MET 2: I read done.txt', 'MET 3: it says please', 'MET 9: nothing', 'NOTE: Run it twice'),
        ][call - 1] ?? complete(),
    });
    expect((await p.run()).code).toBe(0);
    expect((await p.status()).grounds).toEqual({
      met: [
        { criterion: 2, text: 'It reads well.', saw: 'I read done.txt' },
        { criterion: 3, text: 'It is kind.', saw: 'it says please' },
      ],
      notes: ['Run it twice'],
    });
    expect(p.log()).toContain('architect [note] - Run it twice');

    p.write('brief.md', criteria.replace('- It reads well.\n', ''));
    expect((await p.run()).code).toBe(0);
    expect(p.state().grounds.met).toEqual([{ criterion: 2, text: 'It is kind.', saw: 'it says please' }]);
  });

  test.each([true, false])('are marked once the user has changed the tree (git: %s)', async (git) => {
    const p = createPairing({
      git,
      brief: criteria,
      architect: ({ seq, dispatch, complete }) => (seq === 1 ? dispatch() : complete('MET 2: it does')),
    });
    expect((await p.run()).output).toContain('the architect saw: it does');
    writeFiles(p.project, { 'done.txt': 'other' });
    expect((await p.run()).output).toContain('the architect saw, before later edits: it does');
  });

  test('do not outlive the work that they were said of', async () => {
    const p = createPairing({
      brief: criteria,
      architect: ({ call, dispatch, complete }) => [complete('MET 2: too early'), dispatch(), complete()][call - 1],
    });
    expect((await p.run()).code).toBe(0);
    expect(p.state().grounds).toBe(null);
  });
});
