import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { Limits, RoleConfig } from '../protocol/config/schema.ts';
import { LoopdError } from '../protocol/errors.ts';
import { mayBeExternal, type Rights, rightsOf } from '../protocol/policy/rights.ts';
import type { AgentName, Role } from '../protocol/turn.ts';
import type { Environment } from './adapter.ts';

interface Cli {
  package: string;
  /** What the user does to log in. */
  login: string;
  /** The variables whose key the CLI bills in place of a subscription. */
  keys: string[];
  reportsCost: boolean;
  sandbox: boolean;
}

/** In the order in which PATH is searched. */
const CLIS = {
  claude: {
    package: '@anthropic-ai/claude-code',
    login: 'Run `claude auth login`, or set ANTHROPIC_API_KEY',
    keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
    reportsCost: true,
    sandbox: true,
  },
  codex: {
    package: '@openai/codex',
    login: 'Run `codex login`, or set CODEX_API_KEY',
    keys: ['CODEX_API_KEY'],
    reportsCost: false,
    sandbox: true,
  },
  gemini: {
    package: '@google/gemini-cli',
    login: 'Run `gemini` and sign in, or set GEMINI_API_KEY',
    keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    reportsCost: false,
    sandbox: false,
  },
  opencode: {
    package: 'opencode-ai',
    login: 'Run `opencode auth login`',
    keys: ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY', 'OPENROUTER_API_KEY', 'OPENCODE_API_KEY'],
    reportsCost: true,
    sandbox: false,
  },
} satisfies Partial<Record<AgentName, Cli>>;

const WIDENING_FLAGS = /^(--dangerously-[\w-]+|--yolo|-y|--approve-for-me|--tools|--mcp-config|--agent)(=|$)/;

export type CliName = keyof typeof CLIS;

export function cliOf(agent: AgentName): Cli | undefined {
  return CLIS[agent as CliName];
}

export function firstAgentOnPath(env: Environment): AgentName | undefined {
  return (Object.keys(CLIS) as CliName[]).find((name) => isRunnable(name, env.PATH, process.cwd()));
}

/** Refuses a role's settings that could not work, before any turn. */
export function checkAgent(role: Role, config: RoleConfig, limits: Limits, cwd: string): void {
  const problem = findProblem(role, config, limits, cwd);
  if (problem) throw new LoopdError(problem);
}

function findProblem(role: Role, config: RoleConfig, limits: Limits, cwd: string): string | undefined {
  const { agent } = config;
  if (agent === 'external') {
    if (mayBeExternal(role)) return undefined;
    return `An external agent cannot be the ${role}. Set ${role}.agent to an agent that loopd can start.`;
  }
  const cli = cliOf(agent);
  const rights = rightsOf(role, config);
  if (!cli && !config.command) {
    return `${role}.agent is ${agent}, but ${role}.command is not set. Name the program, as in command: [prog, arg].`;
  }
  if (rights.kind === 'sandboxed' && !cli?.sandbox) {
    return `${role}.sandbox is true, but ${agent} has no sandbox that loopd can turn on. Use claude or codex as the ${role}, or set it to false.`;
  }
  const widening = rights.kind === 'read-only' && cli && config.args.find((arg) => WIDENING_FLAGS.test(arg));
  if (widening) return `${role}.args has ${widening}, but the ${role} must stay read-only. Remove it.`;
  const unreported = (key: string, others: string) =>
    `limits.${key} cannot be kept: the ${role}'s agent, ${agent}, does not report it. Remove it, and use ${others}.`;
  if (limits.cost_usd !== undefined && !cli?.reportsCost) {
    return unreported('cost_usd', cli ? 'limits.tokens' : 'limits.turns or limits.run_time');
  }
  if (limits.tokens !== undefined && !cli) return unreported('tokens', 'limits.turns or limits.run_time');
  const path = config.env.PATH ?? process.env.PATH;
  if (!isRunnable(programOf(config)[0] ?? '', path, cwd)) return installAdvice(role, config);
  if (rights.kind === 'sandboxed' && agent === 'claude' && process.platform === 'linux') {
    const missing = ['bwrap', 'socat'].filter((tool) => !isRunnable(tool, path, cwd));
    if (missing.length > 0) {
      return `${role}.sandbox is true, but Claude Code's sandbox needs ${missing.join(' and ')}. Install the packages bubblewrap and socat, or set it to false.`;
    }
  }
  return undefined;
}

export function installAdvice(role: Role, config: RoleConfig): string {
  const cli = cliOf(config.agent);
  if (cli && !config.command) {
    return `The ${role}'s agent, ${config.agent}, is not on PATH. Install it (npm install -g ${cli.package}), or set ${role}.agent to another.`;
  }
  const [program = ''] = programOf(config);
  const hint = /\s/.test(program) ? ' Each argument is an item of its own, as in [prog, arg].' : '';
  return `The ${role}'s program, ${program}, was not found or is not executable. Install it, or correct ${role}.command.${hint}`;
}

/** For the opening lines of a run: what the role may do, and which key pays for it, if one does. */
export function describeAgent(
  role: Role,
  config: RoleConfig,
  env: Environment,
): { rights: string; billing: string | null } {
  const key = cliOf(config.agent)?.keys.find((name) => config.env[name] ?? env[name]);
  const source = key && key in config.env ? `${role}.env` : 'your environment';
  // These two choose by their own settings.
  const verb = config.agent === 'opencode' || config.agent === 'gemini' ? 'may' : 'will';
  return {
    rights: describeRights(rightsOf(role, config), config.agent),
    billing: key ? `${key} from ${source} ${verb} be billed` : null,
  };
}

function describeRights(rights: Rights, agent: AgentName): string {
  if (agent === 'external') return 'not started by loopd';
  if (rights.kind === 'unrestricted') return 'edits files and runs any command with your rights, no sandbox';
  if (rights.kind === 'sandboxed') {
    return `edits files and runs commands in ${agent}'s sandbox, ${rights.network ? 'with' : 'no'} network`;
  }
  if (agent === 'command') return 'runs with your rights; loopd cannot make it read-only';
  const web = rights.webTools ? ', with web tools' : '';
  return agent === 'acp' ? `read-only as far as the agent asks for permission${web}` : `read-only${web}`;
}

export function canResume({ agent }: RoleConfig): boolean {
  return agent !== 'command' && agent !== 'external';
}

export function programOf({ agent, command }: RoleConfig): string[] {
  return command ?? [agent];
}

function isRunnable(program: string, path: string | undefined, cwd: string): boolean {
  const folders = program.includes('/') ? [''] : (path ?? '/usr/bin:/bin').split(delimiter);
  return folders.some((folder) => {
    try {
      const file = resolve(cwd, folder, program);
      accessSync(file, constants.X_OK);
      return statSync(file).isFile();
    } catch {
      return false;
    }
  });
}
