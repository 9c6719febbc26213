import { randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { readIfPresent } from '../notebooks/files.ts';
import { startOwner } from '../processes/owner.ts';
import type { RoleConfig } from '../protocol/config/schema.ts';
import type { Environment } from './adapter.ts';
import { codexHome } from './adapters/codex-home.ts';
import { type CliName, cliOf, programOf } from './catalog.ts';
import { agentEnvironment } from './environment.ts';
import { fields, parseJson } from './events/json.ts';
import { type QueryResult, query } from './query.ts';

export interface AgentState {
  /** Null when the CLI did not answer, and for the agents that have no known way to ask. */
  version: string | null;
  /** `yes` means that it has a login or a key; only a turn shows whether the provider accepts it. */
  login: 'yes' | 'no' | 'unknown';
  /** What to do, when there is no version or the login is not `yes`. */
  fix: string | null;
}

type Ask = (...args: string[]) => Promise<QueryResult>;

const LOGINS: Record<CliName, (ask: Ask, env: Environment) => Promise<AgentState['login']>> = {
  async claude(ask) {
    const { loggedIn } = fields(parseJson((await ask('auth', 'status')).stdout));
    return typeof loggedIn !== 'boolean' ? 'unknown' : loggedIn ? 'yes' : 'no';
  },
  async codex(ask, env) {
    const { exitCode, stderr } = await ask('login', 'status');
    if (exitCode === 0) return 'yes';
    // Another provider has a key of its own, which this command does not look at.
    const otherProvider = /^[ \t]*model_provider[ \t]*=/m.test(
      readIfPresent(join(codexHome(env), 'config.toml')) ?? '',
    );
    return stderr.includes('Not logged in') && !otherProvider ? 'no' : 'unknown';
  },
  async gemini(_, env) {
    const settings = readIfPresent(join(env.GEMINI_CLI_HOME || env.HOME || homedir(), '.gemini/settings.json'));
    return settings === undefined && !env.GOOGLE_GENAI_USE_VERTEXAI ? 'no' : 'unknown';
  },
  async opencode(ask) {
    return /\b[1-9]\d* credentials?\b/.test((await ask('auth', 'list')).stdout) ? 'yes' : 'unknown';
  },
};

/** Asks a role's CLI for its version and its login. It calls no model, and never runs a `command` or `acp` agent. */
export async function inspectAgent(config: RoleConfig, cwd: string): Promise<AgentState> {
  const cli = cliOf(config.agent);
  if (!cli) return { version: null, login: 'unknown', fix: null };
  const env = agentEnvironment(process.env, config.env);
  const owner = startOwner(randomUUID());
  const ask: Ask = (...args) => query(owner, { argv: [...programOf(config), ...args], cwd, env });
  try {
    const { exitCode, stdout } = await ask('--version');
    const version = (exitCode === 0 && /(?<!\d)\d+\.\d+\.\d[\w.+-]*/.exec(stdout)?.[0]) || null;
    if (!version) return { version, login: 'unknown', fix: `Install it: npm install -g ${cli.package}` };
    const login = cli.keys.some((key) => env[key]) ? 'yes' : await LOGINS[config.agent as CliName](ask, env);
    return { version, login, fix: login === 'yes' ? null : cli.login };
  } finally {
    await owner.close();
  }
}
