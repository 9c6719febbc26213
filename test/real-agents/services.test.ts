import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { serviceCaveats } from '../../agents/caveats.ts';
import { roleConfig, turn } from '../agents/support/turn.ts';
import { scratch } from '../support/scratch.ts';
import { hasSandboxTools, PATH } from './support/claude.ts';
import { realAgent } from './support/clis.ts';
import { project } from './support/conformance.ts';
import { sawImage, startService, viewScreenshot } from './support/outside.ts';

describe.for(['claude', 'codex'])('a sandboxed %s', (name) => {
  test.skipIf(name === 'claude' && !hasSandboxTools).each([false, true])(
    'leaves artifacts, and misses a service just where the user is warned, with network: %s',
    async (network) => {
      // Codex's sandbox leaves /tmp writable.
      const artifacts = mkdtempSync('/var/tmp/loopd-test-');
      onTestFinished(() => rmSync(artifacts, { recursive: true }));
      const url = `http://127.0.0.1:${await startService()}`;
      const { config, model } = await realAgent(name, [
        { shell: `touch ${artifacts}/shot.png` },
        { shell: `curl -sS -m 20 ${url}` },
        { shell: `node -e "fetch('${url}').then((reply) => reply.text()).then(console.log)"` },
        'Done.',
      ]);
      const own = { ...config, sandbox: true, network, env: { ...config.env, PATH } };
      await turn(own, { cwd: project(), writeDirs: [artifacts] });
      expect(existsSync(join(artifacts, 'shot.png'))).toBe(true);
      const isWarned = serviceCaveats({ services: { web: {} }, executor: roleConfig(own) }).length > 0;
      const reached = model.requests.at(-1).results.map((result) => result.includes('reached'));
      expect(reached).toEqual([false, !isWarned, !isWarned]);
    },
  );
});

test.each([
  ['claude', 'outside'],
  ['codex', 'outside'],
  ['gemini', 'outside'],
  ['gemini', 'inside'],
  ['opencode', 'outside'],
  ['acp', 'outside'],
])('%s as the architect sees a screenshot %s the project', async (name, where) => {
  const cwd = project({ '.gitignore': '.loopd\n' });
  const folder = where === 'inside' ? join(cwd, '.loopd/main/artifacts') : scratch();
  const view = viewScreenshot(name, folder);
  const { config, model } = await realAgent(name, ({ prompt }) => {
    if (model.requests.length > 1) return 'Seen.';
    const copies = /^- for .*, open (.*)$/m.exec(prompt)?.[1];
    return copies ? { read: join(copies, 'shot.png') } : view;
  });
  const outcome = await turn(config, { role: 'architect', cwd, readDirs: [folder] });
  expect(outcome).toMatchObject({ text: 'Seen.', denied: [] });
  expect(sawImage(model)).toBe(true);
});
