import { checkAgent, describeAgent, programOf } from '../../agents/catalog.ts';
import { caveatsOf } from '../../agents/caveats.ts';
import { type AgentState, inspectAgent } from '../../agents/inspect.ts';
import { AGENTS, cliOf } from '../../agents/registry.ts';
import type { Config, RoleConfig } from '../../protocol/config/schema.ts';
import { errorMessage } from '../../protocol/errors.ts';
import { type Candidate, configKey, lineupOf, settingsOf } from '../../protocol/policy/lineup.ts';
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
    // A pairing runs without a researcher.
    const bad = role === 'researcher' ? warning : problem;
    try {
      checkAgent(role, settingsOf(config, role), config.limits, options.project);
    } catch (error) {
      return [fromMessage(role, errorMessage(error), `Correct ${role} in the config`, bad)];
    }
    const { kind } = AGENTS[settingsOf(config, role).agent];
    if (kind === 'external') return [ok(role, 'external: a person or an interactive agent plays it')];
    const findings: Finding[] = [];
    for (const candidate of lineupOf(settingsOf(config, role))) {
      const own = candidate.config;
      const state = await inspect(JSON.stringify([own.agent, own.command, own.env]), own);
      const probed = options.probe ? [await probe(JSON.stringify([role, own]), role, { ...config, [role]: own })] : [];
      const caveats = caveatsOf(role, candidate, options.project).map(({ text, fix }) =>
        fix ? warning(role, text, fix) : ok(`${role} note`, text),
      );
      const prefix = candidate.identity.fallback ? `${configKey(role, candidate)}: ` : '';
      const found = [describe(role, candidate, state, probed[0], bad), ...probed, ...caveats];
      findings.push(...found.map((finding) => ({ ...finding, text: prefix + finding.text })));
    }
    return findings;
  };
}

function describe(
  role: Role,
  candidate: Candidate,
  state: AgentState,
  probed: Finding | undefined,
  bad: typeof problem,
) {
  const own = candidate.config;
  const program = oneLine(programOf(own).join(' '), 160);
  const { rights, billing } = describeAgent(role, candidate, process.env);
  const untried = probed ? '' : '; --probe tries it';
  const cli = cliOf(own.agent);
  if (!cli) return ok(role, `${own.agent}: ${program}${untried}`);
  const name = [own.agent, state.version].filter(Boolean).join(' ');
  // A turn that worked outweighs what the CLI says of itself.
  const works = probed?.level === 'ok';
  if (!works && !state.version)
    return bad(role, `"${program} --version" gives no version`, state.fix ?? 'Reinstall it');
  const { version: minimum, lacks } = cli.minimum;
  if (state.version && state.version.localeCompare(minimum, 'en', { numeric: true }) < 0) {
    const text = `${name} is too old: loopd needs ${minimum} or later, as an older one ${lacks}`;
    return bad(role, text, `Upgrade it: npm install -g ${cli.package}@latest`);
  }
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
