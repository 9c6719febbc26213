import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ASKS, createBacklog, ROLE } from '../support/backlog.ts';
import { brief, launch } from '../support/pairing.ts';
import { writeFiles } from '../support/scratch.ts';

test('add makes queued pairings under derived names, finds a repeat, and wakes nobody', async () => {
  const b = createBacklog();
  writeFiles(b.project, { 'plan.md': '# The Café’s menu\n\n- [x] soup\n- [ ] bread\n' });
  const goal = ['--goal', 'Parse the quoted fields of a CSV file, with escapes'];
  expect((await b.loopd('add', ...goal)).stdout).toMatch(
    /^Queued: parse-quoted-fields-of-csv-file\..*\n.*loopd run \.\n$/,
  );
  expect((await b.loopd('add', ...goal)).stdout).toMatch(/^Already in the queue: parse-quoted-fields-of-csv-file\./);
  await b.loopd('add', '--goal', `${goal[1]} and tabs`);
  await b.loopd('add', '--goal', '修复');
  await b.loopd('add', '--plan', 'plan.md', '--after', 'ticket');

  expect(Object.entries(await b.states())).toEqual(
    ['parse-quoted-fields-of-csv-file', 'parse-quoted-fields-of-csv-file-2', 'ticket', 'cafes-menu'].map((name) => [
      name,
      'queued',
    ]),
  );
  expect(await b.status('cafes-menu')).toMatchObject({
    status: 'queued',
    hold: null,
    tasks: { total: 2, done: 1 },
    as_ticket: { after: ['ticket'] },
  });
  expect((await b.loopd('status')).stdout).toMatch(
    /cafes-menu +queued .* a run, and ticket\n\nTO GO ON\n {2}loopd run \.\n$/,
  );
  expect((await b.loopd('report')).stdout).toContain('Queued: 4.');
  expect([b.turns(), b.git('branch', '--format=%(refname:short)'), b.git('status', '--porcelain')]).toEqual([
    [],
    'main',
    '?? plan.md',
  ]);
});

test('what cannot be queued is refused with its cause, and leaves nothing behind', async () => {
  const b = createBacklog();
  await b.add('a');
  await b.add('b', { after: ['a'] });
  await b.add('c', { after: ['b'] });
  const cases = [
    [['a', '--after', 'c'], 'a after c after b after a'],
    [['d', '--goal', 'x', '--after', 'd'], 'd after d'],
    [['d', '--goal', 'x', '--after', 'nope'], 'no such pairing. This project has: a, b, c.'],
    [['PROJ-123', '--goal', 'x'], '"proj-123"'],
    [['d'], '--goal'],
    [[], '--goal'],
    [['a', '--goal', 'Something else'], '--goal differs'],
    [['d', '--goal', 'x', '--executor', 'codex'], 'not on PATH'],
  ];
  for (const [args, message] of cases) {
    expect(await b.loopd('add', ...args), args.join(' ')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  }
  expect(readdirSync(join(b.project, '.loopd')).sort()).toEqual(['.gitignore', 'a', 'b', 'c']);
  expect((await b.status('a')).as_ticket.after).toEqual([]);

  const outside = await launch(['add', b.home, '--goal', 'x'], { env: b.env }).done;
  expect([outside.code, outside.stderr, existsSync(join(b.home, '.loopd'))]).toEqual([
    2,
    expect.stringContaining('git init'),
    false,
  ]);
});

test('an existing notebook is queued with its question still open; one that worked in place is refused', async () => {
  const b = createBacklog();
  writeFiles(b.project, { '.loopd/written/brief.md': brief('It is there. check: `test -f written.txt`') });
  b.script('asks', 'architect', ASKS);
  await b.loopd('start', 'asks', '--goal', 'Ask', '--worktree', '--no-wait');
  await b.loopd('start', 'inplace', '--goal', 'Work here', '--no-wait');

  expect((await b.loopd('add', 'inplace')).stderr).toContain('has worked in the project itself');
  expect((await b.loopd('add', 'x', '--goal', 'x', '--after', 'inplace')).stderr).toContain('no branch to start from');
  expect((await b.loopd('add', 'asks')).stdout).toContain('It waits for you first: Which colour?');
  await b.loopd('add', 'written');
  expect((await b.run()).code).toBe(3);
  expect([b.phases(), b.turns('asks').length]).toEqual([{ asks: 'needs-you', written: 'done' }, 1]);
});

test("the user's config lies under the project's, and the project is found from a subfolder or a worktree", async () => {
  const b = createBacklog({ files: { 'src/deep/x.txt': '' } });
  b.env.XDG_CONFIG_HOME = join(b.home, 'xdg');
  const own = {
    architect: ROLE,
    executor: ROLE,
    checks: { default: ['test -f mine.txt'] },
    limits: { dispatches: 7, misses: 2 },
  };
  writeFiles(b.home, { 'xdg/loopd/config.yaml': JSON.stringify(own) });
  writeFiles(b.project, { 'loopd.yaml': 'limits: {dispatches: 9}\n' });
  await b.loopd('add', 'mine', '--goal', 'Write mine');
  expect((await b.run()).code).toBe(0);
  expect(b.read('mine/turns/0001-architect-1/prompt.md')).toContain('9 of 9 dispatches');
  const { checks, worktree } = await b.status('mine');
  expect(checks).toEqual([{ command: 'test -f mine.txt', passed: true }]);

  b.git('worktree', 'add', '--detach', join(b.root, 'own-worktree'));
  for (const cwd of [join(b.project, 'src/deep'), join(worktree.workdir, 'src'), join(b.root, 'own-worktree/src')]) {
    for (const verb of ['status', 'report', 'doctor']) {
      expect((await launch([verb], { env: b.env, cwd }).done).stdout, `${verb} in ${cwd}`).toMatch(/\bmine\b/);
    }
  }
  expect((await launch(['status', '.'], { env: b.env, cwd: join(b.project, 'src') }).done).stdout).toContain(
    'No pairings',
  );

  writeFiles(b.home, { 'xdg/loopd/config.yaml': 'limits:\n  dispatchs: 3\n' });
  expect((await b.loopd('add', '--goal', 'x')).stderr).toMatch(/xdg\/loopd\/config\.yaml.*2.*dispatchs/s);
});

test("a hand-run notebook's own keys pass for no ticket and no tasks, and a ticket whose journal is lost is added anew", async () => {
  const b = createBacklog();
  const own = { ticket: 'PROJ-123', queue: 'nightly', tasks: ['one', 'two'] };
  writeFiles(b.project, {
    '.loopd/hand/brief.md': brief('It is there. check: `test -f hand.txt`'),
    '.loopd/hand/state.json': JSON.stringify({ status: 'stopped', ...own }),
  });
  await b.add('lost');
  rmSync(join(b.project, '.loopd/lost/journal.jsonl'));
  expect((await b.run()).stdout).toContain('Nothing is queued');
  expect((await b.loopd('status')).stdout).not.toContain('undefined');
  await b.loopd('add', 'hand');
  await b.loopd('add', 'lost');
  expect([(await b.run()).code, b.phases()]).toEqual([0, { hand: 'done', lost: 'done' }]);
  expect(await b.status('hand')).toMatchObject(own);
  expect(JSON.parse((await b.loopd('report', 'hand', '--json')).stdout).tasks).toBeNull();
  expect((await b.loopd('report', 'hand')).stdout).not.toContain('## Tasks');
});
