import { join } from 'node:path';
import { flagValue } from '../adapters/flags.ts';
import type { Descriptor } from '../descriptor.ts';

export const opencode: Descriptor = {
  kind: 'cli',
  loadAdapter: () => import('../adapters/opencode.ts'),
  package: 'opencode-ai',
  minimum: {
    version: '1.19.0',
    lacks: 'has not been tried, and may lack `run --auto` or the plugin hooks that loopd uses',
  },
  loginAdvice: () => 'Run `opencode auth login`',
  checkLogin: async (ask) => (/\b[1-9]\d* credentials?\b/.test((await ask('auth', 'list')).stdout) ? 'yes' : 'unknown'),
  keys: ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY', 'OPENROUTER_API_KEY', 'OPENCODE_API_KEY'],
  alwaysBillsKey: false,
  accountVariables: [
    'XDG_DATA_HOME',
    'XDG_CONFIG_HOME',
    'OPENCODE_CONFIG',
    'OPENCODE_CONFIG_DIR',
    'OPENCODE_CONFIG_CONTENT',
    'OPENCODE_AUTH_CONTENT',
  ],
  reportsCost: true,
  takesEffort: true,
  // A reader never gets the CLAUDE.md that an executor may fall back on.
  loadsInstructions: (present) => present.filter((name) => name === 'AGENTS.md'),
  stateFolders: (env, home) =>
    [
      env.XDG_DATA_HOME || join(home, '.local/share'),
      env.XDG_STATE_HOME || join(home, '.local/state'),
      env.XDG_CACHE_HOME || join(home, '.cache'),
      env.XDG_CONFIG_HOME || join(home, '.config'),
    ].map((folder) => join(folder, 'opencode')),
  findArgsProblem({ rights, config }) {
    const has = (name: string) => flagValue(config.args, name) !== undefined;
    if (config.effort && has('--variant')) return 'has --variant, which `effort` sets too. Remove one of them.';
    if (rights.kind === 'unrestricted' || !has('--attach')) return undefined;
    return "has --attach, but a server that is already running cannot be held to the role's rights. Remove it.";
  },
  sandbox: null,
};
