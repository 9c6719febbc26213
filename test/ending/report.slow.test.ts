import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { finished, noise } from '../support/ending.ts';
import { brief, createPairing, launch } from '../support/pairing.ts';
import { snapshot } from '../support/repository.ts';
import { git, until, writeFiles } from '../support/scratch.ts';
import { worktreePairing } from '../support/worktree.ts';

const reportOf = async (p) => JSON.parse((await p.loopd('report', '--json')).stdout);

test('caveats come first, and every front end counts them', async () => {
  const p = createPairing({
    git: true,
    files: { 'a.test.js': "test('adds', () => {});\n", '.gitignore': 'local.json\n' },
    brief: brief('It runs. check: `test ! -e "$HOME/flake" || { rm "$HOME/flake"; false; }`', 'It reads well.'),
    config: { assume_after: '1ms', notify: ['sh', '-c', 'cat >>"$HOME/notices"'] },
    architect: ({ call, block, dispatch, complete }) =>
      [
        block('ESCALATE: Tabs?', 'RECOMMEND: Spaces.'),
        dispatch(),
        dispatch('more', 'ACK on prior phase: qualified.', 'OPEN Q1: untested on Windows', 'RATIFY: keep the flag'),
        `Ask @someone: it fixes #12.\n${complete('MET 2: I read it', 'NOTE: <b>Back up</b> first.', '', 'Warning: it is slow.')}`,
      ][call - 1],
    executor: ({ seq, fs }) => {
      if (seq === 2) return 'Nothing.';
      fs.writeFileSync('a.test.js', "test.skip('adds', () => {});\n");
      fs.writeFileSync('local.json', '{}');
      fs.writeFileSync(`${process.env.HOME}/flake`, '');
      return 'FILES: a.test.js, local.json';
    },
  });
  const { code, stdout } = await p.start('--worktree').done;
  const report = await reportOf(p);
  expect([code, report.caveats.map(({ kind }) => kind)]).toEqual([
    0,
    ['weakened', 'flaky', 'qualification', 'assumed', 'not-on-branch'],
  ]);
  expect(report.decisions.map(({ by }) => by)).toEqual(['assumed', 'architect, step 1']);
  expect(report.criteria.map(({ checks, grounds }) => [checks[0]?.passed, grounds])).toEqual([
    [true, null],
    [undefined, 'I read it'],
  ]);

  const text = (await p.loopd('report')).stdout;
  expect(p.read('report.md')).toBe(text);
  expect(text.match(/^## .*/gm)).toEqual(
    [
      'Caveats',
      'Goal',
      'Success criteria',
      "The architect's notes",
      'Files changed',
      'Decisions',
      'Time and spend',
    ].map((title) => `## ${title}`),
  );
  for (const part of ['\\<b>Back up\\</b> first.', '`@someone`', '`#12`', '`a.test.js`: +1 −1'])
    expect(text).toContain(part);
  expect(text).not.toContain(p.root);
  expect(report.last_word).toBe(
    'Ask @someone: it fixes #12.\nReasoning 3.\n\nWarning: it is slow.\n\nOutlook: after 3.',
  );

  const everywhere = await Promise.all(
    ['status', 'report', 'doctor'].map((verb) => launch([verb, p.project], { env: p.env }).done),
  );
  const notice = JSON.parse(readFileSync(join(p.home, 'notices'), 'utf8').trim().split('\n').at(-1));
  const shown = [
    stdout,
    text,
    p.log(),
    p.state().detail,
    notice.message,
    (await p.loopd('status')).stdout,
    ...everywhere.map((run) => run.stdout),
  ];
  expect(shown.filter((each) => !each.includes('complete with 5 caveats'))).toEqual([]);
  expect(notice.caveats).toEqual(report.caveats);
});

test('a test that was weakened and restored is no caveat, and having no check is one', async () => {
  const files = { 'a.test.js': "test('adds', () => {});\n" };
  const p = await finished({ files, steps: ['rm a.test.js', 'git checkout main -- a.test.js'] });
  expect(await p.report()).toMatchObject({ outcome: 'complete', caveats: [] });
  const unchecked = await finished({ brief: brief('It is good.') });
  expect(await unchecked.report()).toMatchObject({
    outcome: 'complete with 1 caveat',
    caveats: [{ kind: 'no-check' }],
  });
});

test('report.md is there in a pause and after a STOP, and the page of all puts what needs the user first', async () => {
  const p = await finished({ config: {} });
  const architect = p.roleConfig('asker', ({ seq, block, dispatch }) =>
    seq === 1 ? dispatch() : block('ESCALATE: Which one?'),
  );
  writeFiles(p.project, {
    '.loopd/z/config.yaml': JSON.stringify({ ...p.roles, architect }),
    '.loopd/broken/journal.jsonl': 'x\ny\n',
  });
  const daemon = launch(['start', p.project, 'z', '--worktree', '--goal', 'Ask', '--check', 'true'], { env: p.env });
  await until(() => /# z: paused[\s\S]*Which one\?[\s\S]*step1.txt/.test(p.inProject('.loopd/z/report.md')));
  const page = (await p.cli('report')).stdout;
  expect(page.match(/^##.*/gm)).toEqual([
    '## Needs you',
    '### broken: unreadable',
    '### z: paused (escalated)',
    '## Ready to land',
    '### p: complete',
  ]);
  expect(page).toMatch(/Next: `loopd answer \. z[\s\S]*Next: `loopd land \. p`/);
  await p.cli('stop', '.', 'z');
  await daemon.done;
  expect(p.inProject('.loopd/z/report.md')).toMatch(/^# z: stopped\n\n\*\*The work is not complete/);
});

test('a failing final check stays in the count, with the output that refused COMPLETE', async () => {
  const p = createPairing({
    git: true,
    brief: brief('check: `true`', 'check: `test -f done.txt`', 'final-check: `echo the end is $((6 * 7)); false`'),
    architect: ({ call, dispatch, complete, block }) =>
      [dispatch(), complete(), dispatch(), block('ESCALATE: Now?')][call - 1],
  });
  await p.run();
  expect((await launch(['status', p.project], { env: p.env }).done).stdout).toContain(' 2/3 ');
  for (const verb of ['status', 'report'])
    expect((await p.loopd(verb)).stdout).toMatch(/COMPLETE was refused[\s\S]*the end is 42/);
  await p.loopd('rewind', '1', '--yes');
  expect(await p.status()).toMatchObject({ checks: [], refused: null });
});

test("a worktree's diff applies to its base, binary files and modes too, also while it is unfinished", async () => {
  const step = `${noise('image.bin', 2)}; mv shared.txt 'ä b.txt'; printf 'no end' >run.sh; ln -s run.sh link; git add run.sh; /bin/chmod +x run.sh`;
  const p = worktreePairing({ steps: [step, ':'], config: { limits: { dispatches: 1 } } });
  expect((await p.run()).code).toBe(3);
  writeFiles(p.workdir(), { 'uncommitted.txt': 'x\n' });
  execFileSync('git', ['apply'], { cwd: p.project, env: p.env, input: (await p.loopd('diff')).stdout });
  expect(snapshot(p.project)).toEqual(snapshot(p.workdir()));
});

test("in the user's own tree the diff leaves out their work, from before, from a pause and from after", async () => {
  const lines = (first, middle, last) => `${first}\n2\n3\n4\n5\n${middle}\n7\n8\n9\n10\n${last}\n`;
  const p = worktreePairing({
    files: { 'shared.txt': lines(1, 6, 11), 'clean.txt': 'a\n' },
    steps: ["sed -i 's/^6$/six/' shared.txt; echo b >>clean.txt", ':'],
    config: { limits: { dispatches: 1 } },
  });
  writeFiles(p.project, { 'shared.txt': lines('earlier', 6, 11), 'draft.txt': 'mine\n' });
  expect((await p.loopd('start', '--no-wait')).code).toBe(3);
  writeFiles(p.project, { 'shared.txt': lines('earlier', 'six', 'in the pause'), 'pause.txt': 'mine\n' });
  p.configure({});
  p.write('control.txt', 'RUN\n');
  expect((await p.loopd('start', '--no-wait')).code).toBe(0);
  writeFiles(p.project, { 'after.txt': 'mine\n' });

  const { stdout, stderr } = await p.loopd('diff');
  expect(stdout.match(/^[+-](?![+-]).*/gm)).toEqual(['+b', '-6', '+six', '+1', '+2']);
  expect(stderr).toMatch(/uncommitted work in these files too.*: `shared.txt`\.\n$/);
  writeFileSync(join(p.home, 'patch'), stdout);
  git(p.project, 'apply', '--reverse', join(p.home, 'patch'));
  expect(readFileSync(join(p.project, 'shared.txt'), 'utf8')).toBe(lines('earlier', 6, 'in the pause'));
});

test('what the user does after completion is a caveat, in the report and in the status alike', async () => {
  const p = await finished({ files: { 'a.test.js': "test('adds', () => {});\n" } });
  const kinds = async () =>
    [(await p.report()).caveats, (await p.status()).caveats].map((all) => all.map(({ kind }) => kind));
  p.write('brief.md', p.read('brief.md'));
  expect(await kinds()).toEqual([[], []]);
  p.write('brief.md', `${p.read('brief.md')}- And more. check: \`false\`\n`);
  expect(await kinds()).toEqual([['unread'], ['unread']]);
  expect((await p.cli('report')).stdout).toMatch(/## Needs you[\s\S]*your edit of the brief/);
  p.sh(p.workdir(), 'git rm -q a.test.js; git commit -qm mine');
  expect(await kinds()).toEqual([
    ['unread', 'moved', 'weakened'],
    ['unread', 'moved'],
  ]);
});

test('a late answer that replaces an assumption does not make the report look cleaner', async () => {
  const p = createPairing({
    brief: brief('check: `true`'),
    config: { assume_after: '1ms' },
    architect: ({ call, block, complete }) =>
      call === 1 ? block('ESCALATE: Tabs?', 'RECOMMEND: See https://example.invalid/1.') : complete(),
  });
  await p.start().done;
  expect(p.read('report.md')).toContain('assumed: See `https://example.invalid/1`.');
  await p.loopd('answer', 'Tabs.');
  expect(p.read('report.md')).toMatch(/complete with 1 caveat[\s\S]*does not follow that yet/);
});

test("the diff of the user's own tree has line ends as git stores them", async () => {
  const files = { '.gitattributes': '* text=auto\n', 'dos.txt': 'a\r\nb\r\n' };
  const p = await finished({ flags: [], files, steps: ['sed -i s/b/c/ dos.txt'] });
  execFileSync('git', ['apply', '--cached'], { cwd: p.project, env: p.env, input: (await p.loopd('diff')).stdout });
  expect(p.git('show', ':dos.txt')).toBe('a\nc');
});
