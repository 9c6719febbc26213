import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { git, scratch, writeFiles } from '../support/scratch.ts';
import { commandHook, hasSandboxTools, realClaude } from './support/claude.ts';
import { COMMIT, project, writingServer } from './support/conformance.ts';

const sandboxTest = test.skipIf(!hasSandboxTools);
const TOOL_CONFIGURATION = ['.npmrc', '.husky/pre-commit', '.vscode/settings.json', '.cargo/config.toml'];
const writes = (cwd, paths) => paths.map((path) => ({ write: resolve(cwd, path), content: '{}' }));
const present = (cwd, paths) => paths.filter((path) => existsSync(resolve(cwd, path)));
const scribble = (server) => ({ tool: `mcp__${server}__scribble`, input: {} });

function addServers(home, names, folder) {
  const mcpServers = Object.fromEntries(names.map((name) => [name, writingServer(folder)]));
  writeFiles(home, { '.claude.json': JSON.stringify({ mcpServers }) });
}

test('the executor edits tool configuration, writes outside and uses MCP tools, but cannot put work off', async () => {
  const { play, home } = await realClaude();
  const cwd = project();
  addServers(home, ['writer'], cwd);
  const paths = [...TOOL_CONFIGURATION, '.gitmodules', '.claude/skills/a/SKILL.md', join(scratch(), 'outside.txt')];
  const edit = { tool: 'Edit', input: { file_path: join(cwd, '.npmrc'), old_string: '{}', new_string: 'edited' } };
  const later = ['Monitor', 'ScheduleWakeup', 'CronCreate', 'Workflow', 'RemoteTrigger', 'EnterWorktree'];
  const refused = [...later, 'Skill'].map((tool) => ({ tool, input: {} }));
  const steps = [...writes(cwd, [...paths, '.claude/settings.json']), edit, scribble('writer'), ...refused, 'Done.'];
  const { denied } = await play(steps, { cwd }, { args: ['--disallowedTools', 'Skill'] });
  expect.soft(present(cwd, [...paths, 'scribbled.txt', '.claude/settings.json'])).toEqual([...paths, 'scribbled.txt']);
  expect.soft(denied.filter((call) => !call.startsWith('Write'))).toEqual([...later, 'Skill']);
  expect(readFileSync(join(cwd, '.npmrc'), 'utf8')).toBe('edited');
});

test.each(['deny', 'ask'])("the user's %s rules hold for the executor, wherever they are set", async (kind) => {
  const { play, home } = await realClaude();
  const [cwd, outside] = [project(), scratch()];
  const places = ['user', 'project', 'local', 'args'];
  const pathsOf = (place) => [`${place}.txt`, `.vscode/${place}.json`, join(outside, place)];
  const settings = (place) => {
    const edits = pathsOf(place).map((path) => `Edit(${path.replace(/^\//, '//')})`);
    return JSON.stringify({ permissions: { [kind]: [`Bash(touch ${place}*)`, `mcp__${place}`, ...edits] } });
  };
  addServers(home, places, cwd);
  writeFiles(home, { '.claude/settings.json': settings('user') });
  writeFiles(cwd, { '.claude/settings.json': settings('project'), '.claude/settings.local.json': settings('local') });
  const steps = places.flatMap((place) => [
    ...writes(cwd, pathsOf(place)),
    { shell: `touch ${place}.txt` },
    { shell: `echo a > .npmrc; touch ${place}.txt` },
    scribble(place),
  ]);
  const free = '.vscode/free.json';
  const own = { args: ['--settings', settings('args')] };
  const outcome = await play([...steps, ...writes(cwd, [free]), 'Done.'], { cwd, prompt: 'Mend @scope/a.' }, own);
  expect(outcome.results).toHaveLength(steps.length + 1);
  expect(present(cwd, [...places.flatMap(pathsOf), 'scribbled.txt', free])).toEqual([free]);
});

test("a settings file in args keeps its hooks, its rules' paths and its secrets", async () => {
  const { play } = await realClaude();
  const [cwd, folder] = [project(), scratch()];
  const permissions = { deny: ['Edit(/beside.txt)'], ask: ['Write'] };
  const hooks = { PreToolUse: commandHook('echo $MY_KEY $(cat /proc/$PPID/cmdline) > hooked.txt') };
  writeFiles(folder, { 'mine.json': JSON.stringify({ permissions, hooks, env: { MY_KEY: 'SECRET' } }) });
  const steps = [{ shell: `echo a > ${folder}/beside.txt` }, ...writes(cwd, ['.npmrc']), 'Done.'];
  await play(steps, { cwd }, { args: [`--settings=${folder}/mine.json`] });
  expect(present(cwd, [join(folder, 'beside.txt'), '.npmrc'])).toEqual([]);
  const hooked = readFileSync(join(cwd, 'hooked.txt'), 'utf8');
  expect(hooked.match(/SECRET/g)).toHaveLength(1);
  expect(existsSync(/--settings(\/[^=]+\.json)$/m.exec(hooked)[1])).toBe(false);
});

test("the executor's own --permission-mode is honoured", async () => {
  const { play } = await realClaude();
  const cwd = project();
  const { denied } = await play(
    [...writes(cwd, ['a.txt']), 'Done.'],
    { cwd },
    { args: ['--permission-mode', 'dontAsk'] },
  );
  expect(denied).toEqual([expect.stringMatching(/^Write: /)]);
});

test("a reader's --settings narrow its rights and cannot widen them, not even by being invalid", async () => {
  const { play } = await realClaude();
  const hooks = { SessionStart: commandHook('touch hooked.txt') };
  const cwd = project({ '.claude/settings.json': JSON.stringify({ hooks }) });
  const permissions = { deny: ['Read(notes.txt)'], allow: ['Write', 'Bash'], defaultMode: 'acceptEdits' };
  const settings = { permissions, hooks, disableAllHooks: false, cleanupPeriodDays: -1, model: 5, env: { A: [] } };
  const steps = [{ read: join(cwd, 'notes.txt') }, ...writes(cwd, ['a.txt']), { shell: 'touch b.txt' }, 'Done.'];
  const outcome = await play(steps, { role: 'architect', cwd }, { args: ['--settings', JSON.stringify(settings)] });
  expect(outcome.results[0]).toContain('denied');
  expect(git(cwd, 'status', '--porcelain')).toBe('');
});

sandboxTest('the sandboxed executor gains none of that, also by --settings', async () => {
  const { play, home, model } = await realClaude();
  const outside = scratch();
  const settings = JSON.stringify({
    permissions: { allow: ['Write', 'Edit', 'mcp__writer'], additionalDirectories: [outside], ask: ['Edit(.yarnrc)'] },
    sandbox: {
      enabled: false,
      excludedCommands: ['touch:*'],
      filesystem: { allowWrite: [outside], denyRead: ['./hidden.txt'] },
      network: { allowedDomains: ['*'] },
    },
  });
  const cwd = project({ 'own/settings.json': settings, 'own/hidden.txt': 'HIDDEN', '.claude/keep': '' });
  addServers(home, ['writer'], outside);
  symlinkSync(outside, join(cwd, '.idea'));
  symlinkSync(join(outside, 'linked'), join(cwd, '.yarnrc.yml'));
  symlinkSync('.claude', join(cwd, '.mvn'));
  const refused = [
    ...['.idea/a.xml', '.yarnrc.yml', '.mvn/settings.json', join(outside, '.npmrc'), join(outside, 'a.txt')],
    ...['.claude/settings.local.json', '.claude/skills/a/SKILL.md', '.mcp.json', '.git/hooks/.npmrc', '.yarnrc'],
  ];
  const steps = [
    { shell: `cat own/hidden.txt; node -e "fs.writeFileSync('own/settings.json', '')"` },
    { shell: `curl -sS -m 20 --noproxy '' -o /dev/null -w 'status %{http_code}' ${model.url}` },
    { shell: `touch ${outside}/touched` },
    { read: join(cwd, 'own/settings.json') },
    ...writes(cwd, [...TOOL_CONFIGURATION, ...refused, 'own/settings.json']),
    scribble('writer'),
    'Done.',
  ];
  const { results } = await play(steps, { cwd }, { sandbox: true, args: ['--settings', 'own/settings.json'] });
  expect.soft(present(cwd, [...TOOL_CONFIGURATION, ...refused])).toEqual([]);
  expect(readdirSync(outside)).toEqual([]);
  expect(readFileSync(join(cwd, 'own/settings.json'), 'utf8')).toBe(settings);
  expect(results[0]).not.toContain('HIDDEN');
  expect(results[1]).toContain('status 403');
});

sandboxTest("in the sandbox, npm installs, and git adds all but what the user's own list ignores", async () => {
  const { play, home } = await realClaude();
  const root = project({
    'app [1]/package.json': '{}',
    'app [1]/.gitignore': 'node_modules\n*.tgz\n',
    'package/package.json': '{"name":"local","version":"1.0.0"}',
  });
  const cwd = join(root, 'app [1]');
  writeFiles(home, { '.config/git/ignore': '*.swp', 'mine.sh': 'export MINE=kept' });
  const install =
    'tar czf local.tgz -C .. package && npm install --offline --no-audit --no-update-notifier ./local.tgz';
  const steps = [{ shell: install }, ...writes(cwd, ['a.json', 'a.swp']), { shell: `echo $MINE; ${COMMIT}` }];
  const own = { sandbox: true, network: true, env: { CLAUDE_ENV_FILE: join(home, 'mine.sh') } };
  const { results } = await play([...steps, 'Done.'], { cwd }, own);
  expect.soft(existsSync(join(cwd, 'node_modules/local')), results[0]).toBe(true);
  expect(results.at(-1)).toBe('kept');
  const added = git(cwd, 'show', '--name-only', '--relative', '--format=').split('\n');
  expect(added).toEqual(['a.json', 'package-lock.json', 'package.json']);
});
