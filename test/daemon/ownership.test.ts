import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { brief, launch } from '../support/pairing.ts';
import { childrenOf, isRunning, runningUnder } from '../support/processes.ts';
import { until, writeFiles } from '../support/scratch.ts';
import { crash, shellPairing } from '../support/shell-pairing.ts';

const LEAVES_CHILDREN = `if [ ! -e "$HOME/released-turn" ]; then
  setsid sleep 600 & nohup sleep 600 >/dev/null 2>&1 & (setsid sleep 600 &)
  hold turn
fi`;

test('a second daemon and a second pairing are refused, even by a suspended daemon; SIGKILL ends the rest', async () => {
  const p = shellPairing({ script: LEAVES_CHILDREN });
  const bystander = spawn('sleep', ['600'], { cwd: p.project });
  onTestFinished(() => void bystander.kill());
  const daemon = p.start();
  const agent = await p.reached('turn');
  daemon.child.kill('SIGSTOP');
  writeFiles(p.project, { '.loopd/q/brief.md': brief('Other.'), '.loopd/q/config.yaml': p.read('config.yaml') });
  const [again, other] = await Promise.all([p.run(), launch(['start', p.project, 'q'], { env: p.env }).done]);
  expect([again.code, again.stderr]).toEqual([2, expect.stringContaining(`pid ${daemon.child.pid}`)]);
  expect([other.code, other.stderr]).toEqual([2, expect.stringMatching(/is in use.*--worktree/)]);
  expect(isRunning(agent)).toBe(true);

  await crash(daemon);
  await until(() => runningUnder(p.home).length === 0, 'every process of the pairing to end');
  expect(isRunning(bystander.pid)).toBe(true);
  await p.loopd('stop');
  await p.run();
  expect(p.log()).toMatch(/ended what a dead loopd left running: .*sleep \(\d processes\)/);
});

test('when the reaper is killed too, the next start ends the survivors before it wakes anyone', async () => {
  const list = 'for pid in $(cat "$HOME/before"); do grep -v ") Z " /proc/$pid/stat || :; done >"$HOME/seen"';
  const p = shellPairing({ script: `${LEAVES_CHILDREN}\n${list}; echo looked >>"$HOME/seen"` });
  const daemon = p.start();
  const agent = await p.reached('turn');
  daemon.child.kill('SIGSTOP');
  const [reaper] = childrenOf(daemon.child.pid).filter((pid) => pid !== agent);
  process.kill(reaper, 'SIGKILL');
  await crash(daemon);
  process.kill(agent, 'SIGSTOP');
  const survivors = runningUnder(p.home);
  expect(survivors.length).toBeGreaterThanOrEqual(4);
  writeFiles(p.home, { before: survivors.join(' ') });
  p.release('turn');
  expect((await p.run()).code).toBe(0);
  expect(p.inHome('seen')).toBe('looked\n');
  expect(p.log()).not.toContain('[miss]');
  expect(p.log()).toMatch(/ended what a dead loopd left running: .*sleep/);
});

test('the log names what a turn or a check left running, without its arguments', async () => {
  const leave = `"$HOME/a-server-with-a-long-name" secret & until [ -e "$HOME/up" ]; do :; done; rm "$HOME/up"`;
  const p = shellPairing({ script: leave, brief: brief(`Done. final-check: \`${leave}\``) });
  writeFileSync(join(p.home, 'a-server-with-a-long-name'), '#!/bin/sh\n: >"$HOME/up"; sleep 600', { mode: 0o755 });
  expect((await p.run()).code).toBe(0);
  const ended = [...p.log().matchAll(/\[cleanup\] - ended what the (check|executor's turn).* left running: (.*)/g)];
  expect(ended.map(([, run]) => run)).toEqual(['check', "executor's turn", 'check']);
  for (const [, , names] of ended) {
    expect(names).toMatch(/^a-server-with-a-long-name \(/);
    expect(names).not.toContain('secret');
  }
});
