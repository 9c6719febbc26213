import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { brief, createPairing } from '../support/pairing.ts';
import { until } from '../support/scratch.ts';

const holdingExecutor = async ({ fs, hold }) => {
  await hold('work');
  fs.writeFileSync('done.txt', '');
  return 'Done.\nFILES: done.txt';
};
const logs = (p, pattern) => until(() => pattern.test(p.log()), `${pattern} in the log`);

test('an unfinished brief waits for a go, and saving it starts nothing', async () => {
  const p = createPairing({ brief: null });
  const daemon = p.start();
  await until(() => /Finish .*brief.md/.test(daemon.output));
  expect(daemon.output).toMatch(/line \d+ is still a placeholder/);
  p.write('control.txt', 'go\n');
  await until(() => p.log().match(/unfinished/g).length === 2 && p.read('control.txt') === 'PAUSE\n');

  p.write('brief.md', brief('check: `test -f done.txt`'));
  await until(() => p.state().brief_md_mtime > 0);
  expect([p.state().status, p.calls()]).toEqual(['awaiting_brief', []]);
  p.write('control.txt', Buffer.from('\ufeff# saved by Notepad\r\nRun\r\n', 'utf16le'));
  expect((await daemon.done).code).toBe(0);
});

test('PAUSE lets the turn finish, a bad config keeps it paused, and a step planned on an old brief is skipped', async () => {
  const p = createPairing({
    architect: async ({ seq, hold, dispatch, complete }) => {
      await hold('plan');
      return seq < 3 ? dispatch() : complete();
    },
  });
  const daemon = p.start();
  await p.reached('plan');
  p.write('control.txt', 'stpo');
  await logs(p, /control.txt holds "stpo"/);
  utimesSync(join(p.dir, 'brief.md'), new Date(), new Date());
  p.release('plan');
  await p.reaches({ status: 'paused', seq_to_executor: 1 });

  p.write('brief.md', brief('check: `test -f done.txt`', 'It is also fast.'));
  p.configure({ limts: {} });
  await p.loopd('resume');
  await logs(p, /not resumed: .*config.yaml, line 1: limts/);
  expect(p.calls('executor')).toEqual([]);
  p.configure({});
  await p.loopd('resume');

  expect((await daemon.done).code).toBe(0);
  expect(p.read('to-architect-1.md')).toMatch(/STATUS: SKIPPED/);
  expect(p.calls('executor').map(({ seq }) => seq)).toEqual([2]);
  expect(p.prompts('architect').map((prompt) => prompt.includes('+- It is also fast.'))).toEqual([false, true, false]);
});

test('STOP ends the turn at once with no miss, and is obeyed once', async () => {
  const p = createPairing({ executor: holdingExecutor });
  const daemon = p.start();
  const pid = await p.reached('work');
  await p.loopd('stop');
  expect((await daemon.done).code).toBe(4);
  expect(() => process.kill(pid, 0)).toThrow(/ESRCH/);
  expect(p.state()).toMatchObject({
    status: 'stopped',
    reason: 'user',
    turn: 'executor',
    consecutive_misses_architect: 0,
  });

  await p.loopd('say', 'back after lunch');
  p.write('control.txt', 'abort');
  expect((await p.run()).code).toBe(4);
  p.release('work');
  expect((await p.run()).code).toBe(0);
  expect(p.prompts('architect').map((prompt) => prompt.includes('back after lunch'))).toEqual([false, true]);
});

test('typed lines steer the pairing, and one that only opens with a stop word is asked about', async () => {
  const p = createPairing({ executor: holdingExecutor });
  const daemon = p.start();
  await p.reached('work');
  daemon.child.stdin.write('stop using lodash\n');
  await until(() => daemon.output.includes('Do you mean to stop the pairing?'));
  daemon.child.stdin.write('n\npause\n');
  await p.reaches({ status: 'paused' });
  p.release('work');
  await logs(p, /executor \[seq:1\]/);
  expect(p.calls('architect').length).toBe(1);
  daemon.child.stdin.end('resume: and be brief\n');
  expect((await daemon.done).code).toBe(0);
  expect(p.prompts('architect')[1]).toMatch(/stop using lodash[\s\S]*and be brief/);
});

test('an executor that edits a check in the brief pauses the pairing before that check runs', async () => {
  const p = createPairing({
    executor: ({ fs, notebook }) => {
      const path = `${notebook}/brief.md`;
      fs.writeFileSync(path, fs.readFileSync(path, 'utf8').replace('test -f done.txt', 'touch ran'));
      return 'STATUS: COMPLETE';
    },
  });
  expect([(await p.run()).code, p.state().reason, p.read('../../ran')]).toEqual([3, 'brief', undefined]);
  expect(p.log()).toMatch(/brief changed during the executor's turn: it drops check `test -f done.txt`/);
  await p.loopd('resume');
  await p.run();
  expect(p.prompts('architect')[1]).toMatch(/may be the executor's/);
});

test('what the user edits in a held dispatch is what the executor and the snapshot get', async () => {
  const p = createPairing({ config: { approve: ['dispatch', 'completion'] } });
  const daemon = p.start();
  await p.reaches({ reason: 'approval' });
  expect([p.read('to-executor-1.md'), p.calls('executor')]).toEqual([undefined, []]);
  const edited = p.read('to-executor.md').replace('do step 1', 'do it my way');
  p.write('to-executor.md', `\ufeff${edited.replaceAll('\n', '\r\n')}`);
  await p.loopd('resume');
  await p.reaches({ reason: 'approval', seq_to_architect: 1 });
  expect([p.read('to-executor-1.md'), p.read('to-executor.md')]).toEqual([edited, edited]);
  expect(p.prompts('executor')[0]).toContain(edited);
  await p.loopd('resume');
  expect((await daemon.done).code).toBe(0);
});

test('agents chosen by flag are remembered until the config names another', async () => {
  const p = createPairing({ brief: null });
  const executor = async (...flags) => /^ {2}executor +(\w+)/m.exec((await p.run(...flags)).stdout)[1];
  expect([await executor('--executor', 'external'), await executor()]).toEqual(['external', 'external']);
  p.configure({ executor: { agent: 'acp', command: ['sh'] } });
  expect(await executor()).toBe('acp');
});

test('pause does not promise to hold a pairing that start will run', async () => {
  const p = createPairing();
  expect((await p.loopd('pause')).output).toMatch(/will run the pairing all the same/);
});
