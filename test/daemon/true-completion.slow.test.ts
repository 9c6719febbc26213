import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { brief, launch } from '../support/pairing.ts';
import { runningUnder } from '../support/processes.ts';
import { commitAll } from '../support/repository.ts';
import { git as gitIn, writeFiles } from '../support/scratch.ts';
import { crash, shellPairing } from '../support/shell-pairing.ts';

const HOLD = 'echo $$ >"$HOME/reached-check"; until [ -e "$HOME/released-check" ]; do sleep 0.02; done';

describe('a project that is renamed in mid-run', () => {
  const inTurn = { script: 'hold check', brief: brief('Done. check: `test ! -e broken`') };
  const inCheck = { brief: brief(`Done. final-check: \`[ ! -e done.txt ] || { ${HOLD}; }\``) };

  test.each([
    ["during the executor's turn", inTurn, false],
    ['during the last check', inCheck, false],
    ['and replaced by another folder', inTurn, true],
  ])('%s stops the daemon, and goes on from its new place', async (_, options, replaced) => {
    const notify = ['sh', '-c', 'cat >>"$HOME/notices"'];
    const p = shellPairing({ ...options, git: true, config: { notify } });
    const daemon = p.start();
    await p.reached('check');
    const moved = join(p.root, 'renamed');
    renameSync(p.project, moved);
    if (replaced) mkdirSync(p.project);
    p.release('check');
    const { code, stderr } = await daemon.done;
    expect([code, stderr]).toEqual([1, expect.stringContaining(`was moved to ${moved}`)]);
    expect(existsSync(p.project) && readdirSync(p.project)).toEqual(replaced && []);
    expect([runningUnder(p.home), JSON.parse(p.inHome('notices')).event]).toEqual([[], 'failed']);

    expect((await launch(['start', moved, 'p', '--no-wait'], { env: p.env }).done).code).toBe(0);
    expect(existsSync(join(moved, 'done.txt'))).toBe(true);
    mkdirSync(p.project, { recursive: true });
    expect((await p.loopd('status')).stderr).toContain('There is no pairing');
  });
});

test("after a crash, another folder in the project's place does not inherit the pairing", async () => {
  const p = shellPairing({ script: 'hold turn' });
  const daemon = p.start();
  await p.reached('turn');
  await crash(daemon);
  renameSync(p.project, join(p.root, 'renamed'));
  mkdirSync(p.project);
  writeFiles(p.project, { 'loopd.yaml': readFileSync(join(p.root, 'renamed/.loopd/p/config.yaml')) });
  p.release('turn');
  expect([(await p.run()).code, p.state().status, p.state().seq_to_executor]).toEqual([3, 'awaiting_brief', 0]);
});

test('a start after completion checks again when checks.env has changed', async () => {
  const p = shellPairing({ brief: brief('Done. check: `test -f done.txt && test -z "$BREAK"`') });
  await p.run();
  p.configure({ checks: { env: { BREAK: 'yes' } } });
  expect((await p.run()).code).toBe(3);
});

test('and when the project is a subfolder, since its checks may read files beside it', async () => {
  const p = shellPairing({ folder: 'top/app', brief: brief('Done. check: `test ! -e ../broken`') });
  gitIn(join(p.root, 'top'), 'init');
  expect((await p.run()).code).toBe(0);
  writeFiles(p.root, { 'top/broken': '' });
  expect((await p.run()).code).toBe(3);
});

describe.each([
  ['with git', true],
  ['without git', false],
])('a start after completion, %s,', (_, git) => {
  test('says that the tree has changed, checks it again, and wakes nobody', async () => {
    const p = shellPairing({ git, files: { 'src/kept': '' } });
    await p.run();
    const [log, { usage }] = [p.log(), p.state()];
    expect([(await p.run()).code, p.log()]).toEqual([0, log]);

    rmSync(join(p.project, 'src/kept'));
    expect((await p.run()).stdout).toMatch(/has changed since it was complete: `src.*all checks pass/s);
    rmSync(join(p.project, 'done.txt'));
    if (git) commitAll(p.project);
    const { code, stdout } = await p.loopd('start');
    expect([code, stdout.includes('all checks pass'), p.state().reason]).toEqual([3, false, 'changed']);
    expect((await p.loopd('doctor')).stdout).toContain('has changed since it was complete');

    await p.loopd('stop');
    expect((await p.run()).code).toBe(3);
    writeFiles(p.project, { 'done.txt': '' });
    expect([(await p.run()).code, p.state().usage.turns]).toEqual([0, usage.turns]);
  });
});

test('a file that the user saves during the last check is checked too', async () => {
  const check = `test ! -e broken && { [ ! -e done.txt ] || { ${HOLD}; }; }`;
  const p = shellPairing({
    git: true,
    brief: brief(`Done. final-check: \`${check}\``),
    config: { limits: { misses: 1 } },
  });
  const daemon = p.start('--no-wait');
  await p.reached('check');
  writeFiles(p.project, { broken: '' });
  p.release('check');
  expect([(await daemon.done).code, p.state().reason]).toEqual([3, 'misses']);
});

test('and so is one that they saved during the check before as well', async () => {
  const saves = 'case $(cat "$HOME/runs" | wc -l) in 2) echo 1 >app;; 3) echo broken >app;; esac';
  const check = `echo >>"$HOME/runs"; test "$(cat app)" != broken && ${saves}`;
  const options = { git: true, files: { app: '' }, config: { limits: { misses: 1 } } };
  const p = shellPairing({ ...options, brief: brief(`Done. check: \`${check}\``) });
  expect([(await p.run()).code, p.state().reason]).toEqual([3, 'misses']);
});

test('files that change at every run of the checks block completion, with their names', async () => {
  const check = 'n=$(ls | wc -l); echo >"file.x$n"';
  const p = shellPairing({ git: true, brief: brief(`Done. final-check: \`${check}\``) });
  const { code, stdout } = await p.run();
  expect([code, stdout]).toEqual([3, expect.stringMatching(/blocked - .*files keep changing.*`file\.x\d`/)]);
});

test.each([
  ['a later step', 2],
  ['the same step', 1],
])(
  "a file that the user saves during a check is not hidden when %s edits it; a check's own output is",
  async (_, seq) => {
    const check = `echo COVERAGE $$ >coverage.txt; [ ! -e done.txt ] || { ${HOLD}; }`;
    const p = shellPairing({
      git: true,
      steps: 2,
      files: { 'notes.md': 'first\n' },
      brief: brief(`Done. check: \`${check}\``),
      script: `echo COVERAGE $$ >coverage.txt; [ $LOOPD_SEQ != ${seq} ] || echo "the executor's line" >>notes.md`,
    });
    const daemon = p.start();
    await p.reached('check');
    writeFiles(p.project, { 'notes.md': 'saved by the user\n' });
    p.release('check');
    expect((await daemon.done).code).toBe(0);
    const evidence = p.read(`turns/step-${seq}/evidence.md`);
    expect(evidence).toContain("+the executor's line");
    expect(evidence).not.toContain('+COVERAGE');
    if (seq === 2) expect(evidence).toMatch(/Changed but not claimed.*`notes\.md`/);
  },
);
