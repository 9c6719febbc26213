import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claude } from '../../agents/descriptors/claude.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { roleConfig } from './support/turn.ts';

const READER = { kind: 'read-only', webTools: false };
const SANDBOXED = { kind: 'sandboxed', network: false };
const UNRESTRICTED = { kind: 'unrestricted' };

function setup(rights, args, files = {}) {
  const root = scratch();
  writeFiles(root, Object.fromEntries(Object.entries(files).map(([path, value]) => [path, JSON.stringify(value)])));
  return { rights, config: roleConfig({ args }), env: { HOME: join(root, 'home') }, cwd: root };
}

test.each([
  [READER, ['--permission-mode', 'acceptEdits'], /needs dontAsk/],
  [READER, ['--permission-mode', 'dontAsk'], /^$/],
  [SANDBOXED, ['--permission-mode=bypassPermissions'], /needs acceptEdits/],
  [UNRESTRICTED, ['--permission-mode', 'auto'], /^$/],
  [UNRESTRICTED, ['--settings', 'missing.json'], /--settings/],
  [UNRESTRICTED, ['--settings', '{"torn":'], /--settings/],
  [READER, ['--settings'], /--settings/],
])('with rights %j, the problem of the args %j is %s', (rights, args, problem) => {
  expect(claude.findArgsProblem(setup(rights, args)) ?? '').toMatch(problem);
});

const USERS = { 'home/.claude/settings.json': { sandbox: { enabled: true, excludedCommands: ['docker'] } } };

test.each([
  [UNRESTRICTED, [], USERS, [/settings.json has sandbox.enabled/]],
  [UNRESTRICTED, ['--settings', '{"sandbox":{"enabled":false}}'], USERS, []],
  [UNRESTRICTED, [], { ...USERS, '.claude/settings.local.json': { sandbox: { enabled: false } } }, []],
  [SANDBOXED, [], USERS, [/outside the sandbox.*docker/]],
  [
    SANDBOXED,
    ['--settings', 'a.json'],
    { 'a.json': { permissions: { allow: [], deny: [] } } },
    [/: permissions.allow$/],
  ],
  [SANDBOXED, [], {}, []],
  [READER, ['--settings', '{"hooks":{},"model":"opus"}'], USERS, [/: hooks$/]],
])('with rights %j, args %j and files %j, the warnings are %s', (rights, args, files, warnings) => {
  const texts = claude.caveats(setup(rights, args, files)).flatMap(({ text, fix }) => (fix ? [text] : []));
  expect(texts).toEqual(warnings.map((warning) => expect.stringMatching(warning)));
});

test.each([
  [{ CLAUDE_CODE_USE_BEDROCK: '0' }, /^Run `claude auth login`/],
  [{ CLAUDE_CODE_USE_VERTEX: '1' }, /gcloud/],
  [{ ANTHROPIC_API_KEY: 'dummy' }, /^Renew ANTHROPIC_API_KEY/],
])('with %j, the advice on logging in is %s', (env, advice) => {
  expect(claude.loginAdvice(env)).toMatch(advice);
});
