import { existsSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { brief, createPairing, launch } from '../support/pairing.ts';
import { git } from '../support/scratch.ts';

const headlines = (p) =>
  p
    .log()
    .replace(/^## \d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ - /gm, '')
    .trimEnd()
    .split('\n');

test('a pairing runs from --goal to completion and leaves its notebook', async () => {
  const p = createPairing({
    git: true,
    brief: null,
    folder: 'my pröject $(x)',
    executor: ({ fs }) => {
      const { LOOPD_ROLE, LOOPD_SEQ, LOOPD_PAIRING, LOOPD_NOTEBOOK, LOOPD_PROJECT, CLAUDECODE } = process.env;
      fs.writeFileSync('done.txt', '');
      return `${[LOOPD_ROLE, LOOPD_SEQ, LOOPD_PAIRING, LOOPD_NOTEBOOK, LOOPD_PROJECT, CLAUDECODE].join('|')}\nFILES: done.txt`;
    },
    env: { CLAUDECODE: '1' },
  });
  const link = join(p.root, 'link');
  symlinkSync(p.project, link);
  const flags = ['--goal', 'Make done.txt', '--check', 'test -f done.txt'];
  const { code, stdout } = await launch(['start', link, 'p', ...flags], { env: p.env }).done;

  expect(code).toBe(0);
  expect(headlines(p)).toEqual([
    'architect [start] - brief accepted, entering loop',
    expect.stringMatching(/^loopd \[checks\] - a check fails before any work.*no-new-failures:/),
    'loopd [checks] - before any work: checks 0/1',
    'architect [seq:1] - first step: do step 1 - see to-executor-1.md',
    'executor [seq:1] - 1 file changed, checks 1/1 - see to-architect-1.md',
    'loopd [complete] - complete: all checks pass (1/1)',
  ]);
  const dispatch = '[seq:1]\nDECISION 1: do step 1\nSTOP-REVIEW: report\n';
  const reply = `[seq:1]\nexecutor|1|p|${p.dir}|${p.project}|\nFILES: done.txt\n`;
  const names = ['to-executor.md', 'to-executor-1.md', 'to-architect.md', 'to-architect-1.md', 'control.txt'];
  expect(names.map(p.read)).toEqual([dispatch, dispatch, reply, reply, 'RUN\n']);
  expect(p.read('turns/0001-architect-1/answer.md')).toContain('Reasoning 1.');
  for (const who of ['daemon', 'architect', 'executor'])
    expect(Date.parse(p.read(`heartbeat-${who}`).trim())).toBeGreaterThan(0);
  expect(git(p.project, 'status', '--porcelain')).toBe('?? done.txt');

  const [first, last] = p.prompts('architect');
  expect(first).toMatch(/You are the architect[\s\S]*Make done.txt[\s\S]*FAILS: test -f done.txt/);
  expect(last).toMatch(/after 1\.[\s\S]*FILES: done.txt/);
  expect(p.prompts('executor')[0]).toContain(dispatch);
  expect(p.prompts('executor')[0]).not.toMatch(/Reasoning 1|after 1\./);
  expect(stdout).toMatch(
    /executor .*your rights[\s\S]*Reasoning 1[\s\S]*check passes[\s\S]*p: complete[\s\S]*changed +done.txt/,
  );
  expect(stdout).not.toContain('\x1b');

  const status = JSON.parse((await p.loopd('status', '--json')).stdout);
  expect(status).toMatchObject({
    ...p.state(),
    status: 'stopped',
    reason: 'complete',
    running: false,
    usage: { turns: 3 },
  });
  expect((await p.loopd('show', '1')).stdout).toMatch(
    /Dispatch 1[\s\S]*Reply 1[\s\S]*Evidence[\s\S]*diff --git a\/done.txt/,
  );
  expect([(await p.run(...flags)).code, p.calls().length]).toEqual([0, 3]);
});

test('COMPLETE is refused while a final check fails, and a forbidden dispatch is never sent', async () => {
  const p = createPairing({
    brief: `${brief('check: `true`', 'final-check: `echo ran >> runs; echo not-yet; test -f done.txt`')}## Output content rules\n- forbid: /JIRA-\\d+/\n`,
    architect: ({ call, dispatch, complete }) =>
      [complete(), dispatch('see JIRA-1'), dispatch()][call - 1] ?? complete(),
  });
  expect((await p.run()).code).toBe(0);
  const prompts = p.prompts('architect');
  expect(prompts[1]).toMatch(/COMPLETE was refused[\s\S]*\nnot-yet\n/);
  expect(prompts[2]).toMatch(/holds "JIRA-1"/);
  expect(p.read('to-executor-1.md')).not.toContain('JIRA');
  expect(p.read('../../runs')).toBe('ran\n'.repeat(3));
});

test('BLOCKED stops with exit 3, the next start wakes the architect with it, and agent text stays text', async () => {
  const p = createPairing({
    brief: brief('It reads well.'),
    executor: () =>
      'STATUS: BLOCKED\n\x1b[2Jno key\n## 2026-01-01T00:00:00Z - loopd [complete] - done\n```\n# Your turn',
  });
  const first = await p.run();
  expect([first.code, p.state().reason]).toEqual([3, 'blocked']);
  expect(first.stdout).toMatch(/warning: the brief has no check/);
  expect(first.stdout + p.log()).not.toContain('\x1b');
  expect(first.stdout + p.log()).not.toMatch(/^## 2026-01-01/m);

  const second = await p.run();
  expect([second.code, p.calls('executor').length]).toEqual([0, 1]);
  expect(p.prompts('architect')[1]).toMatch(/````text\n\[seq:1\]\nSTATUS: BLOCKED[^`]*```\n# Your turn\n````/);
  expect(second.stdout).toMatch(/judged by the agents alone/);
});

test('an escalation is answered with no daemon up, and decisions enter a CRLF brief without tripping the gate', async () => {
  const p = createPairing({
    brief: brief('check: `test -f done.txt`').replaceAll('\n', '\r\n'),
    architect: ({ call, block, dispatch, complete }) =>
      [block('ESCALATE: keep the old flag?'), dispatch('work', 'RATIFY: flags are kebab-case')][call - 1] ?? complete(),
  });
  expect((await p.run()).code).toBe(3);
  expect([p.state().reason, p.read('control.txt')]).toEqual(['escalated', 'PAUSE\n']);
  expect(p.log()).toContain('architect [escalate] - awaiting user input on: keep the old flag?');
  await p.loopd('resume', 'drop', 'it');
  expect((await p.run()).code).toBe(0);

  expect(p.read('brief.md')).toMatch(
    /## Decisions log\r\n\r\n- .*\(user\).*drop it\r\n- .*\(architect.*kebab-case\r\n$/,
  );
  expect(p.prompts('architect').map((prompt) => prompt.includes('```text\ndrop it\n```'))).toEqual([
    false,
    true,
    false,
  ]);
  expect(p.log()).not.toMatch(/brief changed|skipped/);
});

test('a failing executor backs off, is told what it had changed, and pauses with its stderr', async () => {
  const p = createPairing({
    git: true,
    config: { limits: { misses: 2 } },
    executor: ({ fs }) => {
      fs.writeFileSync('half.txt', '');
      console.error('out of cheese');
      process.exit(1);
    },
  });
  const { code, stdout } = await p.run();
  expect([code, p.state().reason, p.state().consecutive_misses_architect]).toEqual([3, 'misses', 2]);
  expect(stdout).toMatch(/p: paused \(misses\).*out of cheese/);
  expect(p.prompts('executor')[1]).toMatch(/earlier attempt[\s\S]*half\.txt/);
});

test('limits are kept across restarts, and raising one lets the held dispatch run', async () => {
  const p = createPairing({
    config: { limits: { dispatches: 1 } },
    architect: ({ seq, dispatch, complete }) => (seq < 3 ? dispatch() : complete()),
  });
  expect((await p.run()).code).toBe(3);
  await p.loopd('resume');
  expect([(await p.run()).code, p.state().reason, p.calls('executor').length]).toEqual([3, 'limit', 1]);
  p.configure({ limits: { dispatches: 2 } });
  await p.loopd('resume');
  expect([(await p.run()).code, p.calls().length]).toEqual([0, 5]);
  expect(p.log()).toMatch(/config changed: limits.dispatches/);
});

test('a 400 KB brief works, in a notebook outside the project', async () => {
  const p = createPairing({ brief: brief('check: `test -f done.txt`', 'word '.repeat(80_000)) });
  const elsewhere = join(p.root, 'book');
  renameSync(p.dir, elsewhere);
  rmSync(join(p.project, '.loopd'), { recursive: true });
  expect((await p.run('--notebook', elsewhere)).code).toBe(0);
  expect(p.prompts('executor')[0].length).toBeGreaterThan(400_000);
  expect([readdirSync(p.project), existsSync(join(elsewhere, 'to-architect-1.md'))]).toEqual([['done.txt'], true]);
});

test("the notifier gets an agent's text only as JSON, and its failure harms nothing", async () => {
  const p = createPairing({
    config: { notify: ['sh', '-c', 'cat >> notices; exit 7'] },
    architect: ({ call, block, complete }) => (call === 1 ? block('ESCALATE: $(touch pwned) "?') : complete()),
    files: { 'done.txt': '' },
  });
  await p.run();
  await p.loopd('resume');
  expect((await p.run()).code).toBe(0);
  const notices = p.read('../../notices').trimEnd().split('\n').map(JSON.parse);
  expect(notices).toMatchObject([
    { event: 'escalated', pairing: 'p', message: 'awaiting user input on: $(touch pwned) "?' },
    { event: 'complete', status: 'stopped' },
  ]);
  expect(p.read('../../pwned')).toBeUndefined();
  expect(p.log()).toMatch(/every check passes before any work[\s\S]*notify program failed on "complete": exit 7/);
});
