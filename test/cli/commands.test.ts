import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { brief, createPairing, launch } from '../support/pairing.ts';
import { cleanEnv, scratch, writeFiles } from '../support/scratch.ts';

function snapshot(root) {
  const entries = readdirSync(root, { recursive: true }).filter((path) => !path.startsWith('home/bin'));
  return entries
    .sort()
    .map((path) => [path, statSync(join(root, path)).isFile() && readFileSync(join(root, path), 'utf8')]);
}

const EXTERNAL = 'architect: {agent: external}\nexecutor: {agent: external}\n';

test.each([
  ['a bad name', ['start', '.', '../My Task'], {}, /cannot name a pairing.*"my-task"/],
  ['a missing project', ['init', 'nowhere', 'p'], {}, /"nowhere" does not exist/],
  ['a pairing in place of the project', ['status', 'p'], { '.loopd/p/brief.md': '' }, /project first: \. p$/m],
  [
    'an unknown pairing',
    ['say', '.', 'q', 'hi'],
    { '.loopd/p/brief.md': '' },
    /no pairing .* has: p\. .*loopd init \. q/,
  ],
  ['no CLI', ['start', '.', 'p', '--goal', 'x'], {}, /none of claude, codex.*npm install -g/],
  [
    'a missing CLI',
    ['start', '.', 'p', '--architect', 'external', '--executor', 'codex'],
    {},
    /npm install -g @openai\/codex/,
  ],
  [
    'a bad config',
    ['start', '.', 'p'],
    { 'loopd.yaml': '\nschedule: {window: "22-23"}' },
    /loopd.yaml, line 2: schedule.window/,
  ],
  [
    'a huge config',
    ['start', '.', 'p'],
    { 'loopd.yaml': '#'.repeat(70_000) },
    /loopd.yaml is 69 KiB, over its limit of 64/,
  ],
  ['a bad time', ['start', '.', 'p', '--until', 'dawn'], { 'loopd.yaml': EXTERNAL }, /--until "dawn" is not a time/],
  [
    'another goal',
    ['start', '.', 'p', '--goal', 'x'],
    { '.loopd/p/brief.md': brief('y') },
    /--goal differs .*brief.md/,
  ],
  ['a check alone', ['start', '.', 'p', '--check', 'true'], {}, /--check needs --goal/],
  [
    'a huge brief',
    ['start', '.', 'p'],
    { 'loopd.yaml': EXTERNAL, '.loopd/p/brief.md': 'x'.repeat(600_000) },
    /limit of 512 KiB/,
  ],
  [
    'a newer notebook',
    ['start', '.', 'p'],
    { 'loopd.yaml': EXTERNAL, '.loopd/p/state.json': '{"format":9}' },
    /Upgrade loopd/,
  ],
  ['--worktree without git', ['start', '.', 'p', '--worktree'], { 'loopd.yaml': EXTERNAL }, /--worktree needs git/],
])('%s is refused in one line, and nothing is written', async (_, args, files, message) => {
  const root = scratch();
  const [cwd, env] = [join(root, 'project'), cleanEnv(join(root, 'home'))];
  writeFiles(cwd, { 'README.md': '', ...files });
  const before = snapshot(root);
  const { code, output } = await launch(args, { env, cwd }).done;
  expect([code, output]).toEqual([2, expect.stringMatching(message)]);
  expect(output).toMatch(/^loopd: .*\n$/);
  expect(snapshot(root)).toEqual(before);
});

test('init creates a paused notebook and never overwrites', async () => {
  const p = createPairing({ brief: null });
  const config = p.read('config.yaml');
  expect((await p.loopd('init')).code).toBe(0);
  expect([p.read('control.txt'), p.read('../.gitignore'), p.read('config.yaml')]).toEqual(['PAUSE\n', '*\n', config]);
  expect(p.state()).toMatchObject({
    format: 1,
    status: 'awaiting_brief',
    turn: 'architect',
    last_seq_processed_from_executor: -1,
  });
  p.write('brief.md', 'mine');
  rmSync(join(p.dir, 'config.yaml'));
  await p.loopd('init');
  expect([p.read('brief.md'), p.read('config.yaml')]).toEqual(['mine', expect.stringContaining('# limits:')]);
});

test('draft writes a brief from the notes, asks again for an unusable one, and starts nothing', async () => {
  const p = createPairing({
    brief: null,
    architect: ({ call }) =>
      call === 1
        ? 'Sure!'
        : 'Here:\n```markdown\n## Goal\nParse quotes.\n## Success criteria\n- check: `true`\n```\nEnjoy.',
  });
  const run = launch(['draft', p.project, 'p', '-'], { env: p.env });
  run.child.stdin.end('quotes break the import');
  expect((await run.done).code).toBe(0);
  expect(p.read('brief.md')).toBe('## Goal\nParse quotes.\n## Success criteria\n- check: `true`\n');
  expect(p.prompts()[1]).toMatch(/quotes break the import[\s\S]*no "Goal" section/);
  expect([p.state().status, p.read('control.txt')]).toEqual(['awaiting_brief', 'PAUSE\n']);
  expect(await p.loopd('draft')).toMatchObject({ code: 2, stderr: expect.stringMatching(/already has your text/) });
});

test('draft shows what the architect said beside the brief, and keeps it out of the brief', async () => {
  const p = createPairing({
    brief: null,
    architect: () =>
      '## What I found\nOne test fails today.\n````markdown\n## Goal\nG\n## Success criteria\n- A. no-new-failures:\n```sh\nmake\n```\n' +
      '### Open questions\n- Tabs too? Default: no.\n````\nFirst run:\n```\nnpm ci\n```',
  });
  const { code, stdout } = await p.loopd('draft');
  expect(code).toBe(0);
  expect(stdout).toMatch(/the architect said:.*One test fails today.*npm ci.*Answer its open questions/s);
  expect(p.read('brief.md')).toMatch(/^## Goal\n.*make\n```\n.*Default: no.\n$/s);
  expect(p.prompts()[0]).toMatch(/forbid:.*final-check:.*no-new-failures:.*hidden-check:/s);
});

test('skills install writes the operator and both roles, and keeps one that the user edited', async () => {
  const home = scratch();
  const install = (...flags) => launch(['skills', 'install', ...flags], { env: cleanEnv(home) }).done;
  const skill = (folder, role) => readFileSync(join(home, folder, `skills/loopd-${role}/SKILL.md`), 'utf8');
  expect((await install()).code).toBe(0);
  expect(skill('.claude', 'architect')).toMatch(/^---\nname: loopd-architect\n[\s\S]*`to-executor.md`[\s\S]*Cat B/);
  expect(skill('.agents', 'executor')).toMatch(/prompt-executor.md[\s\S]*FILES:/);
  expect(skill('.agents', 'operator')).toMatch(/^---\nname: loopd-operator\n[\s\S]*--detach/);
  writeFiles(home, { '.claude/skills/loopd-architect/SKILL.md': 'mine' });
  expect([(await install()).code, skill('.claude', 'architect')]).toEqual([2, 'mine']);
});

test('the demo catches a false claim with the real check, then completes', async () => {
  const home = scratch();
  const { code, stdout } = await launch(['demo'], { env: cleanEnv(home, { TMPDIR: home }) }).done;
  expect([code, readdirSync(home)]).toEqual([0, ['bin']]);
  expect(stdout).toMatch(
    /scripted[\s\S]*All tests pass[\s\S]*check FAILS[\s\S]*evidence: [\s\S]*rejected[\s\S]*demo: complete[\s\S]*real agents/,
  );
});
