import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claude } from '../../agents/descriptors/claude.ts';
import { pidsIn } from '../agents/support/turn.ts';
import { git, scratch, writeFiles } from '../support/scratch.ts';
import { commandHook, realClaude } from './support/claude.ts';
import { project } from './support/conformance.ts';

const REPLY = '[seq:1]\nMended.\nFILES: a.ts\nDRIFT: none';

test.each(['architect', 'researcher', 'executor'])(
  "an @path in the %s's prompt attaches nothing, and instructions still load",
  async (role) => {
    const { play, home, model } = await realClaude();
    const cwd = project({
      'CLAUDE.md': 'ROOT-RULE @imported.md',
      'imported.md': 'IMPORTED-RULE',
      'sub/CLAUDE.md': 'NESTED-RULE',
      'sub/a.ts': 'a',
      '.env': 'SECRET-1',
    });
    const skill = '---\nname: mine\ndescription: SKILL-LISTED\n---\n';
    writeFiles(home, { 'private.txt': 'SECRET-2', 'a b.txt': 'SECRET-3', '.claude/skills/mine/SKILL.md': skill });
    const prompt = `/cost\n\`\`\`diff\n@@ -1 +1 @@\n+ @.env @~/private.txt\n\`\`\`\né\u2028 @"${home}/a b.txt" end`;
    const first = await play([{ read: join(cwd, 'sub/a.ts') }, 'One.'], { role, cwd, prompt });
    expect(first.text).toBe('One.');
    expect(first.sent.match(/SECRET-\d/g)).toBeNull();
    expect(model.requests[0].prompt).toBe(prompt);
    for (const rule of ['ROOT-RULE', 'IMPORTED-RULE', 'NESTED-RULE']) expect(first.sent).toContain(rule);
    expect(first.sent.includes('SKILL-LISTED')).toBe(role === 'executor');
    const second = await play(['Two.'], { role, cwd, prompt: '@~/private.txt', resume: first.conversation });
    expect(second).toMatchObject({ text: 'Two.', conversation: { id: first.conversation.id } });
    expect(second.sent.match(/SECRET-\d/g)).toBeNull();
  },
);

test.each([[['CLAUDE.md', 'AGENTS.md', 'GEMINI.md']], [['AGENTS.md']], [['GEMINI.md']]])(
  'of %j it loads what its descriptor says',
  async (present) => {
    const { play } = await realClaude();
    const cwd = project(Object.fromEntries(present.map((name) => [name, `RULE-OF-${name}`])));
    const { sent } = await play(['Hello.'], { role: 'architect', cwd });
    expect(present.filter((name) => sent.includes(`RULE-OF-${name}`))).toEqual(claude.loadsInstructions(present));
  },
);

test.each(['architect', 'executor'])('the %s gets its effort, and no auto-memory', async (role) => {
  const { play, home } = await realClaude();
  const cwd = project();
  const folder = realpathSync(cwd).replace(/[^a-zA-Z0-9]/g, '-');
  writeFiles(home, { [`.claude/projects/${folder}/memory/MEMORY.md`]: 'PLANTED-MEMORY' });
  const effort = role === 'architect' ? 'xhigh' : 'low';
  const { sent, body } = await play(['Hello.'], { role, cwd }, { effort });
  expect.soft(sent.includes('PLANTED-MEMORY')).toBe(false);
  expect(body.output_config.effort).toBe(effort);
});

test("in a worktree, the architect reads the main tree's jobs and nothing else of it", async () => {
  const { play } = await realClaude();
  const main = project();
  const cwd = join(scratch(), 'tree');
  git(main, 'worktree', 'add', '-b', 'side', cwd);
  writeFiles(main, { '.loopd/.gitignore': '*\n', '.loopd/jobs.d/ask-1/answer.md': 'The answer.' });
  const steps = [{ read: join(main, '.loopd/jobs.d/ask-1/answer.md') }, { read: join(main, 'notes.txt') }, 'Read.'];
  const { results, denied } = await play(steps, { role: 'architect', cwd, readDirs: [join(main, '.loopd/jobs.d')] });
  expect(results[0]).toContain('The answer.');
  expect(denied).toEqual([expect.stringMatching(/^Read: /)]);
});

test.each([
  ['a remark', ['As I said in [seq:1], it is done.'], REPLY],
  ['a new reply', [{ say: '[seq:1] Looking.', shell: 'true' }, `${REPLY}, really`], `${REPLY}, really`],
])('after a Stop hook has drawn %s from the model, the last tagged one is the answer', async (_, more, text) => {
  const { play, home } = await realClaude();
  const Stop = commandHook('[ -e ~/stopped ] || { touch ~/stopped; echo HOOK-FEEDBACK >&2; exit 2; }');
  writeFiles(home, { '.claude/settings.json': JSON.stringify({ hooks: { Stop } }) });
  const outcome = await play([REPLY, ...more], { cwd: project(), prompt: 'Mend @scope/package.' });
  expect(outcome.sent).toContain('HOOK-FEEDBACK');
  expect(outcome.text).toBe(text);
});

test.each([
  ['goes on', [REPLY.slice(0, 11), REPLY.slice(11, 20)], REPLY.slice(20)],
  ['starts over', [REPLY.slice(0, 11)], REPLY],
])('a message that is cut at the output limit and %s arrives whole', async (_, parts, rest) => {
  const { play } = await realClaude();
  const steps = [...parts.map((say) => ({ say, stopReason: 'max_tokens' })), rest];
  expect((await play(steps, { cwd: project() })).text).toBe(REPLY);
});

test('compaction is reported, and its summary is no answer', async () => {
  const { play } = await realClaude();
  const full = { shell: 'true', usage: { input: 990_000, cached: 0, output: 5 } };
  const { text, events } = await play([full, '[seq:9]\n<summary>So far.</summary>', 'Done.'], { cwd: project() });
  expect(text).toBe('Done.');
  expect(events.filter(({ type }) => type === 'compacted')).toHaveLength(1);
});

test('a turn whose prompt has an @path can be stopped, and states its cost', async () => {
  const { play } = await realClaude();
  const stop = new AbortController();
  const pids = join(scratch(), 'pids');
  const request = { cwd: project(), prompt: 'Mend @scope/package.', signal: stop.signal };
  const running = play([{ shell: `echo $$ >> ${pids}; sleep 600` }], request);
  await pidsIn(pids, 1);
  stop.abort();
  const outcome = await running;
  expect(outcome.kind).toBe('cancelled');
  expect(outcome.conversation.reported.costUsd).toBeGreaterThan(0);
});
