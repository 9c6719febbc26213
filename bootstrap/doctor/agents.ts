import { checkAgent, describeAgent, programOf } from '../../agents/catalog.ts';
import { type AgentState, inspectAgent } from '../../agents/inspect.ts';
import { AGENTS, cliOf } from '../../agents/registry.ts';
import type { Config, RoleConfig } from '../../protocol/config/schema.ts';
import { errorMessage } from '../../protocol/errors.ts';
import { oneLine } from '../../protocol/text.ts';
import type { Role } from '../../protocol/turn.ts';
import { type Finding, fromMessage, ok, problem, warning } from './finding.ts';
import { probeAgent } from './probe.ts';

export interface AgentOptions {
  project: string;
  probe: boolean;
  signal: AbortSignal;
}

/** Returns a function that examines one role. Pairings often share their agents, so each is asked only once. */
export function agentExaminer(options: AgentOptions): (role: Role, config: Config) => Promise<Finding[]> {
  const inspect = once((config: RoleConfig) => inspectAgent(config, options.project));
  const probe = once((role: Role, config: Config) => probeAgent(role, config, options));
  return async (role, config) => {
    const own = config[role];
    // A pairing runs without a researcher.
    const bad = role === 'researcher' ? warning : problem;
    try {
      checkAgent(role, own, config.limits, options.project);
    } catch (error) {
      return [fromMessage(role, errorMessage(error), `Correct ${role} in the config`, bad)];
    }
    const { kind } = AGENTS[own.agent];
    if (kind === 'external') return [ok(role, 'external: a person or an interactive agent plays it')];
    const state = await inspect(JSON.stringify([own.agent, own.command, own.env]), own);
    const probed = options.probe ? [await probe(JSON.stringify([role, own]), role, config)] : [];
    return [describe(role, own, state, probed[0], bad), ...probed];
  };
}

function describe(role: Role, own: RoleConfig, state: AgentState, probed: Finding | undefined, bad: typeof problem) {
  const program = oneLine(programOf(own).join(' '), 160);
  const { rights, billing } = describeAgent(role, own, process.env);
  const untried = probed ? '' : '; --probe tries it';
  if (!cliOf(own.agent)) return ok(role, `${own.agent}: ${program}${untried}`);
  const name = [own.agent, state.version].filter(Boolean).join(' ');
  // A turn that worked outweighs what the CLI says of itself.
  const works = probed?.level === 'ok';
  if (!works && !state.version)
    return bad(role, `"${program} --version" gives no version`, state.fix ?? 'Reinstall it');
  if (!works && state.login === 'no') return bad(role, `${name} is not logged in`, state.fix ?? 'Log in');
  const login = billing ?? (works || state.login === 'yes' ? 'logged in' : `login unknown${untried}`);
  return ok(role, `${name}, ${login} (${rights})`);
}

function once<Args extends unknown[], Result>(work: (...args: Args) => Result) {
  const known = new Map<string, Result>();
  return (key: string, ...args: Args): Result => {
    if (!known.has(key)) known.set(key, work(...args));
    return known.get(key) as Result;
  };
}
