import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { brief } from '../support/pairing.ts';
import { git, until, writeFiles } from '../support/scratch.ts';
import { crash, shellPairing } from '../support/shell-pairing.ts';

const MESSAGES = ['to-executor.md', 'to-architect.md', 'to-executor-1.md', 'to-architect-1.md', 'to-executor-2.md'];
const OWNED = [...MESSAGES, 'state.json', 'log.md', 'journal.jsonl'];
const HARMS = {
  deleted: (path) => fs.rmSync(path),
  emptied: (path) => fs.writeFileSync(path, ''),
  edited: (path) => fs.writeFileSync(path, fs.readFileSync(path, 'utf8').replace(/(?<!"format": ?)[12]/g, '7')),
  'filled with rubbish': (path) => fs.writeFileSync(path, Buffer.from([0, 255, 10, 254, 0, 10, 123])),
  'replaced by a folder': (path) => {
    fs.rmSync(path);
    fs.mkdirSync(path);
  },
};
const contents = (p) => MESSAGES.map((name) => p.read(name));
const repairs = (p) => (p.log().match(/\[repair\].*/g) ?? []).join('\n');
const inStep2 = () => shellPairing({ script: '[ $LOOPD_SEQ != 2 ] || hold turn', steps: 2 });
const messageLines = (p) => p.log().match(/\w+ \[seq:\d\]/g);
const TWO_STEPS = ['architect [seq:1]', 'executor [seq:1]', 'architect [seq:2]', 'executor [seq:2]'];

function expectWhole(p, names = OWNED) {
  expect(p.read('to-executor-1.md')).toBe('[seq:1]\nDECISION 1: step 1\nSTOP-REVIEW: report\n');
  expect(p.read('to-architect-1.md')).toBe('[seq:1]\nDid step 1.\n');
  expect(p.read('to-executor-2.md')).toBe('[seq:2]\nDECISION 1: step 2\nSTOP-REVIEW: report\n');
  expect([p.read('to-executor.md'), p.read('to-architect.md')]).toEqual([
    p.read('to-executor-2.md'),
    '[seq:2]\nDid step 2.\n',
  ]);
  expect(p.state()).toMatchObject({ reason: 'complete', seq_to_executor: 2, seq_to_architect: 2 });
  expect(messageLines(p)).toEqual(TWO_STEPS);
  for (const name of names) expect(repairs(p)).toContain(name);
}

test.each(Object.keys(HARMS))('every file %s in mid-turn is rebuilt', async (harm) => {
  const p = inStep2();
  const daemon = p.start();
  await p.reached('turn');
  daemon.child.kill('SIGSTOP');
  for (const name of [...OWNED, 'heartbeat-daemon', 'heartbeat-executor']) HARMS[harm](join(p.dir, name));
  daemon.child.kill('SIGCONT');
  p.release('turn');
  expect(await daemon.done).toMatchObject({ code: 0, stderr: '' });
  expectWhole(p);
});

test.each(Object.keys(HARMS))('every file %s after a crash is rebuilt', async (harm) => {
  const p = inStep2();
  const daemon = p.start();
  await p.reached('turn');
  await crash(daemon);
  for (const name of [...OWNED, 'heartbeat-daemon']) HARMS[harm](join(p.dir, name));
  p.release('turn');
  expect(await p.run()).toMatchObject({ code: 0, stderr: '' });
  expectWhole(p);
});

test.each(Object.keys(HARMS))('every file but the journal %s after a clean exit is rebuilt', async (harm) => {
  const p = shellPairing({ steps: 2 });
  await p.run();
  const names = OWNED.slice(0, -1);
  for (const name of names) HARMS[harm](join(p.dir, name));
  expect(await p.run()).toMatchObject({ code: 0, stderr: '' });
  expectWhole(p, names);
});

test('a paused daemon rebuilds its files by itself', async () => {
  const p = shellPairing({ script: '[ $LOOPD_SEQ != 2 ] || echo PAUSE >"$LOOPD_NOTEBOOK/control.txt"', steps: 2 });
  const daemon = p.start();
  // Until then it is still writing, and a file that arrives during a deletion makes that fail.
  await p.reaches({ waiting_for: 'paused by control.txt' });
  const before = contents(p);
  fs.rmSync(join(p.project, '.loopd'), { recursive: true });
  await until(() => p.read('state.json') && repairs(p).includes('restored from the journal'));
  expect([contents(p), p.read('control.txt')]).toEqual([before, 'PAUSE\n']);
  await p.loopd('resume');
  expect((await daemon.done).code).toBe(0);
  expectWhole(p, ['journal.jsonl', 'brief.md']);
});

test.each(['git clean -fdxq', 'rm -rf .loopd'])(
  '%s succeeds in every turn, also on a large notebook',
  async (command) => {
    const p = shellPairing({ script: command, steps: 6, git: true });
    writeFiles(p.dir, Object.fromEntries(Array.from({ length: 4000 }, (_, n) => [`turns/old-${n >> 2}/${n}`, ''])));
    const files = [p.read('brief.md'), p.read('config.yaml')];
    expect(await p.run()).toMatchObject({ code: 0, stderr: '' });
    expect(p.log()).not.toContain('[miss]');
    expect(messageLines(p)).toHaveLength(12);
    expect(repairs(p).match(/journal\.jsonl was removed/g)).toHaveLength(6);
    expect([p.read('brief.md'), p.read('config.yaml'), p.read('to-architect-1.md')]).toEqual([
      ...files,
      '[seq:1]\nDid step 1.\n',
    ]);
    expect(git(p.project, 'status', '--porcelain')).toBe('?? done.txt');
  },
);

test('a check that cleans the tree loses nothing either', async () => {
  const p = shellPairing({ steps: 2, git: true, brief: brief('Done. check: `rm -rf .loopd && test -f done.txt`') });
  expect(await p.run()).toMatchObject({ code: 0, stderr: '' });
  expectWhole(p, ['journal.jsonl', 'brief.md']);
});

test('a config that the executor removed just before a crash comes back before it is read', async () => {
  const p = inStep2();
  const daemon = p.start();
  await p.reached('turn');
  await crash(daemon);
  fs.rmSync(join(p.dir, 'config.yaml'));
  p.release('turn');
  expect(await p.run()).toMatchObject({ code: 0, stderr: '' });
  expectWhole(p, ['config.yaml']);
});

test.each([
  ['cut short', (p) => p.write('journal.jsonl', `${p.read('journal.jsonl').split('\n').slice(0, 8).join('\n')}\n`)],
  ['emptied', (p) => p.write('journal.jsonl', '')],
  ['deleted', (p) => fs.rmSync(join(p.dir, 'journal.jsonl'))],
])('seq does not go back when the journal is %s and state.json is gone', async (_, harm) => {
  const p = shellPairing({ steps: 2 });
  await p.run();
  const before = contents(p);
  harm(p);
  fs.rmSync(join(p.dir, 'state.json'));
  fs.rmSync(join(p.project, 'done.txt'));
  p.write('control.txt', 'STOP\n');
  expect((await p.run()).code).toBe(4);
  expect(p.state()).toMatchObject({ seq_to_executor: 2, seq_to_architect: 2 });
  expect(contents(p)).toEqual(before);
  expect(messageLines(p)).toEqual(TWO_STEPS);
});

test('a torn last line is dropped, and the run goes on', async () => {
  const p = shellPairing({ steps: 2 });
  await p.run();
  p.write('journal.jsonl', p.read('journal.jsonl').slice(0, -20));
  expect((await p.run()).code).toBe(0);
  expectWhole(p, ['torn last line']);
});

test.each(['journal.jsonl', 'state.json'])('a newer format in %s is refused, and nothing changes', async (name) => {
  const p = shellPairing({ steps: 2 });
  await p.run();
  p.write(name, p.read(name).replace(/("format": ?)1/, '$12'));
  const before = OWNED.map(p.read);
  expect(await p.run()).toMatchObject({ code: 2, stderr: expect.stringMatching(/has format 2.*Upgrade loopd/) });
  expect(OWNED.map(p.read)).toEqual(before);
});
