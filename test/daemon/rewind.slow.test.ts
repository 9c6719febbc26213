import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { brief, createPairing, launch } from '../support/pairing.ts';
import { snapshot, userState } from '../support/repository.ts';
import { writeFiles } from '../support/scratch.ts';

test('a rewind restores the tree, spares ignored files, can be undone, and blames nobody', async () => {
  const pairing = createPairing({
    git: true,
    files: { '.gitignore': '.env\n', '.env': 'old', 'a.txt': 'a\r\n', 'lib/b.txt': 'b' },
    brief: brief('check: `test -f new/c.txt`'),
    architect: ({ call, dispatch, block }) => (call % 2 ? dispatch() : block('STATUS: BLOCKED')),
    executor: ({ seq, sh }) =>
      seq === 1
        ? `${sh('echo changed > a.txt; rm -r lib; mkdir new; echo c > new/c.txt')}FILES: a.txt, lib/, new/`
        : `${sh('echo d > d.txt')}FILES: d.txt`,
  });
  const { project } = pairing;
  const [start, state] = [snapshot(project), userState(project)];
  await pairing.run();
  writeFiles(project, { '.env': 'new', 'mine.txt': 'written after the last checkpoint' });
  const end = snapshot(project);

  const { stdout } = await pairing.loopd('rewind', '1');
  expect(stdout).toMatch(/remove +mine.txt.*To undo it: loopd rewind .* undo-1/s);
  expect(snapshot(project)).toEqual({ ...start, '.env': end['.env'] });
  expect((await pairing.loopd('rewind', 'undo-1')).code).toBe(0);
  expect(snapshot(project)).toEqual(end);
  expect(userState(project)).toEqual(state);

  await pairing.loopd('rewind', '1');
  await pairing.run();
  const [, , told, audit] = pairing.prompts('architect');
  expect(told).toContain('rewound the working tree');
  expect(pairing.state().seq_to_executor).toBe(2);
  expect(audit).toContain('raised no flag');
});

test('a rewind is refused while a turn runs, and voids a waiting dispatch after it', async () => {
  const pairing = createPairing({
    git: true,
    files: { 'a.txt': 'old' },
    architect: async ({ seq, dispatch, block, hold }) => {
      if (seq === 2) await hold('plan');
      return seq < 3 ? dispatch() : block('STATUS: BLOCKED');
    },
    executor: ({ sh }) => `${sh('printf new > a.txt')}FILES: a.txt`,
  });
  const content = () => readFileSync(join(pairing.project, 'a.txt'), 'utf8');
  const daemon = pairing.start();
  await pairing.reached('plan');
  expect(await pairing.loopd('rewind', '1')).toMatchObject({ code: 2, stderr: expect.stringContaining('is running') });
  expect(content()).toBe('new');
  pairing.write('control.txt', 'PAUSE');
  pairing.release('plan');
  await pairing.reaches({ status: 'paused', seq_to_executor: 2 });
  expect((await pairing.loopd('rewind', '1')).code).toBe(0);
  pairing.write('control.txt', 'RUN');
  await daemon.done;
  expect(content()).toBe('old');
  expect(pairing.calls('executor')).toHaveLength(1);
  expect(pairing.read('to-architect-2.md')).toContain('STATUS: SKIPPED');
});

test('a complete pairing that was rewound no longer says that its checks pass', async () => {
  const pairing = createPairing({
    git: true,
    architect: ({ call, dispatch, complete }) => (call % 2 ? dispatch() : complete()),
    executor: ({ sh }) => `${sh('echo > done.txt')}FILES: done.txt`,
  });
  await pairing.run();
  expect((await pairing.loopd('status')).stdout).toMatch(/^status +complete: all checks pass/m);
  await pairing.loopd('rewind', '1');
  const { stdout } = await pairing.loopd('status');
  expect(stdout).toMatch(/^status +rewound: it was complete, and this tree has not been checked.*^next +loopd start/ms);
  const table = await launch(['status', pairing.project], { env: pairing.env }).done;
  expect(table.stdout).toMatch(/^p +rewound /m);
  expect(stdout).not.toMatch(/^(check|turn) /m);
  const doctor = await pairing.loopd('doctor');
  expect(doctor.stdout).toMatch(/warn +notebook +rewound: it was complete.*\n +fix: loopd start /);
  expect(doctor.stdout).toMatch(/ok +executor /);
  expect((await pairing.run()).code).toBe(0);
  expect(pairing.state()).toMatchObject({ seq_to_executor: 2, detail: 'complete: all checks pass (1/1)' });
});
