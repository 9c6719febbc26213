import type { Descriptor } from '../descriptor.ts';

export const opencode: Descriptor = {
  kind: 'cli',
  loadAdapter: () => import('../adapters/opencode.ts'),
  package: 'opencode-ai',
  loginAdvice: 'Run `opencode auth login`',
  checkLogin: async (ask) => (/\b[1-9]\d* credentials?\b/.test((await ask('auth', 'list')).stdout) ? 'yes' : 'unknown'),
  keys: ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY', 'OPENROUTER_API_KEY', 'OPENCODE_API_KEY'],
  alwaysBillsKey: false,
  reportsCost: true,
  sandbox: null,
};
