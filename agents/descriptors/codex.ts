import { join } from 'node:path';
import { readIfPresent } from '../../notebooks/files.ts';
import { codexHome } from '../adapters/codex-home.ts';
import type { Descriptor } from '../descriptor.ts';

export const codex: Descriptor = {
  kind: 'cli',
  loadAdapter: () => import('../adapters/codex.ts'),
  package: '@openai/codex',
  loginAdvice: 'Run `codex login`, or set CODEX_API_KEY',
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
  reportsCost: false,
  sandbox: {},
};
