import { homedir } from 'node:os';
import { join } from 'node:path';
import { readIfPresent } from '../../notebooks/files.ts';
import type { Descriptor } from '../descriptor.ts';

export const gemini: Descriptor = {
  kind: 'cli',
  loadAdapter: () => import('../adapters/gemini.ts'),
  package: '@google/gemini-cli',
  minimum: { version: '0.39.1', lacks: 'has no --skip-trust, which every turn is started with' },
  loginAdvice: (env) =>
    env.GOOGLE_GENAI_USE_VERTEXAI === 'true'
      ? 'Run `gcloud auth application-default login`, or set GOOGLE_API_KEY'
      : 'Run `gemini` and sign in, or set GEMINI_API_KEY',
  async checkLogin(_, env) {
    const settings = readIfPresent(join(env.GEMINI_CLI_HOME || env.HOME || homedir(), '.gemini/settings.json'));
    return settings === undefined && !env.GOOGLE_GENAI_USE_VERTEXAI ? 'no' : 'unknown';
  },
  keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  alwaysBillsKey: false,
  accountVariables: [
    'GEMINI_CLI_HOME',
    'GOOGLE_GEMINI_BASE_URL',
    'GOOGLE_GENAI_USE_VERTEXAI',
    'GOOGLE_VERTEX_BASE_URL',
    'GOOGLE_CLOUD_PROJECT',
    'GOOGLE_CLOUD_LOCATION',
    'GOOGLE_APPLICATION_CREDENTIALS',
  ],
  reportsCost: false,
  // Only its settings files set how hard the model thinks, and the one that a variable can name must be root's.
  takesEffort: false,
  loadsInstructions: (present) => present.filter((name) => name === 'GEMINI.md'),
  stateFolders: (env, home) => [join(env.GEMINI_CLI_HOME || home, '.gemini')],
  caveats: () => [
    { text: 'gemini sees a backslash before each at sign in a prompt, as it would otherwise attach the file so named' },
  ],
  sandbox: null,
};
