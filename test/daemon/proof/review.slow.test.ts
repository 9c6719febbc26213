import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { APP, startsOf, WEB } from '../../support/app.ts';
import { brief, createPairing, launch } from '../../support/pairing.ts';
import { runningUnder } from '../../support/processes.ts';
import { git, until, writeFiles } from '../../support/scratch.ts';

const accept = () => 'I tried it.\n\n```\nREVIEW: ACCEPT\n```';
const reject = () => 'I tried it.\n\n```\nREVIEW: REJECT\nFINDING 1: "" gives NaN; expected 0.\n```';
const heldThenAccept = async ({ hold }) => {
  await hold('review');
  return '```\nREVIEW: ACCEPT\n```';
};
const roles = (p) =>
  p
    .calls()
    .map(({ role }) => role[0])
    .join('');
const COUNTED = brief('check: `echo >>"$HOME/runs"; test -s done.txt`');
const runsOf = ({ home }) => execFileSync('cat', [join(home, 'runs')]).length;

describe.each([
  ['in the project', { git: true }, []],
  ['without git', { git: false }, []],
  ['in a worktree', { git: true }, ['--worktree']],
])('%s', (_, options, flags) => {
  test('the reviewer can run the tests and the app in a copy, and the work is as it was', async () => {
    const p = createPairing({
      ...options,
      files: { ...APP, '.gitignore': 'deps\n', 'test.sh': 'cat deps/lib done.txt' },
      config: { services: WEB },
      executor: ({ sh }) =>
        `${sh('mkdir deps; echo lib >deps/lib; echo done >done.txt; echo new >word.txt')}FILES: *.txt`,
      reviewer: ({ sh }) => {
        const saw = sh(
          'sh test.sh; node get.cjs "" /save; ls -A "$LOOPD_PROJECT"; rm done.txt; touch "$LOOPD_ARTIFACTS/a.png"',
        );
        return `${saw}\n\`\`\`\nREVIEW: ACCEPT\n\`\`\``;
      },
    });
    const { code, output } = await p.run(...flags);
    expect(code, output).toBe(0);
    const answer = p.read('turns/0004-reviewer-1/answer.md');
    expect(answer).toMatch(/^lib\ndone\nnew\n.*saved.txt/s);
    expect(answer).not.toContain('.loopd');
    const workdir = p.state().worktree?.workdir ?? p.project;
    expect(['done.txt', 'saved.txt'].map((name) => existsSync(join(workdir, name)))).toEqual([true, false]);
    expect(p.read('turns/0004-reviewer-1/artifacts/a.png')).toBe('');
    const [{ cwd }] = p.calls('reviewer');
    expect(startsOf(p).some((start) => start.cwd === cwd)).toBe(true);
    expect(existsSync(cwd)).toBe(false);
    expect(p.state().detail).toContain('the reviewer accepted it');
    expect(runningUnder(p.home)).toEqual([]);
  });

  test('findings go to the architect, and the mended work is reviewed again', async () => {
    const p = createPairing({
      ...options,
      architect: ({ call, dispatch, complete }) => (call % 2 ? dispatch() : complete()),
      reviewer: ({ call }) => `\`\`\`\nREVIEW: ${call === 1 ? 'REJECT\nFINDING 1: "" gives NaN' : 'ACCEPT'}\n\`\`\``,
    });
    expect((await p.run(...flags)).code).toBe(0);
    expect(roles(p)).toBe('aearaear');
    expect(p.prompts('architect')[2]).toContain('FINDING 1: "" gives NaN');
    expect(p.prompts('reviewer')[1]).toContain('FINDING 1: "" gives NaN');
    expect(p.state().review).toEqual({ number: 2, verdict: 'accepted', findings: [], current: true });
  });

  test.each([
    [false, 'aear'],
    [true, 'aearr'],
  ])('an edit before the approval (%s) is reviewed, also of a file that a check rewrites', async (edits, order) => {
    const p = createPairing({
      ...options,
      brief: brief('check: `echo $RANDOM >report.txt; sed -i "s/ *$//" done.txt`'),
      executor: ({ sh }) => `${sh('echo "done " >done.txt')}FILES: done.txt`,
      reviewer: accept,
      config: { approve: ['completion'] },
    });
    await p.run(...flags);
    if (edits) writeFiles(p.state().worktree?.workdir ?? p.project, { 'done.txt': 'other\n' });
    await p.loopd('approve');
    expect((await p.run()).code).toBe(0);
    expect(roles(p)).toBe(order);
  });

  test('an edit during the review is not complete on its word', async () => {
    const p = createPairing({ ...options, brief: COUNTED, reviewer: heldThenAccept });
    const run = p.run(...flags);
    await p.reached('review');
    writeFiles(p.state().worktree?.workdir ?? p.project, { 'done.txt': '' });
    p.release('review');
    expect((await run).code).toBe(3);
    expect(p.state()).toMatchObject({ reason: 'misses', outcome: null });
  });
});

test("it wakes with the brief, the user's notes and the whole change, and nothing of the pair's", async () => {
  const p = createPairing({
    git: true,
    brief: COUNTED,
    architect: ({ seq, dispatch, complete }) =>
      seq < 3 ? dispatch('PLAN-WORD', ...(seq > 1 ? ['RATIFY: RATIFIED-WORD'] : [])) : complete('NOTE: NOTE-WORD'),
    executor: ({ sh, seq }) =>
      `REPLY-WORD${sh(`echo work-${seq} | cat >file${seq}.txt; echo x >done.txt`)}\nFILES: *.txt`,
    reviewer: ({ sh }) => `${sh('git status --porcelain')}\n\`\`\`\nREVIEW: ACCEPT\n\`\`\``,
  });
  await p.loopd('say', 'keep it small');
  expect((await p.run()).code).toBe(0);
  const [prompt] = p.prompts('reviewer');
  for (const text of ['Do the work.', 'keep it small', '+work-1', '+work-2']) expect(prompt).toContain(text);
  expect(p.read('brief.md')).toContain('RATIFIED-WORD');
  expect(prompt).not.toMatch(/-WORD|Reasoning|after \d/);
  expect(prompt).not.toContain(p.dir);
  expect(p.read('turns/0006-reviewer-2/answer.md')).toContain('?? file1.txt');
  // Before any work, after each step and at the COMPLETE: an acceptance does not run them again.
  expect(runsOf(p)).toBe(4);
  expect(p.state().usage_by_agent).toContainEqual(expect.objectContaining({ role: 'reviewer', turns: 1 }));
});

test('with worktree.setup its copy is a clean one', async () => {
  const p = createPairing({
    git: true,
    files: { '.gitignore': 'stray\ninstalled\n' },
    config: { worktree: { setup: 'touch installed' } },
    executor: ({ sh }) => `${sh('touch stray done.txt')}FILES: done.txt`,
    reviewer: ({ sh }) => `${sh('ls')}\n\`\`\`\nREVIEW: ACCEPT\n\`\`\``,
  });
  expect((await p.run('--worktree')).code).toBe(0);
  expect(p.read('turns/0004-reviewer-1/answer.md')).toMatch(/^done.txt\ninstalled\n\n/);
});

test("a project in a repository's subfolder brings the packages above it, and no pipe stops the copy", async () => {
  const p = createPairing({
    folder: 'repo/app',
    files: {
      'a.txt': '',
      '../.gitignore': 'node_modules\n',
      '../shared.txt': 'shared\n',
      '../node_modules/lib': 'lib\n',
    },
    reviewer: ({ sh }) =>
      `${sh('cat ../shared.txt ../node_modules/lib done.txt; ls ..')}\n\`\`\`\nREVIEW: ACCEPT\n\`\`\``,
  });
  const top = join(p.root, 'repo');
  git(top, 'init');
  git(top, 'add', '.gitignore', 'shared.txt', 'app/a.txt');
  git(top, 'commit', '-m', 'start');
  writeFiles(top, { 'private.txt': '' });
  execFileSync('mkfifo', [join(p.project, 'pipe')]);
  expect((await p.run()).code).toBe(0);
  expect(p.read('turns/0004-reviewer-1/answer.md')).toMatch(/^shared\nlib\ndone\napp\nnode_modules\nshared.txt\n\n/);
});

test('links in the copy lead neither back into the project nor nowhere, and no file name costs the verdict', async () => {
  const p = createPairing({
    files: { 'data/db': 'rows\n', '../deps/lib': 'lib\n' },
    reviewer: ({ sh }) => {
      sh('touch "$LOOPD_ARTIFACTS/$(printf "caf\\351")" "$LOOPD_ARTIFACTS/z"');
      return `${sh('cat current/db near/db vendor/lib; touch round/made chain/made; rm current/db')}REVIEW: ACCEPT`;
    },
  });
  const data = join(p.project, 'data');
  const detours = { round: `../${basename(p.project)}/data`, chain: '../outer', '../outer': data };
  const links = { current: data, near: 'data', vendor: '../deps', ...detours };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(p.project, name));
  expect((await p.run()).code).toBe(0);
  expect(p.read('turns/0004-reviewer-1/answer.md')).toMatch(/^rows\nrows\nlib\n/);
  expect(p.read('turns/0004-reviewer-1/artifacts/z')).toBe('');
  expect(readdirSync(data)).toEqual(['db']);
});

test('a service that writes a file costs no second review', async () => {
  const p = createPairing({
    git: true,
    config: { services: { web: { run: 'while :; do echo >>web.log; sleep 0.01; done', ready: 'sleep 0.2' } } },
    reviewer: accept,
  });
  expect((await p.run()).code).toBe(0);
  expect(roles(p)).toBe('aear');
});

test('files that change under every review stop it, and are named', async () => {
  const p = createPairing({
    git: true,
    reviewer: ({ sh }) => `${sh('echo >>"$LOOPD_NOTEBOOK/../../busy.log"')}REVIEW: ACCEPT`,
  });
  expect((await p.run()).code).toBe(3);
  expect(roles(p)).toBe('aearrr');
  expect(p.state()).toMatchObject({
    reason: 'blocked',
    detail: expect.stringContaining('during the review: `busy.log`'),
  });
});

test('it is not woken while a check fails, nor for a complete pairing that is checked again', async () => {
  const failing = createPairing({ brief: brief('check: `false`'), reviewer: accept });
  await failing.run();
  expect(roles(failing)).toBe('aeaa');

  const p = createPairing({ git: true, reviewer: accept });
  await p.run();
  writeFiles(p.project, { 'later.txt': '' });
  expect((await p.run()).code).toBe(0);
  expect(roles(p)).toBe('aear');
  expect(p.state().detail).toContain('the reviewer accepted an earlier state');
});

test('a reviewer that comes after the completion says so, and a note gets its review', async () => {
  const p = createPairing({ git: true });
  await p.run();
  p.configure({ reviewer: p.roleConfig('reviewer', accept) });
  expect((await p.run()).output).toContain('it has had no review');
  await p.loopd('say', 'have it reviewed');
  expect((await p.run()).code).toBe(0);
  expect(roles(p)).toBe('aeaar');
});

describe('after limits.reviews rejections the user is asked', () => {
  const asked = async (config = {}) => {
    const p = createPairing({
      git: true,
      config,
      reviewer: reject,
      architect: ({ seq, dispatch, complete }) => (seq === 1 ? dispatch() : complete('NOTE: NaN is meant')),
    });
    expect((await p.run()).code).toBe(3);
    return p;
  };

  test('with the findings and the answer to them, and "accept" overrules', async () => {
    const p = await asked();
    expect(roles(p)).toBe('aeararar');
    expect(p.state().hold).toMatchObject({
      kind: 'question',
      text: expect.stringMatching(/3 times.*gives NaN.*NaN is meant/s),
    });
    expect((await p.run()).code).toBe(3);
    await p.loopd('answer', 'Accept');
    expect((await p.run()).code).toBe(0);
    expect(roles(p)).toBe('aeararar');
    expect(p.state().detail).toContain('the reviewer rejected it with 1 finding, which you overruled');
  });

  test('any other answer goes to the architect and the reviewer, who gets as many tries again', async () => {
    const p = await asked({ limits: { reviews: 2 } });
    await p.loopd('answer', 'accept NaN, but document it');
    expect((await p.run()).code).toBe(3);
    expect(roles(p)).toBe('aearararar');
    expect(p.prompts('architect')[3]).toContain('but document it');
    expect(p.prompts('reviewer')[2]).toContain('but document it');
  });

  test('a bare resume overrules nothing', async () => {
    const p = await asked({ limits: { reviews: 1 } });
    await p.loopd('resume');
    expect((await p.run()).code).toBe(3);
    expect(roles(p)).toBe('aearar');
  });

  test('"accept" overrules nothing after a rewind', async () => {
    const p = await asked({ limits: { reviews: 1 } });
    await p.loopd('rewind', '1');
    expect((await p.loopd('answer', 'accept')).stdout).not.toContain('overruled');
    expect(p.state().review.verdict).toBe('rejected');
  });

  test('"accept" does not cover an edit since', async () => {
    const p = await asked({ limits: { reviews: 1 } });
    writeFiles(p.project, { 'later.txt': '' });
    await p.loopd('answer', 'accept');
    expect((await p.run()).code).toBe(3);
    expect(roles(p)).toBe('aearr');
  });
});

test('an answer without a verdict is asked for again, and never completes', async () => {
  const p = createPairing({ reviewer: () => 'Looks fine to me.', config: { limits: { misses: 2 } } });
  expect((await p.run()).code).toBe(3);
  expect(p.prompts('reviewer')[1]).toMatch(/it has no verdict.*Looks fine to me/s);
  expect(p.state()).toMatchObject({
    reason: 'misses',
    reviewing: true,
    detail: expect.stringContaining('the reviewer gave'),
  });
  await p.loopd('resume');
  expect((await p.run('--reviewer', 'none')).code).toBe(0);
  expect(p.state().review).toBe(null);
});

test('a review that a crash cut is done again, without the architect, in a fresh copy', async () => {
  const p = createPairing({
    git: true,
    reviewer: async ({ hold, sh, call }) => {
      sh('mkdir litter');
      if (call === 1) await hold('review');
      return '```\nREVIEW: ACCEPT\n```';
    },
  });
  const daemon = p.start();
  await p.reached('review');
  daemon.child.kill('SIGKILL');
  await daemon.done;
  expect((await p.run()).code).toBe(0);
  expect(roles(p)).toBe('aearr');
  expect(readdirSync(join(p.home, '.local/state/loopd/copies'))).toEqual([]);
});

test.each([
  ['a note', (p) => p.loopd('say', 'one more thing'), 'aeara'],
  ['an edit of the brief', (p) => p.write('brief.md', `${p.read('brief.md')}- One more thing.\n`), 'aearar'],
  ['an edit that passes the checks', (p) => writeFiles(p.project, { 'more.txt': '' }), 'aearr'],
])('%s during the review is heard before it completes', async (_, act, order) => {
  const p = createPairing({ git: true, reviewer: heldThenAccept });
  const run = p.run();
  await p.reached('review');
  await act(p);
  p.release('review');
  expect((await run).code).toBe(0);
  expect(roles(p)).toBe(order);
});

test('an urgent note ends the review, and the architect is not blamed for it', async () => {
  const p = createPairing({ git: true, reviewer: heldThenAccept });
  const run = p.run();
  await p.reached('review');
  await p.loopd('say', '--now', 'wait');
  await until(() => p.calls('architect').length === 3);
  p.release('review');
  expect((await run).code).toBe(0);
  expect(p.prompts('architect')[2]).not.toContain('did not count');
  expect(roles(p)).toBe('aearar');
});

test('it counts towards the limits, and an approval comes after it and costs no second one', async () => {
  const p = createPairing({ git: true, reviewer: accept, config: { limits: { turns: 3 } } });
  await p.run();
  expect([p.state().reason, roles(p)]).toEqual(['limit', 'aea']);
  p.configure({ approve: ['completion'] });
  await p.loopd('resume');
  await p.run();
  expect(p.state().hold).toMatchObject({
    kind: 'completion',
    text: expect.stringContaining('the reviewer accepted it'),
  });
  await p.loopd('approve');
  expect((await p.run()).code).toBe(0);
  expect(roles(p)).toBe('aear');
});

test('a fallback reviews when the first agent is out of quota', async () => {
  const p = createPairing({ agent: 'claude' });
  const first = p.roleConfig('first', () => ({ limitedUntil: Date.now() + 3_600_000 }));
  p.configure({ reviewer: { ...first, fallback: [p.roleConfig('second', accept)] } });
  const { code, output } = await p.run();
  expect(code, output).toBe(0);
  expect(p.calls('reviewer').map(({ by }) => by)).toEqual(['first', 'second']);
});

test('--reviewer is remembered, and one that cannot run is refused before any work', async () => {
  const p = createPairing({ config: { approve: ['dispatch'] } });
  const refused = await p.run('--reviewer', 'codex');
  expect([refused.code, refused.stderr]).toEqual([
    2,
    expect.stringContaining("The reviewer's agent, codex, is not on PATH"),
  ]);
  const { command } = p.roleConfig('reviewer', accept);
  writeFiles(p.home, { 'bin/codex': `#!/bin/sh\nexec ${command.join(' ')} "$@"\n` });
  execFileSync('chmod', ['+x', join(p.home, 'bin/codex')]);
  const { output } = await p.run('--reviewer', 'codex');
  expect(output).toMatch(/reviewer +codex: /);
  await launch(['approve', p.project, 'p'], { env: p.env }).done;
  expect((await p.run()).code).toBe(0);
  expect(roles(p)).toBe('aear');
});
