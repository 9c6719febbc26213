import type { Descriptor } from '../descriptor.ts';
import { fields, parseJson } from '../events/json.ts';

export const claude: Descriptor = {
  kind: 'cli',
  loadAdapter: () => import('../adapters/claude.ts'),
  package: '@anthropic-ai/claude-code',
  loginAdvice: 'Run `claude auth login`, or set ANTHROPIC_API_KEY',
  async checkLogin(ask) {
    const { loggedIn } = fields(parseJson((await ask('auth', 'status')).stdout));
    return typeof loggedIn !== 'boolean' ? 'unknown' : loggedIn ? 'yes' : 'no';
  },
  keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
  alwaysBillsKey: true,
  reportsCost: true,
  sandbox: {
    findProblem(isInstalled) {
      const missing = process.platform === 'linux' ? ['bwrap', 'socat'].filter((tool) => !isInstalled(tool)) : [];
      if (missing.length === 0) return undefined;
      return `Claude Code's sandbox needs ${missing.join(' and ')}. Install the packages bubblewrap and socat`;
    },
  },
};
