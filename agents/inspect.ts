import { randomUUID } from 'node:crypto';
import { startOwner } from '../processes/owner.ts';
import type { RoleConfig } from '../protocol/config/schema.ts';
import { programOf } from './catalog.ts';
import type { Login } from './descriptor.ts';
import { agentEnvironment } from './environment.ts';
import { query } from './query.ts';
import { cliOf } from './registry.ts';

export interface AgentState {
  /** Null when the CLI did not answer, and for the agents that have no known way to ask. */
  version: string | null;
  /** `yes` means that it has a login or a key; only a turn shows whether the provider accepts it. */
  login: Login;
  /** What to do, when there is no version or the login is not `yes`. */
  fix: string | null;
}

/** Asks a role's CLI for its version and its login. It calls no model, and never runs a `command` or `acp` agent. */
export async function inspectAgent(config: RoleConfig, cwd: string): Promise<AgentState> {
  const cli = cliOf(config.agent);
  if (!cli) return { version: null, login: 'unknown', fix: null };
  const env = agentEnvironment(process.env, config.env);
  const owner = startOwner(randomUUID());
  const ask = (...args: string[]) => query(owner, { argv: [...programOf(config), ...args], cwd, env });
  try {
    const { exitCode, stdout } = await ask('--version');
    const version = (exitCode === 0 && /(?<!\d)\d+\.\d+\.\d[\w.+-]*/.exec(stdout)?.[0]) || null;
    if (!version) return { version, login: 'unknown', fix: `Install it: npm install -g ${cli.package}` };
    const login = cli.keys.some((key) => env[key]) ? 'yes' : await cli.checkLogin(ask, env);
    return { version, login, fix: login === 'yes' ? null : cli.loginAdvice(env) };
  } finally {
    await owner.close();
  }
}
