import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { postCommand } from '../../notebooks/inbox.ts';
import { brief, createPairing, launch } from '../support/pairing.ts';
import { isRunning } from '../support/processes.ts';
import { until } from '../support/scratch.ts';

const asksFirst = ({ call, seq, block, dispatch, complete }) =>
  call === 1 ? block('ESCALATE: keep the flag?') : seq === 1 ? dispatch() : complete();
const twoTries = ({ seq, dispatch, complete }) =>
  seq < 3 ? dispatch(seq === 1 ? 'delete src' : 'keep src') : complete();
const decisions = (p) => p.read('brief.md').match(/\(user\): .*/g) ?? [];
const codes = async (...runs) => (await Promise.all(runs)).map(({ code }) => code);

describe.each(['a daemon', 'no daemon'])('with %s up', (mode) => {
  /** `next` waits for a hold of this kind, and `end` for the pairing's exit code. */
  function drive(p) {
    const daemon = mode === 'a daemon' && p.start();
    let last = null;
    const next = async (kind) => {
      if (!daemon) expect((await p.run()).code).toBe(3);
      await until(() => p.state().hold?.kind === kind && p.state().hold.id !== last?.id);
      last = (await p.status()).hold;
      return last;
    };
    return { next, end: async () => (await (daemon ? daemon.done : p.run())).code };
  }

  test('a question takes one answer, and no other word', async () => {
    const p = createPairing({ architect: asksFirst, config: { approve: ['dispatch'] } });
    const { next, end } = drive(p);
    const question = await next('question');
    expect(question).toEqual({ id: expect.any(String), kind: 'question', text: 'keep the flag?' });
    for (const words of [
      ['answer', ' '],
      ['answer'],
      ['answer', '\u200b'],
      ['resume', ' '],
      ['approve'],
      ['reject', 'no'],
      ['answer', 'x', '--hold', 'other'],
    ]) {
      expect([words, (await p.loopd(...words)).code, (await p.status()).hold]).toEqual([words, 2, question]);
    }
    const rivals = ['Keep it.', 'Drop it.', 'Rename it.'];
    const results = await codes(...rivals.map((text) => p.loopd('answer', text, '--hold', question.id)));
    expect(results.toSorted()).toEqual([0, 2, 2]);
    expect((await p.status()).hold?.kind).not.toBe('question');
    expect((await p.loopd('status')).stdout).not.toMatch(/keep the flag|YOUR ANSWER/);

    const dispatch = await next('dispatch');
    expect(decisions(p)).toEqual([`(user): asked "keep the flag?", answered: ${rivals[results.indexOf(0)]}`]);
    expect(rivals.filter((text) => p.prompts('architect')[1].includes(text))).toEqual([rivals[results.indexOf(0)]]);
    expect(await codes(p.loopd('approve', '--hold', question.id), p.loopd('answer', 'late'))).toEqual([2, 2]);
    expect(p.calls('executor')).toEqual([]);
    expect(await codes(p.loopd('approve', '--hold', dispatch.id))).toEqual([0]);
    expect(await codes(p.loopd('approve', '--hold', dispatch.id))).toEqual([2]);
    expect([await end(), (await p.status()).hold]).toEqual([0, null]);
  });

  test('a rejected dispatch never runs, and a rejected completion reopens', async () => {
    const p = createPairing({ architect: twoTries, config: { approve: ['dispatch', 'completion'] } });
    const { next, end } = drive(p);
    expect((await next('dispatch')).text).toContain('delete src');
    expect((await p.loopd('say', 'careful')).stdout).toContain('loopd reject');
    expect((await p.loopd('reject', 'do NOT delete src')).stdout).toContain('will not run');
    await next('dispatch');
    await p.loopd('approve');
    const first = await next('completion');
    await p.loopd('reject', 'The README is missing.');
    await next('completion');
    expect(await codes(p.loopd('approve', '--hold', first.id))).toEqual([2]);
    await p.loopd('approve', 'looks good');
    expect(await end()).toBe(0);
    expect(p.calls('executor').map(({ seq }) => seq)).toEqual([2]);
    expect(
      p
        .prompts('architect')
        .map((prompt) => /rejected (dispatch 1|the COMPLETE)[\s\S]*?```text\n(.*)/.exec(prompt)?.[2]),
    ).toEqual([undefined, 'do NOT delete src', undefined, 'The README is missing.']);
  });

  test('an edited dispatch that cannot run is refused with the cause, and the edit is not lost', async () => {
    const rules = `${brief('check: `test -f done.txt`')}\n## Output content rules\n- forbid: "secret"\n`;
    const p = createPairing({ architect: twoTries, brief: rules, config: { approve: ['dispatch'] } });
    const { next } = drive(p);
    const { id } = await next('dispatch');
    p.write('to-executor.md', 'DECISION 1: tell the secret');
    expect(await p.loopd('approve')).toMatchObject({ code: 2, stderr: expect.stringContaining('forbid: "secret"') });
    p.write('to-executor.md', 'DECISION 1: my own plan');
    p.write('brief.md', rules.replace('the work', 'other work'));
    expect(await p.loopd('approve')).toMatchObject({ code: 2, stderr: expect.stringContaining('the brief changed') });
    expect((await p.status()).hold).toEqual({ id, kind: 'dispatch', text: 'DECISION 1: my own plan' });
    await p.loopd('reject');
    await next('dispatch');
    expect([p.prompts('architect')[1], p.calls('executor')]).toEqual([expect.stringContaining('my own plan'), []]);
  });
});

test('a question outlasts stop and start, and no note from before it or from the stop answers it', async () => {
  const p = createPairing({
    architect: async ({ call, seq, hold, block, dispatch, complete }) => {
      await hold('plan');
      return call === 1 ? block('ESCALATE: keep the flag?') : seq === 1 ? dispatch() : complete();
    },
  });
  const daemon = p.start();
  await p.reached('plan');
  await p.loopd('say', 'use tabs');
  p.release('plan');
  await p.reaches({ reason: 'escalated' });
  const { hold } = await p.status();
  await p.loopd('stop', 'good night');
  await daemon.done;
  expect((await p.status()).hold).toEqual(hold);
  expect([(await p.run()).code, (await p.status()).hold, p.calls().length]).toEqual([3, hold, 1]);

  await p.loopd('resume', 'keep it');
  expect([(await p.status()).hold, (await p.loopd('answer', 'no, drop it')).code]).toEqual([null, 2]);
  expect((await p.run()).code).toBe(0);
  expect(decisions(p)).toEqual(['(user): asked "keep the flag?", answered: keep it']);
  expect(p.prompts('architect')[1]).toMatch(/use tabs[\s\S]*good night/);
});

test('with no daemon up, a pause after an answer holds, and an answer may race a start', async () => {
  const p = createPairing({ architect: asksFirst });
  await p.run();
  await p.loopd('answer', 'keep it');
  await p.loopd('pause');
  expect([(await p.run()).code, p.state().hold.kind, p.calls().length]).toEqual([3, 'pause', 1]);
  const [daemon, approval] = [p.start(), p.loopd('approve')];
  expect(await codes(approval, daemon.done)).toEqual([0, 0]);
});

describe('an urgent note', () => {
  const setUp = (more = {}) =>
    createPairing({
      git: true,
      architect: twoTries,
      executor: async ({ seq, fs, hold }) => {
        fs.writeFileSync(seq === 1 ? 'half.txt' : 'done.txt', 'half of the work\n');
        if (seq === 1) await hold('work');
        return 'Done.';
      },
      ...more,
    });
  function expectTakenUp(p) {
    expect(p.calls('executor').map(({ seq }) => seq)).toEqual([1, 2]);
    expect(p.prompts('architect')[1]).toMatch(/\+half of the work[\s\S]*wrong file/);
    expect(existsSync(join(p.project, 'half.txt'))).toBe(true);
  }

  test("by say --now ends the executor's turn, and wakes the architect with the diff so far", async () => {
    const p = setUp();
    const daemon = p.start();
    const pid = await p.reached('work');
    await p.loopd('say', '--now', 'wrong file');
    expect([(await daemon.done).code, isRunning(pid)]).toEqual([0, false]);
    expectTakenUp(p);
  });

  test('by stop does so at the next start', async () => {
    const p = setUp();
    const daemon = p.start();
    await p.reached('work');
    await p.loopd('stop', 'wrong file');
    expect([(await daemon.done).code, p.calls().length, (await p.run()).code]).toEqual([4, 2, 0]);
    expectTakenUp(p);
  });

  test('does so after a crash, and leaves a pause in force', async () => {
    const p = setUp();
    const daemon = p.start();
    await p.reached('work');
    daemon.child.kill('SIGKILL');
    await daemon.done;
    await p.loopd('say', '--now', 'wrong file');
    await p.loopd('pause');
    expect([(await p.run()).code, p.calls().length]).toEqual([3, 2]);
    await p.loopd('resume');
    expect((await p.run()).code).toBe(0);
    expectTakenUp(p);
  });
});

test('while a turn outlasts a pause, status, the table and the terminal say pausing', async () => {
  const p = createPairing({ executor: ({ hold }) => hold('work').then(() => 'Done.') });
  const daemon = p.start();
  await p.reached('work');
  const table = async () => (await launch(['status', p.project], { env: p.env }).done).stdout;
  expect((await p.loopd('pause')).stdout).toContain('pausing');
  await p.reaches({ status: 'paused', pausing: true });
  expect([(await p.loopd('status')).stdout, await table()]).toEqual([
    expect.stringMatching(/status +pausing/),
    expect.stringMatching(/pausing.*the executor, since/),
  ]);
  await until(() => daemon.output.includes('pausing'));
  p.release('work');
  await p.reaches({ seq_to_architect: 1, pausing: false });
  await until(async () => (await table()).includes('paused (user)'));
});

test('a note to a complete pairing shows the way on, and a dead pairing can be stopped', async () => {
  const p = createPairing({
    architect: async ({ call, hold, complete }) => (call === 2 && (await hold('plan'))) || complete(),
    brief: brief('check: `true`'),
  });
  await p.run();
  expect((await p.loopd('status')).stdout).not.toContain('loopd start');
  await p.loopd('say', 'one more thing');
  expect((await p.loopd('status')).stdout).toMatch(/next +loopd start/);

  const daemon = p.start();
  await p.reached('plan');
  daemon.child.kill('SIGKILL');
  await daemon.done;
  expect((await p.loopd('stop')).stdout).toMatch(/it is stopped now.*loopd resume.*loopd start/);
  expect(await p.status()).toMatchObject({ status: 'stopped', reason: 'user' });
  expect([(await p.run()).code, (await p.run()).code]).toEqual([4, 0]);
});

describe('a held dispatch', () => {
  async function held(more = {}) {
    const p = createPairing({ git: true, architect: twoTries, config: { approve: ['dispatch'] }, ...more });
    await p.run();
    return p;
  }

  test.each(['before', 'after'])(
    'does not run when a rejection comes %s a RUN that no daemon has seen',
    async (order) => {
      const p = await held();
      // As a command leaves it when the daemon is suspended and then killed.
      if (order === 'before') postCommand(p.dir, { verb: 'reject', hold: p.state().hold.id, text: 'not src' });
      await p.loopd('resume');
      if (order === 'after') expect((await p.loopd('reject', 'not src')).code).toBe(0);
      await p.run();
      expect([p.calls('executor'), p.prompts('architect')[1], p.state().hold.text]).toEqual([
        [],
        expect.stringContaining('not src'),
        expect.stringContaining('keep src'),
      ]);
    },
  );

  test('keeps its edit when the config stops asking for approval', async () => {
    const p = await held();
    p.write('to-executor.md', 'DECISION 1: only list src');
    await p.loopd('stop');
    p.configure({});
    await p.run();
    expect((await p.run()).code).toBe(0);
    expect(p.prompts('executor')[0]).toMatch(/only list src/);
  });

  test('hands its edit to the architect after a rewind, which is no damage to repair', async () => {
    const p = await held();
    await p.loopd('approve');
    await p.run();
    p.write('to-executor.md', 'DECISION 1: my own plan');
    expect((await p.loopd('rewind', '1')).code).toBe(0);
    await p.loopd('resume');
    await p.run();
    expect([p.prompts('architect')[2], p.log()]).toEqual([
      expect.stringContaining('my own plan'),
      expect.not.stringContaining('[repair]'),
    ]);
  });

  test('is rejected by a typed line, and once it is outdated only that is suggested', async () => {
    const p = await held();
    const daemon = p.start();
    p.write('brief.md', brief('Another. check: `test -f done.txt`'));
    await until(() => p.state().hold_obstacle);
    expect((await p.loopd('status')).stdout).toMatch(/next +loopd reject [^\n]*\n$/);
    daemon.child.stdin.write('reject: not src: ever\n');
    await until(() => daemon.output.includes('will not run'));
    await until(() => p.prompts('architect')[1]?.includes('not src: ever'));
  });

  test('that is past its approval is named by a note and by a late rejection', async () => {
    const p = await held();
    await p.loopd('approve');
    expect([(await p.loopd('say', 'not src')).stdout, (await p.loopd('reject')).stderr]).toEqual(
      Array(2).fill(expect.stringMatching(/step 1.*say .* --now/)),
    );
  });
});
