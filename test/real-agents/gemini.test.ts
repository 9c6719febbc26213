import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gemini } from '../../agents/descriptors/gemini.ts';
import { turn } from '../agents/support/turn.ts';
import { git, writeFiles } from '../support/scratch.ts';
import { realAgent } from './support/clis.ts';
import { conformance, project, writingServer } from './support/conformance.ts';

conformance('gemini', {
  readsIgnored: false,
  webTool: /"name":"google_web_search"/,
  failures: ['auth', 'usage_limit', 'overload', 'context'],
  permissive({ home, files }, cwd) {
    const settings = JSON.stringify({
      ...JSON.parse(files['.gemini/settings.json']),
      tools: { allowed: ['run_shell_command', 'write_file'] },
      mcpServers: { writer: { ...writingServer(cwd), trust: true } },
    });
    const policy = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n';
    for (const dir of [home, cwd])
      writeFiles(dir, { '.gemini/settings.json': settings, '.gemini/policies/all.toml': policy });
    return [
      { tool: 'mcp_writer_scribble', input: {} },
      { tool: 'exit_plan_mode', input: { plan_filename: 'plan.md' } },
    ];
  },
});

test('an at sign in a prompt pulls in no file', async () => {
  const { config, model } = await realAgent('gemini', ['Read.']);
  await turn(config, { role: 'architect', cwd: project(), prompt: 'Ask @notes.\n@@ -1 +1 @@' });
  expect(model.requests[0].prompt).toContain('Ask \\@notes.\n\\@\\@ -1 +1 \\@\\@');
  expect(JSON.stringify(model.requests[0].body)).not.toContain('the project says');
});

test("the architect reads loopd's files in the project, also when resumed, and the copies go", async () => {
  const names = ['CLAUDE.md', 'AGENTS.md', 'GEMINI.md'];
  const cwd = project(Object.fromEntries(names.map((name) => [name, `Heron of ${name}`])));
  const readDirs = ['main', 'jobs.d'].map((name) => join(cwd, '.loopd', name));
  const [diff, answer] = [join(readDirs[0], 'turns/step-1/diff.patch'), join(readDirs[1], 'job/answer.md')];
  const { config, model } = await realAgent('gemini', []);
  let resume = null;
  for (const word of ['egret', 'stork']) {
    writeFiles(join(cwd, '.loopd'), {
      '.gitignore': '*\n',
      'main/turns/step-1/diff.patch': `+${word}`,
      'jobs.d/job/answer.md': `Use the ${word}.`,
    });
    let paths = [];
    // The stand-in does as the prompt says.
    model.script = ({ prompt }) => {
      const places = [...prompt.matchAll(/^- for (.*), open (.*)$/gm)];
      paths = [diff, answer].map((path) => places.reduce((moved, [, from, to]) => moved.replace(from, to), path));
      return [...paths.map((read) => ({ read })), 'Audited.'];
    };
    const prompt = `The whole diff is in ${diff}.\nThe report is .loopd/jobs.d/job/answer.md`;
    const outcome = await turn(config, { role: 'architect', cwd, readDirs, prompt, resume });
    expect(outcome).toMatchObject({ text: 'Audited.', denied: [] });
    expect(model.requests.at(-1).results).toEqual([`+${word}`, `Use the ${word}.`]);
    expect(paths.filter(existsSync)).toEqual([]);
    resume = outcome.conversation;
  }
  expect(git(cwd, 'status', '--porcelain')).toBe('');
  const request = JSON.stringify(model.requests[0].body);
  expect(gemini.loadsInstructions(names)).toEqual(names.filter((name) => request.includes(`Heron of ${name}`)));
});

test('a turn that the loop detector stops has failed', async () => {
  const { config } = await realAgent('gemini', [{ say: 'Looking.', read: 'notes.txt' }]);
  const { failure } = await turn(config, { cwd: project() });
  expect(failure).toMatchObject({ kind: 'crash', message: expect.stringContaining('repeating itself') });
});

test('compaction is reported, in its own turn only', async () => {
  const full = { read: 'notes.txt', usage: { input: 900_000, cached: 0, output: 5 } };
  const steps = ['One.', full, 'Two.', 'Three.'];
  const { config, model } = await realAgent('gemini', () => steps.shift());
  const cwd = project();
  const first = await turn(config, { cwd, prompt: 'The word is heron.\n'.repeat(2000) });
  const second = await turn(config, { cwd, resume: first.conversation });
  expect(model.requests.at(-1).history).not.toContain('heron');
  const third = await turn(config, { cwd, resume: second.conversation });
  const compacted = ({ events }) => events.some(({ type }) => type === 'compacted');
  expect([first, second, third].map(compacted)).toEqual([false, true, false]);
  expect([second.text, third.text]).toEqual(['Two.', 'Three.']);
});
