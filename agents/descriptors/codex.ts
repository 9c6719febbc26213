import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '../../notebooks/files.ts';
import { codexHome } from '../adapters/codex-home.ts';
import { flagValue } from '../adapters/flags.ts';
import type { Descriptor } from '../descriptor.ts';

export const codex: Descriptor = {
  kind: 'cli',
  loadAdapter: () => import('../adapters/codex.ts'),
  package: '@openai/codex',
  minimum: { version: '0.122.0', lacks: 'has no --ignore-rules, without which it cannot be kept read-only' },
  loginAdvice: (env) =>
    env.CODEX_API_KEY
      ? 'Correct CODEX_API_KEY, or unset it and run `codex login`'
      : 'Run `codex login`, or set CODEX_API_KEY',
  async checkLogin(ask, env) {
    const { exitCode, stderr } = await ask('login', 'status');
    if (exitCode === 0) return 'yes';
    const settings = readIfPresent(join(codexHome(env), 'config.toml')) ?? '';
    // Another provider has a key of its own, which this command does not look at.
    const otherProvider = /^[ \t]*model_provider[ \t]*=/m.test(settings);
    return stderr.includes('Not logged in') && !otherProvider ? 'no' : 'unknown';
  },
  keys: ['CODEX_API_KEY'],
  alwaysBillsKey: true,
  accountVariables: ['CODEX_HOME', 'CODEX_ACCESS_TOKEN', 'OPENAI_API_KEY', 'OPENAI_BASE_URL', 'OPENAI_ORGANIZATION'],
  reportsCost: false,
  takesEffort: true,
  loadsInstructions: (present) => present.filter((name) => name === 'AGENTS.md'),
  stateFolders: (env) => [codexHome(env)],
  findArgsProblem({ rights, config }) {
    const elsewhere = ['--remote', '--cloud'].find((name) => flagValue(config.args, name) !== undefined);
    if (rights.kind !== 'confined' || !elsewhere) return undefined;
    return `has ${elsewhere}, but loopd cannot confine commands that run elsewhere. Remove it.`;
  },
  caveats({ rights, cwd }) {
    if (rights.kind === 'read-only') {
      return [
        { text: "codex's read-only shell can make no temporary file and start no server, so most tests fail there" },
      ];
    }
    if (rights.kind !== 'sandboxed' || rights.network || process.platform !== 'linux') return [];
    const text =
      "in codex's sandbox without network, Node's execSync fails with EPERM and nothing can listen on loopback, " +
      "so such tests fail for the executor and pass in loopd's checks";
    const fix = 'If your tests do either, set `network: true`, or choose `agent: claude`';
    return [existsSync(join(cwd, 'package.json')) ? { text, fix } : { text }];
  },
  sandbox: { sharesLoopback: true },
};
