import type { Config } from '../protocol/config/schema.ts';
import { type Candidate, configKey, lineupOf, settingsOf } from '../protocol/policy/lineup.ts';
import { rightsOf } from '../protocol/policy/rights.ts';
import type { Role } from '../protocol/turn.ts';
import { accountOf } from './account.ts';
import { rightsHere } from './confinement.ts';
import type { Caveat } from './descriptor.ts';
import { agentEnvironment } from './environment.ts';
import { AGENTS, cliOf } from './registry.ts';

/** Settings that work, but not as their user would expect. */

export function caveatsOf(role: Role, candidate: Candidate, cwd: string): Caveat[] {
  const { config } = candidate;
  const descriptor = AGENTS[config.agent];
  const env = agentEnvironment(process.env, config.env);
  const { rights, caveat } = rightsHere(role, config, cwd);
  const own = cliOf(config.agent)?.caveats?.({ rights, config, env, cwd }) ?? [];
  if (caveat) own.unshift(caveat);
  if (lineupOf(config).length <= (config.fallback?.length ?? 0)) {
    const text = 'a fallback has the agent, command, model, args and env of an earlier one, so it is never used';
    own.push({ text, fix: `Change or remove it in ${role}.fallback` });
  }
  if (!config.effort || descriptor.kind === 'external' || descriptor.takesEffort) return own;
  const text = `effort has no effect on ${config.agent}`;
  return [...own, { text, fix: `Set it in the agent's own settings, or in ${configKey(role, candidate)}.args` }];
}

/** A limit of their one account would stop the other role all the same. */
export function lopsidedFallback({ architect, executor }: Config): Caveat | undefined {
  const hasFallback = [architect, executor].map((role) => lineupOf(role).length > 1);
  if (hasFallback[0] === hasFallback[1] || accountOf(architect) !== accountOf(executor)) return undefined;
  const [covered, bare] = hasFallback[0] ? ['architect', 'executor'] : ['executor', 'architect'];
  return {
    text: `both roles use the same ${architect.agent} account, but only the ${covered} has a fallback, so a usage limit still stops the pairing`,
    fix: `Set ${bare}.fallback too`,
  };
}

/** Services run outside any sandbox. The checks reach them all the same. */
export function serviceCaveats({ services = {}, executor }: Config): Required<Caveat>[] {
  if (Object.keys(services).length === 0) return [];
  return lineupOf(executor).flatMap((candidate) => {
    const rights = rightsOf('executor', candidate.config);
    const sandbox = cliOf(candidate.config.agent)?.sandbox;
    if (rights.kind !== 'sandboxed' || !sandbox || (rights.network && sandbox.sharesLoopback)) return [];
    const key = configKey('executor', candidate);
    const text = `${key}: in ${candidate.config.agent}'s sandbox its commands cannot reach the services on localhost`;
    const setting = sandbox.sharesLoopback ? 'network to true' : 'sandbox to false';
    return { text, fix: `If it should try the running app, set ${key}.${setting}` };
  });
}

/** What `start` warns of, a line each. */
export function warningsAtStart(config: Config, cwd: string): string[] {
  const roles = (['architect', 'executor', 'reviewer'] as const).filter((role) => config[role]);
  const ofRoles = roles.flatMap((role) =>
    lineupOf(settingsOf(config, role)).flatMap((candidate) =>
      caveatsOf(role, candidate, cwd).map(({ text, fix }) => ({ text: `${configKey(role, candidate)}: ${text}`, fix })),
    ),
  );
  return [...ofRoles, ...serviceCaveats(config), lopsidedFallback(config)].flatMap((caveat) =>
    caveat?.fix ? `${caveat.text}. ${caveat.fix}` : [],
  );
}
