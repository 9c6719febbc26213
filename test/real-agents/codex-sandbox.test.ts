import { once } from 'node:events';
import { createServer } from 'node:http';
import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { codex } from '../../agents/descriptors/codex.ts';
import { turn } from '../agents/support/turn.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { realAgent } from './support/clis.ts';
import { project } from './support/conformance.ts';

const PATH = `/usr/bin:/bin:${dirname(process.execPath)}`;
const FILES = {
  'package.json': '{}',
  'child.cjs': "require('node:child_process').execSync('true');",
  'listen.cjs': "require('node:net').createServer().listen(0, '127.0.0.1').unref();",
};

// Once this fails without network, Codex has mended its sandbox and the caveat can go.
test.each([false, true])(
  'Node fails in the sandbox just where the user is warned, with network: %s',
  async (network) => {
    const cwd = project(FILES);
    const { config, model } = await realAgent('codex', [
      { shell: 'node child.cjs' },
      { shell: 'node listen.cjs' },
      'Done.',
    ]);
    await turn({ ...config, sandbox: true, network }, { cwd });
    const expected = expect.stringContaining(network ? 'exited with code 0' : 'EPERM');
    expect(model.requests.at(-1).results).toEqual([expected, expected]);
    const warningsIn = (dir) =>
      codex.caveats({ rights: { kind: 'sandboxed', network }, cwd: dir }).filter(({ fix }) => fix);
    expect(warningsIn(cwd)).toHaveLength(network ? 0 : 1);
    expect(warningsIn(scratch())).toEqual([]);
  },
);

test("without network, the user's own proxy settings and rules open no way to the host", async () => {
  let visits = 0;
  const server = createServer((_, response) => response.end(`visit ${++visits}`));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}/`;
  const routes = ["--noproxy '*'", "--noproxy ''", `--noproxy '' -x "$HTTPS_PROXY"`, `--noproxy '' -x "$ALL_PROXY"`];
  const steps = routes.map((route) => ({ shell: `curl -sS -m 20 ${route} ${url}` }));
  const { config, model, home, files } = await realAgent('codex', [...steps, 'Done.']);
  const open = '[sandbox_workspace_write]\nnetwork_access = true\n[features.network_proxy]\nenabled = true\n';
  writeFiles(home, {
    '.codex/config.toml': files['.codex/config.toml'] + open,
    '.codex/rules/default.rules': 'network_rule(host="127.0.0.1", protocol="http", decision="allow")\n',
  });
  await turn({ ...config, sandbox: true, env: { ...config.env, PATH } }, { cwd: project() });
  expect(model.requests.at(-1).results).toEqual(routes.map(() => expect.stringContaining('curl: (7)')));
  expect(visits).toBe(0);
});
