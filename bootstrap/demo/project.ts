import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { errorCode, LoopdError } from '../../protocol/errors.ts';
import { shellWord } from '../../protocol/text.ts';

interface DemoProject {
  files: Record<string, string>;
  /** The script that plays both roles, relative to this folder. */
  agent: string;
  paceMs: number;
  subject: string;
}

/** Makes `project` a git repository with one commit, whose loopd.yaml names scripted agents. */
export function commitDemoProject(project: string, { files, agent, paceMs, subject }: DemoProject): void {
  const command = [process.execPath, fileURLToPath(new URL(agent, import.meta.url))];
  const role = JSON.stringify({ agent: 'command', command, env: { DEMO_PACE_MS: paceMs } });
  const all = {
    'package.json': '{ "type": "module" }\n',
    ...files,
    'loopd.yaml': `architect: ${role}\nexecutor: ${role}\n`,
  };
  for (const [name, text] of Object.entries(all)) writeFileSync(join(project, name), text);
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const identity = ['-c', 'user.name=loopd demo', '-c', 'user.email=demo@example.invalid'];
  try {
    for (const args of [['init'], ['add', '.'], ['commit', '-m', subject]]) {
      execFileSync('git', [...identity, ...args], { cwd: project, env, stdio: 'pipe' });
    }
  } catch (error) {
    throw errorCode(error) === 'ENOENT' ? new LoopdError('The demo needs git. Install it and try again.') : error;
  }
}

/** This very Node, as a word of a check. */
export function nodeCommand(): string {
  const isOnPath = process.env.PATH?.split(':').some((dir) => join(dir, 'node') === process.execPath);
  return isOnPath ? 'node' : shellWord(process.execPath);
}
