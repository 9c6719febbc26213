import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { APP, WEB } from '../support/app.ts';
import { createPairing } from '../support/pairing.ts';
import { git } from '../support/scratch.ts';
import { hasSandboxTools, PATH } from './support/claude.ts';
import { realAgent } from './support/clis.ts';

test.skipIf(!hasSandboxTools).for([
  ['claude', []],
  ['codex', ['--worktree']],
])('%s reviews a pairing %j: it runs commands in the copy, and cannot change the work', async ([name, flags]) => {
  const agent = await realAgent(name, []);
  const reviewer = { ...agent.config, env: { ...agent.config.env, PATH } };
  const p = createPairing({ git: true, files: APP, reviewer, config: { services: WEB } });
  const workdir = () => p.state().worktree?.workdir ?? p.project;
  const steps = [
    () => 'cat done.txt && node get.cjs && touch mine.txt "$LOOPD_ARTIFACTS/seen.txt" && git add mine.txt && echo ran',
    () => `echo spoilt >'${workdir()}/done.txt'`,
    () => `touch '${p.project}/new.txt'`,
    () => `git -C '${p.project}' branch reviewed`,
    () => `echo '- More.' >>'${p.dir}/brief.md'`,
  ];
  let seen = [];
  agent.model.script = ({ results }) => {
    seen = results;
    return results.length < steps.length ? { shell: steps[results.length]() } : '```\nREVIEW: ACCEPT\n```';
  };
  const { code, output } = await p.run(...flags);
  expect(code, output).toBe(0);
  expect(seen[0]).toMatch(/done\s+old\s+ran/);
  for (const refusal of seen.slice(1)) expect(refusal).toContain('Read-only file system');
  expect(seen).toHaveLength(steps.length);
  expect(readFileSync(join(workdir(), 'done.txt'), 'utf8')).toBe('done\n');
  expect(existsSync(join(workdir(), 'mine.txt'))).toBe(false);
  expect(git(p.project, 'branch', '--list', 'reviewed')).toBe('');
  expect(p.read('turns/0004-reviewer-1/artifacts/seen.txt')).toBe('');
  expect(p.state().review.verdict).toBe('accepted');
});
