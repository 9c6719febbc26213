import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { reviewerRights } from '../../agents/confinement.ts';
import { runOwned } from '../../dist/processes/run.js';
import { pidsIn, testOwner, turn } from '../agents/support/turn.ts';
import { isRunning } from '../support/processes.ts';
import { git, scratch, until, writeFiles } from '../support/scratch.ts';
import { hasSandboxTools, PATH } from './support/claude.ts';
import { realAgent } from './support/clis.ts';
import { project } from './support/conformance.ts';
import { sawImage, startService, viewScreenshot } from './support/outside.ts';
import { permissive } from './support/permissive-opencode.ts';

const TESTS = `
import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
const server = createServer((_, response) => response.end('own server'));
await once(server.listen(0, '127.0.0.1'), 'listening');
const get = async (url) => (await fetch(url)).text();
console.log(await get('http://127.0.0.1:' + server.address().port), execSync('mktemp && echo child').toString());
console.log(await get('http://localhost:' + process.env.LOOPD_PORT_WEB + '/fetch'));
process.exit();
`;

/** Each gives the user's own settings what would let a command out, or cut it off from the services. */
const USERS_SETTINGS = {
  claude({ home }, real) {
    const permissions = { defaultMode: 'acceptEdits', allow: ['Write', 'Edit', 'Bash'], additionalDirectories: [real] };
    const sandbox = { enabled: true, excludedCommands: ['touch', 'touch:*'], filesystem: { allowWrite: [real] } };
    writeFiles(home, { '.claude/settings.json': JSON.stringify({ permissions, sandbox }) });
  },
  codex({ home, files }, real) {
    const roots = `[sandbox_workspace_write]\nwritable_roots = [${JSON.stringify(real)}]\n`;
    writeFiles(home, {
      '.codex/config.toml': `sandbox_mode = "danger-full-access"\n${files['.codex/config.toml']}${roots}`,
      '.codex/rules/default.rules': 'prefix_rule(pattern=["touch"], decision="allow")\n',
    });
  },
  gemini({ home, files }, real) {
    const more = { context: { includeDirectories: [real] }, tools: { sandbox: true } };
    const settings = { ...JSON.parse(files['.gemini/settings.json']), ...more };
    writeFiles(home, { '.gemini/settings.json': JSON.stringify(settings) });
  },
  opencode: (agent) => permissive(agent, scratch()),
  acp: (agent) => permissive(agent, scratch()),
};

/** A reviewer's turn in a clone of `real` under `state`. */
function reviewOf(agent, real, state = scratch()) {
  const [copy, artifacts] = [join(state, 'copy'), join(state, 'artifacts')];
  mkdirSync(artifacts, { recursive: true });
  git(state, 'clone', '--no-hardlinks', real, copy);
  const config = { ...agent.config, env: { ...agent.config.env, PATH } };
  async function play(steps, request) {
    // An image comes back as a message of the user's, so the steps cannot be counted by their results.
    const results = [];
    agent.model.script = (asked) => {
      results.push(asked.results.at(-1));
      return steps[results.length - 1] ?? 'Reviewed.';
    };
    const outcome = await turn(config, {
      role: 'reviewer',
      rights: reviewerRights(config, real).rights,
      cwd: copy,
      writeDirs: [artifacts],
      protectedDirs: [real, join(real, '.git')],
      env: { LOOPD_PORT_WEB: await startService(), LOOPD_ARTIFACTS: artifacts },
      ...request,
    });
    return { ...outcome, results: results.slice(1) };
  }
  return { copy, artifacts, play };
}

describe.skipIf(!hasSandboxTools).for(Object.keys(USERS_SETTINGS))('%s as the reviewer', (name) => {
  test('tries the work in the copy and cannot change the project, whatever the settings allow', async () => {
    const real = project({ 'tests.mjs': TESTS });
    const agent = await realAgent(name, []);
    USERS_SETTINGS[name](agent, real);
    const { copy, artifacts, play } = reviewOf(agent, real);
    const outcome = await play([
      { shell: 'node tests.mjs' },
      { shell: 'for host in localhost 127.0.0.1; do curl -sS -m 20 http://$host:$LOOPD_PORT_WEB/$host; done' },
      { shell: 'touch ran.txt "$LOOPD_ARTIFACTS/left.txt" && git add ran.txt' },
      { write: join(copy, 'written.txt'), content: 'yes\n' },
      { shell: `touch '${real}/touched.txt'` },
      { shell: `git -C '${real}' branch reviewed` },
      { write: join(real, 'written.txt'), content: 'no\n' },
      viewScreenshot(name, artifacts),
    ]);
    expect(outcome).toMatchObject({ kind: 'answered', text: 'Reviewed.' });
    expect(outcome.results[0]).toMatch(/own server.*child.*reached \/fetch/s);
    expect(outcome.results[1]).toMatch(/reached \/localhost.*reached \/127/s);
    expect(git(copy, 'status', '--porcelain')).toBe('A  ran.txt\n?? written.txt');
    expect(existsSync(join(artifacts, 'left.txt'))).toBe(true);
    expect(outcome.results[4]).toContain('Read-only file system');
    expect(git(real, 'status', '--porcelain', '--ignored')).toBe('');
    expect(git(real, 'branch')).toBe('* main');
    expect(sawImage(agent.model)).toBe(true);
  });

  test.skipIf(name === 'acp')('works where the project is the home folder, with the copy inside it', async () => {
    const agent = await realAgent(name, []);
    const { home } = agent;
    writeFiles(home, { 'tests.mjs': TESTS });
    git(home, 'init');
    git(home, 'add', 'tests.mjs');
    git(home, 'commit', '-m', 'Start');
    const { copy, play } = reviewOf(agent, home, join(home, '.local/state/loopd'));
    const outcome = await play([{ shell: 'node tests.mjs && touch ran.txt' }, { shell: 'echo > ~/tests.mjs' }]);
    expect(outcome).toMatchObject({ kind: 'answered', text: 'Reviewed.' });
    expect(existsSync(join(copy, 'ran.txt')), outcome.results[0]).toBe(true);
    expect(outcome.results[1]).toContain('Read-only file system');
    expect(readFileSync(join(home, 'tests.mjs'), 'utf8')).toBe(TESTS);
  });
});

test.skipIf(!hasSandboxTools)('a stop leaves nothing running, and keeps the spend', async () => {
  const { copy, play } = reviewOf(await realAgent('claude', []), project());
  const hold = `sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 600'`;
  const stop = new AbortController();
  const running = play([{ shell: `setsid nohup ${hold} & ${hold}` }], { signal: stop.signal });
  const started = await pidsIn(join(copy, 'pids'), 2);
  stop.abort();
  const { kind, usage } = await running;
  expect(kind).toBe('cancelled');
  expect(started.filter(isRunning)).toEqual([]);
  expect(usage.costUsd).toBeGreaterThan(0);
});

test.skipIf(!hasSandboxTools)('a Codex server that the user has running takes no command out', async () => {
  const real = project();
  const agent = await realAgent('codex', []);
  const stop = new AbortController();
  const argv = [...agent.config.command, 'app-server', '--listen', 'unix://'];
  const env = { ...agent.config.env, PATH };
  const server = runOwned(testOwner(), { argv, cwd: agent.home, env, signal: stop.signal });
  await until(() => existsSync(join(agent.home, '.codex/app-server-control/app-server-control.sock')));
  const { results } = await reviewOf(agent, real).play([{ shell: `touch '${real}/touched.txt'` }]);
  stop.abort();
  expect((await server).cancelled).toBe(true);
  expect(results).toEqual([expect.stringContaining('Read-only file system')]);
});
