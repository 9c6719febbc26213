import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { turn } from '../../agents/support/turn.ts';
import { realAgent } from './clis.ts';

// Claude Code's sandbox needs bwrap and socat, which the clean PATH of the other tests lacks.
export const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
export const hasSandboxTools = ['bwrap', 'socat'].every((tool) => existsSync(`/usr/bin/${tool}`));

/**
 * Claude Code, whose `play` runs one turn in which the model takes `steps` in order and repeats the last. `own` adds
 * to the role's config. The outcome also has the last request's tool `results`, `tools`, and all of it as `sent`.
 */
export async function realClaude() {
  const { config, model, home } = await realAgent('claude', []);
  async function play(steps, request, own = {}) {
    const left = [...steps];
    model.script = () => (left.length > 1 ? left.shift() : left[0]);
    const outcome = await turn({ ...config, ...own, env: { ...config.env, PATH, ...own.env } }, request);
    const { results, tools, body } = model.requests.at(-1) ?? {};
    return { ...outcome, results, tools, body, sent: JSON.stringify(body) };
  }
  return { play, model, home };
}

export const commandHook = (command) => [{ hooks: [{ type: 'command', command }] }];
