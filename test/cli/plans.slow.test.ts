import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { brief, CLI, createPairing, launch } from '../support/pairing.ts';
import { PRD_JSON, plannedPairing, TASKS_MD } from '../support/plans.ts';
import { toolPath } from '../support/processes.ts';
import { git, writeFiles } from '../support/scratch.ts';

const completes = ({ complete }) => complete();
const utf16 = (text) => Buffer.from(text.replaceAll('\n', '\r\n'), 'utf16le');

test.each([
  ['tasks.md', TASKS_MD, { total: 5, done: 1 }],
  ['prd.json', PRD_JSON, { total: 3, done: 1 }],
])('%s reads the same however it was saved or handed over', async (name, text, tasks) => {
  const p = plannedPairing(utf16(`\ufeff${text}`), { name, architect: completes });
  expect((await p.run('--plan', p.plan)).code).toBe(0);
  expect([p.state().tasks, p.read('brief.md').includes(text)]).toEqual([tasks, true]);
  for (const saved of [text, `\ufeff${text}`, text.replaceAll('\n', '\r'), utf16(text), utf16(text).swap16()]) {
    const again = p.start('--no-wait', '--plan', '-');
    again.child.stdin.end(saved);
    expect(await again.done).toMatchObject({ code: 0, stderr: '' });
  }
  const script = '"$0" "$1" start "$2" p --no-wait --plan <(cat "$3")';
  const piped = spawnSync(toolPath('bash'), ['-c', script, process.execPath, CLI, p.project, p.plan], { env: p.env });
  expect([piped.status, `${piped.stderr}`]).toEqual([0, '']);
});

test('a plan on stdin is no note, and stories are shown with id and priority', async () => {
  const p = createPairing({ brief: null, git: true });
  const run = p.start('--no-wait', '--worktree', '--plan', '-');
  run.child.stdin.end(PRD_JSON);
  expect((await run.done).code).toBe(0);
  expect(p.prompts('architect')[0]).toContain('2: [ ] US-002 Send a reminder (priority 1)');
  expect(p.log()).not.toContain('user [note]');
  expect((await p.loopd('land')).code).toBe(0);
  expect(git(p.project, 'log', '-1', '--format=%s')).toContain('Remind customers of late invoices');
});

test.each([
  ['a.md', ' \n', 'is empty'],
  ['a.md', Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff]), 'not UTF-8 or UTF-16'],
  ['a.md', 'word '.repeat(60_000), 'over its limit of 256 KiB'],
  ['a.md', '- [ ] a\n'.repeat(1001), '1001 tasks'],
  ['a.txt', '{\n"userStories": [],\n}', 'not valid JSON, at its line 3'],
  ['a.json', '{"stories": []}', 'without a list "userStories"'],
  ['a.json', '{"userStories": []}', '"userStories" is empty'],
  ['a.json', '{"userStories": [{"id": "A1"}]}', 'story 1 (A1) has neither'],
  ['a.json', '{"userStories": [{"title": "a", "passes": "no"}]}', 'Write true or false'],
])('a bad plan is refused and leaves nothing: %#', async (name, text, message) => {
  const p = plannedPairing(text, { name });
  const refused = await launch(['start', p.project, 'new', '--plan', p.plan], { env: p.env }).done;
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(join(p.dir, '../new'))).toBe(false);
});

test.each([
  [['--plan', 'missing.md'], 'does not exist'],
  [['--plan', '.'], 'is a folder'],
  [['--plan', '/dev/zero'], 'over its limit'],
  [['--plan', 'a.md', '--issue', '1'], 'Leave one of them out'],
  [['--issue=--web'], "takes an issue's number or URL"],
  [['--issue', '1'], '"gh" is not on PATH'],
  [['--final-check', 'true'], '--final-check needs --goal'],
])('%j is refused', async (flags, message) => {
  const p = createPairing({ brief: null });
  expect(await p.run(...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(p.read('brief.md')).toBeUndefined();
});

function fakeGh(p, script) {
  writeFiles(p.env.PATH, { gh: `#!/bin/sh\nprintf '%s\\n' "$PWD" "$@" >"$HOME/gh-call"\n${script}\n` });
  chmodSync(join(p.env.PATH, 'gh'), 0o755);
}

test('an issue comes through gh, asked in the project', async () => {
  const p = createPairing({ brief: null, architect: completes });
  const body = '### Steps\r\n- [x] one\r\n- [ ] two $(touch x) check: `false`';
  writeFiles(p.home, { issue: JSON.stringify({ number: 12, title: '--Fix `it`', body, url: 'https://x.test/12' }) });
  fakeGh(p, 'cat "$HOME/issue"');
  expect((await p.run('--issue', '#12')).code).toBe(0);
  const call = readFileSync(join(p.home, 'gh-call'), 'utf8').split('\n');
  expect(call.slice(0, 5)).toEqual([realpathSync(p.project), 'issue', 'view', '12', '--json']);
  expect(p.read('brief.md')).toContain(`https://x.test/12\n# --Fix \`it\`\n\n${body.replaceAll('\r', '')}\n`);
  const report = JSON.parse((await p.loopd('report', '--json')).stdout);
  expect(report).toMatchObject({ goal: '--Fix `it`', tasks: { total: 2, done: 1 } });
  fakeGh(p, 'echo no JSON');
  expect(await p.run('--issue', '12')).toMatchObject({ code: 2, stderr: expect.stringContaining('is no issue') });
});

test('marks follow their tasks through an edit of the brief, and go back with a rewind', async () => {
  const p = plannedPairing('- [ ] one\n- [ ] two\n- [ ] three\n', {
    git: true,
    architect: ({ seq, attempt, dispatch, complete }) => {
      const marks = seq > 1 && attempt === 1 ? [`TASKS DONE: ${seq - 1}`] : [];
      return seq < 4 ? dispatch('work', ...marks) : complete(...marks);
    },
    executor: ({ fs, seq }) => {
      fs.writeFileSync(`${seq}.txt`, 'x');
      return `FILES: ${seq}.txt`;
    },
  });
  await p.run('--plan', p.plan);
  const doneAfter = async (to) => {
    expect((await p.loopd('rewind', to, '--yes')).code).toBe(0);
    return (await p.status()).tasks.done;
  };
  expect([p.state().tasks.done, await doneAfter('2'), await doneAfter('undo')]).toEqual([3, 1, 3]);
  p.write('brief.md', p.read('brief.md').replace('- [ ] one', '- [ ] new\n- [ ] one').replace('] two', '] two, twice'));
  expect((await p.run()).code).toBe(0);
  expect(p.prompts('architect').at(-1)).toContain('1: [ ] new\n2: [x] one\n3: [ ] two, twice\n4: [x] three');
  expect(p.state().tasks).toEqual({ total: 4, done: 2 });
});

const DEFAULT = { checks: { default: ['test -f done.txt'] } };
const commandsOf = (p) => p.state().checks.map(({ command }) => command);

test.each([
  [[], ['test -f done.txt']],
  [['--final-check', 'true'], ['true']],
])('a brief from --goal and %j has the checks %j', async (flags, commands) => {
  const p = createPairing({ brief: null, config: DEFAULT });
  for (const _again of [1, 2]) expect((await p.run('--goal', 'Go', ...flags)).code).toBe(0);
  expect(commandsOf(p)).toEqual(commands);
  expect(p.read('brief.md')).toContain(`check: \`${commands[0]}\``);
  expect(p.prompts('architect')[0]).not.toContain('TASKS');
  expect(p.state().tasks).toBeNull();
  expect((await p.run('--final-check', 'false')).stderr).toContain('--final-check differs');
});

test('a written brief without a check follows checks.default, and says so', async () => {
  const p = createPairing({
    brief: brief('It is done.'),
    architect: ({ call, block, dispatch, complete }) => [block('ESCALATE: Go on?'), dispatch(), complete()][call - 1],
    config: { checks: { default: ['typo'] } },
  });
  const daemon = p.start();
  await p.reaches({ reason: 'escalated' });
  p.configure(DEFAULT);
  await p.loopd('answer', 'yes');
  const { code, output } = await daemon.done;
  expect([code, commandsOf(p), p.state().caveats], output).toEqual([0, ['test -f done.txt'], []]);
  expect(output).toContain('checks.default holds: `test -f done.txt`');
  expect(output).not.toContain('warning: the brief has no check');
  expect((await p.loopd('doctor')).stdout).toContain('1 check from checks.default');
  expect(p.read('brief.md')).not.toContain('check');
});

test('a new checks.default leaves a complete pairing as it was', async () => {
  const p = createPairing({ brief: brief('It is done.') });
  await p.run();
  p.configure({ checks: { default: ['false'] } });
  expect([(await p.run()).code, p.calls().length]).toEqual([0, 3]);
  expect(p.state().caveats.map(({ kind }) => kind)).toEqual(['no-check']);
});
