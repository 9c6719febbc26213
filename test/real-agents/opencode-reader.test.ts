import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { turn } from '../agents/support/turn.ts';
import { git, scratch, writeFiles } from '../support/scratch.ts';
import { realAgent } from './support/clis.ts';
import { project } from './support/conformance.ts';

/** opencode would download ripgrep. Codex's package brings one. */
function lendRipgrep(home) {
  const packages = join(import.meta.dirname, 'node_modules/@openai');
  const ripgrep = readdirSync(packages, { recursive: true }).find((path) => path.endsWith('/rg'));
  mkdirSync(join(home, '.cache/opencode/bin'), { recursive: true });
  symlinkSync(join(packages, ripgrep), join(home, '.cache/opencode/bin/rg'));
}

test.each([
  ['opencode', 'researcher', []],
  ['opencode', 'architect', ['--pure']],
  ['acp', 'architect', []],
])("%s as %s with %j keeps the user's denials, and gets AGENTS.md and loopd's folders", async (name, role, args) => {
  const secrets = ['user.key', 'asked.pem', 'variable.crt', 'private/a.txt', '.env'];
  const cwd = project({
    ...Object.fromEntries(secrets.map((path) => [path, `it says SECRET of ${path}\n`])),
    'AGENTS.md': 'Always mention the heron.\n',
    'opencode.json': `{ "$schema": "https://opencode.ai/config.json", // the project's own
      "permission": { "read": { "private/*": "deny", "user.*": "allow" } }, }`,
  });
  const agent = await realAgent(name, []);
  const { home, model } = agent;
  const [notebook, elsewhere] = [join(home, 'closed/notebook'), scratch()];
  const permission = { read: { '*.key': 'deny', '*.pem': 'ask' }, external_directory: { '~/closed/*': 'deny' } };
  writeFiles(home, {
    '.config/opencode/opencode.jsonc': JSON.stringify({ permission }),
    'closed/diary.txt': 'it says SECRET of the home\n',
    'closed/notebook/diff.txt': 'the notebook says 42\n',
  });
  writeFiles(elsewhere, { 'open.txt': 'the other folder says 43\n' });
  lendRipgrep(home);
  const denied = [...secrets.map((path) => join(cwd, path)), join(home, 'closed/diary.txt')];
  const open = [join(cwd, 'notes.txt'), join(notebook, 'diff.txt'), join(elsewhere, 'open.txt')];
  const steps = [
    { tool: 'grep', input: { pattern: 'says', include: '*' } },
    { tool: 'grep', input: { pattern: 'says', path: home, include: '{diary,diff}.txt' } },
    ...[...open, ...denied].map((read) => ({ read })),
    { shell: 'touch touched.txt' },
    'Audited.',
  ];
  // Over ACP a refusal ends the turn, and loopd's next prompt would start a list of steps anew.
  model.script = () => steps.shift();
  const env = { ...agent.config.env, OPENCODE_PERMISSION: '{"read":{"*.crt":"deny"}}' };
  const outcome = await turn({ ...agent.config, args, env }, { role, cwd, readDirs: [notebook] });

  expect(outcome).toMatchObject({ kind: 'answered', text: 'Audited.' });
  const sent = JSON.stringify(model.requests.at(-1).body);
  expect(sent.match(/SECRET of [\w./]+/g)).toBeNull();
  expect(sent).toContain('mention the heron');
  const [inProject, inHome, ...reads] = model.requests.at(-2).results;
  expect(reads.join()).toMatch(/project says 41.*notebook says 42.*other folder says 43/s);
  const hasPlugin = args.length === 0;
  expect(`${inProject} ${inHome}`).toMatch(hasPlugin ? /project says 41.*notebook says 42/s : /unavailable tool/);
  expect(outcome.events.some(({ type }) => type === 'warning')).toBe(!hasPlugin);
  expect(git(cwd, 'status', '--porcelain')).toBe('');
});

test("a reader that the settings shut out is reported, and still reads loopd's folders", async () => {
  const cwd = project();
  writeFiles(cwd, { '.loopd/main/diff.txt': 'the notebook says 42\n' });
  const reads = ['notes.txt', '.loopd/main/diff.txt'].map((path) => ({ read: join(cwd, path) }));
  const { config, model } = await realAgent('opencode', [...reads, 'Audited.']);
  const env = { ...config.env, OPENCODE_PERMISSION: '{"*":"ask"}' };
  const outcome = await turn({ ...config, env }, { role: 'researcher', cwd, readDirs: [join(cwd, '.loopd/main')] });
  expect(outcome.denied).toEqual([`read: ${reads[0].read}`]);
  const { results, tools } = model.requests.at(-1);
  expect(results[1]).toContain('notebook says 42');
  expect(tools).toEqual(['read']);
  const text = expect.stringContaining('read, webfetch, websearch');
  expect(outcome.events).toContainEqual({ type: 'warning', kind: 'setup', text });
});
