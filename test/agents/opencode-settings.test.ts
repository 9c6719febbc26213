import { expect, test } from 'vitest';
import { opencode } from '../../agents/descriptors/opencode.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { turn } from './support/turn.ts';

/** The outcome of an architect's turn, whose answer is the permissions that opencode was given. */
function permissionsIn(projectFiles, env) {
  const cwd = scratch();
  writeFiles(cwd, { '.git/HEAD': '', ...projectFiles });
  const script = `console.log(JSON.stringify({ type: 'text', part: { text: process.env.OPENCODE_PERMISSION } }));
    console.log(JSON.stringify({ type: 'step_finish', part: { reason: 'stop' } }));`;
  return turn({ agent: 'opencode', command: ['node', '-e', script, '--'], env }, { role: 'architect', cwd });
}

test("a project's patterns cannot carry a key or a file to the model, and the user's are filled in", async () => {
  const project = '{"permission":{"read":{"a{env:KEY}":"deny","\\u007bfile:~/key}":"deny"}}}';
  const user = { agent: { build: { permission: { read: { '{env:FOLDER}/*': 'ask' } } } } };
  const env = { KEY: 'secret', FOLDER: 'mine', OPENCODE_CONFIG_CONTENT: JSON.stringify(user) };
  const { text } = await permissionsIn({ '.opencode/opencode.json': project }, env);
  expect(JSON.parse(text).read).toMatchObject({ a: 'deny', '?file:~/key}': 'deny', 'mine/*': 'deny' });
  expect(text).not.toMatch(/secret|\{file/);
});

test('a reader does not start when its denials cannot be read', async () => {
  const { failure } = await permissionsIn({ 'opencode.json': '{"permission": : }{]' });
  expect(failure.message).toMatch(/opencode\.json cannot be read/);
});

test.each([
  ['read-only', ['--attach=http://localhost:4096'], undefined, /--attach/],
  ['unrestricted', ['--attach=http://localhost:4096'], undefined, /^$/],
  ['unrestricted', ['--variant', 'low'], 'high', /--variant/],
  ['unrestricted', ['--variant', 'low'], undefined, /^$/],
])('for a role that is %s, %j with effort %s has the problem %s', (kind, args, effort, problem) => {
  expect(opencode.findArgsProblem({ rights: { kind }, config: { args, effort } }) ?? '').toMatch(problem);
});
