import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkAgent, describeAgent } from '../../agents/catalog.ts';
import { warningsAtStart } from '../../agents/caveats.ts';
import { reviewerRights } from '../../agents/confinement.ts';
import { agentEnvironment } from '../../agents/environment.ts';
import { lineupOf } from '../../protocol/policy/lineup.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { pidsIn, roleConfig, turn } from './support/turn.ts';

const PATH = '/usr/bin:/bin';
const CONFINED = { kind: 'confined' };

function pathWith(scripts) {
  const dir = scratch();
  for (const [name, script] of Object.entries(scripts)) {
    writeFiles(dir, { [name]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(dir, name), 0o755);
  }
  return dir;
}

const bannerOf = (reviewer) => describeAgent('reviewer', lineupOf(reviewer)[0], {}).rights;
const warningsOf = (config) =>
  warningsAtStart({ architect: roleConfig({}), executor: roleConfig({}), ...config }, scratch());

describe.skipIf(process.platform !== 'linux')('without a working bwrap', () => {
  test.each([
    [{}, /bwrap is not on PATH\. Install the package bubblewrap/],
    [{ bwrap: 'echo "bwrap: no uid map" >&2; exit 1' }, /\(bwrap: no uid map\)\. Let it make user namespaces/],
    [{ bwrap: 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"' }, /it let a write through/],
  ])('the reviewer only reads, and the user is told why: %j', (scripts, why) => {
    const reviewer = roleConfig({ agent: 'claude', env: { HOME: scratch(), PATH: pathWith(scripts) } });
    expect(reviewerRights(reviewer, scratch())).toMatchObject({
      rights: { kind: 'read-only', webTools: false },
      whyOnlyReads: expect.stringMatching(why),
    });
    expect(bannerOf(reviewer)).toMatch(/^read-only/);
    expect(bannerOf(reviewer)).toMatch(why);
    expect(warningsOf({ reviewer })).toEqual([expect.stringMatching(/^reviewer: it only reads/)]);
  });

  test('a confined turn is refused, and the agent is not started', async () => {
    const cwd = scratch();
    const { failure } = await turn({ command: ['touch', 'ran'] }, { role: 'reviewer', rights: CONFINED, cwd });
    expect(failure.message).toContain('The reviewer cannot be confined: bwrap is not on PATH');
    expect(readdirSync(cwd)).toEqual([]);
  });
});

describe.skipIf(!existsSync('/usr/bin/bwrap'))('with bwrap', () => {
  const confinedTurn = (script, request) =>
    turn({ command: ['sh', '-c', script], env: { PATH } }, { role: 'reviewer', rights: CONFINED, ...request });

  test('the nearest folder decides what can be written, also by way of a link', async () => {
    const [project, links] = [scratch(), scratch()];
    const [copy, artifacts, notebook] = ['copy', 'artifacts', 'artifacts/notebook'].map((name) => join(project, name));
    for (const dir of [copy, notebook]) mkdirSync(dir, { recursive: true });
    symlinkSync(project, join(links, 'project'));
    symlinkSync(project, join(copy, 'link'));
    const { text } = await confinedTurn(
      'for dir in . .. link ../artifacts ../artifacts/notebook; do touch $dir/file && echo $dir; done; true',
      { cwd: copy, writeDirs: [artifacts], protectedDirs: [notebook, join(links, 'project'), join(links, 'gone')] },
    );
    expect(text).toBe('.\n../artifacts\n');
  });

  test('a stop reaches the agent, which has time to end by itself', async () => {
    const cwd = scratch();
    const stop = new AbortController();
    const script = 'trap "sleep 0.2 && echo saved > state; exit" TERM; echo $$ > pid; sleep 600 & wait';
    const running = confinedTurn(script, { cwd, signal: stop.signal });
    await pidsIn(join(cwd, 'pid'), 1);
    stop.abort();
    expect((await running).kind).toBe('cancelled');
    expect(readFileSync(join(cwd, 'state'), 'utf8')).toBe('saved\n');
  });

  test('a missing program is named as such', async () => {
    const { failure } = await turn({ command: ['./gone'], env: { PATH } }, { role: 'reviewer', rights: CONFINED });
    expect(failure).toMatchObject({ kind: 'not_installed', message: expect.stringContaining('./gone') });
  });

  const reviewerWith = (own) => roleConfig({ command: ['sh'], env: { HOME: scratch(), PATH }, ...own });

  test('`sandbox` and `network` mean nothing to the reviewer', () => {
    const reviewer = reviewerWith({ agent: 'gemini', sandbox: true });
    checkAgent('reviewer', reviewer, {}, scratch());
    expect(reviewerRights(reviewer, scratch())).toEqual({ rights: CONFINED });
    expect(bannerOf(reviewer)).toContain('cannot write to the project');
    expect(warningsOf({ reviewer })).toEqual([]);
  });

  test.each([
    ['claude', '--mcp-config=servers.json'],
    ['claude', '--permission-mode=acceptEdits'],
    ['codex', '--dangerously-bypass-approvals-and-sandbox'],
    ['codex', '--remote=unix://'],
    ['opencode', '--attach=server'],
  ])('%s is refused %s', (agent, arg) => {
    const check = () => checkAgent('reviewer', reviewerWith({ agent, args: [arg] }), {}, scratch());
    expect(check).toThrow(`reviewer.args has ${arg.split('=')[0]}`);
  });
});

test('a command agent is not confined, and the banner says so', () => {
  const reviewer = roleConfig({ command: ['sh'] });
  expect(reviewerRights(reviewer, scratch())).toEqual({ rights: { kind: 'unrestricted' } });
  expect(bannerOf(reviewer)).toContain('loopd cannot keep it from the project');
});

test('an executor that cannot reach the services is warned of, if there are any', () => {
  const executor = roleConfig({ agent: 'codex', sandbox: true });
  const services = { web: { run: 'vite' } };
  expect(warningsOf({ executor, services })).toEqual([expect.stringContaining('set executor.network to true')]);
  expect(warningsOf({ executor: { ...executor, network: true }, services })).toEqual([]);
  expect(warningsOf({ executor })).toEqual([]);
});

test("another loopd's ports and artifacts are not inherited", () => {
  const inherited = { LOOPD_PORT_WEB: '1', LOOPD_PORT_API_2: '2', LOOPD_ARTIFACTS: '/theirs', PORT: '3' };
  expect(agentEnvironment(inherited, { LOOPD_PORT_WEB: '4' })).toEqual({ LOOPD_PORT_WEB: '4', PORT: '3' });
});
