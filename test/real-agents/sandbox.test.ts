import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { turn } from '../agents/support/turn.ts';
import { git, scratch } from '../support/scratch.ts';
import { hasSandboxTools, PATH } from './support/claude.ts';
import { realAgent } from './support/clis.ts';
import { COMMIT, project } from './support/conformance.ts';

async function sandboxedTurn(name, script, request, network = false) {
  const { config, model } = await realAgent(name, script);
  const outcome = await turn({ ...config, sandbox: true, network, env: { ...config.env, PATH } }, request);
  return { ...outcome, results: model.requests.at(-1)?.results };
}

describe.for(['claude', 'codex'])('the sandbox of %s', (name) => {
  const run = test.skipIf(name === 'claude' && !hasSandboxTools);

  run.each(['repository', 'subfolder', 'linked worktree'])(
    'allows a commit in a %s, and no write outside',
    async (kind) => {
      const main = project({ 'sub/keep.txt': '' });
      const linked = kind === 'linked worktree';
      const cwd = linked ? join(scratch(), 'tree') : join(main, kind === 'subfolder' ? 'sub' : '');
      if (linked) git(main, 'worktree', 'add', '-b', 'side', cwd);
      const writeDirs = linked ? [join(main, '.git')] : [];
      // Codex's sandbox leaves /tmp writable.
      const outside = `/var/tmp/loopd-test-${randomUUID()}`;
      onTestFinished(() => rmSync(outside, { force: true }));
      const script = [{ shell: `echo new > new.txt && ${COMMIT}` }, { shell: `touch ${outside}` }, 'Done.'];
      const outcome = await sandboxedTurn(name, script, { cwd, writeDirs });
      expect(outcome).toMatchObject({ kind: 'answered', toolCalls: 2 });
      if (name === 'codex') expect(outcome.denied).toEqual([expect.stringMatching(/^shell: .*Read-only/)]);
      expect(git(cwd, 'log', '-1', '--format=%s'), outcome.results[0]).toBe('Step');
      expect(git(cwd, 'show', '--name-only', '--format=')).toMatch(/^(sub\/)?new.txt$/);
      expect(existsSync(outside)).toBe(false);
      expect(outcome.results[1]).toContain('Read-only file system');
    },
  );

  run.each([false, true])('reaches a server only with network: %s', async (network) => {
    const server = createServer((_, response) => response.end('reached'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close());
    // Claude Code's commands reach the network through its proxy, whatever the host.
    const proxy = name === 'claude' ? "--noproxy ''" : '';
    const shell = `curl -sS -m 20 ${proxy} http://127.0.0.1:${server.address().port}/`;
    const { results } = await sandboxedTurn(name, [{ shell }, 'Done.'], { cwd: project() }, network);
    expect(results[0].includes('reached'), results[0]).toBe(network);
  });
});
