import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { CLI, createPairing } from '../support/pairing.ts';
import { realAgent } from './support/clis.ts';

const FLAGS = {
  claude: ['-p', 'go', '--allowedTools', 'Bash'],
  codex: ['exec', '--skip-git-repo-check', '-s', 'danger-full-access', 'go'],
  gemini: ['-p', 'go', '--yolo', '--skip-trust'],
  opencode: ['run', 'go'],
};

test.each(Object.keys(FLAGS))('a daemon that %s detaches outlives it, and has nothing of its session', async (name) => {
  const p = createPairing({
    executor: async ({ fs, hold }) => {
      await hold('work');
      fs.writeFileSync('done.txt', '');
      return 'Done.';
    },
  });
  const shell = `env >../shell-env; HOME=${p.home} node ${CLI} start . p --detach`;
  const { config } = await realAgent(name, [{ shell }, 'It is up.']);
  const env = { ...p.env, ...config.env, PWD: p.project };
  const cli = promisify(execFile)(config.command[0], FLAGS[name], { env, cwd: p.project });
  cli.child.stdin.end();
  await cli;
  await p.reached('work');

  const { pid } = await p.status();
  const names = (text) => text.split(/[\0\n]/).map((entry) => entry.split('=')[0]);
  const ofSession = (each) =>
    !(each in env) && /CLAUDE|CODEX|GEMINI|OPENCODE|AGENT|SESSION|THREAD|GIT_CONFIG/.test(each);
  expect(names(readFileSync(`${p.root}/shell-env`, 'utf8')).filter(ofSession)).not.toEqual([]);
  expect(names(readFileSync(`/proc/${pid}/environ`, 'utf8')).filter(ofSession)).toEqual([]);
  p.release('work');
  expect((await p.loopd('wait')).code).toBe(0);
});
