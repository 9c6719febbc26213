import { homedir } from 'node:os';
import { join } from 'node:path';
import { readIfPresent } from '../../notebooks/files.ts';
import type { Descriptor } from '../descriptor.ts';

export const gemini: Descriptor = {
  kind: 'cli',
  loadAdapter: () => import('../adapters/gemini.ts'),
  package: '@google/gemini-cli',
  loginAdvice: 'Run `gemini` and sign in, or set GEMINI_API_KEY',
  async checkLogin(_, env) {
    const settings = readIfPresent(join(env.GEMINI_CLI_HOME || env.HOME || homedir(), '.gemini/settings.json'));
    return settings === undefined && !env.GOOGLE_GENAI_USE_VERTEXAI ? 'no' : 'unknown';
  },
  keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  alwaysBillsKey: false,
  reportsCost: false,
  sandbox: null,
};
