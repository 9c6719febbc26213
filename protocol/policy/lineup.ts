import { createHash } from 'node:crypto';
import type { Config, RoleConfig } from '../config/schema.ts';
import type { AgentIdentity } from '../stored/values.ts';
import type { Role } from '../turn.ts';
import { describeIdentity } from './identity.ts';
import { makesWay, type Wait } from './waits.ts';

/** One of the agents that can play a role. */
export interface Candidate {
  config: RoleConfig;
  identity: AgentIdentity;
}

export type Lineup = readonly [Candidate, ...Candidate[]];
export type WaitOf = (key: string) => Wait | undefined;

const lineups = new WeakMap<RoleConfig, Lineup>();

/** The role's agent, then its fallbacks. One that repeats an earlier one could do no better, and is left out. */
export function lineupOf(role: RoleConfig): Lineup {
  const known = lineups.get(role);
  if (known) return known;
  const lineup: [Candidate, ...Candidate[]] = [{ config: role, identity: identify(role) }];
  for (const [index, config] of (role.fallback ?? []).entries()) {
    const identity = { ...identify(config), fallback: index + 1 };
    if (!lineup.some((earlier) => earlier.identity.key === identity.key)) lineup.push({ config, identity });
  }
  lineups.set(role, lineup);
  return lineup;
}

/** Waits are kept by its key, so another agent in the same role inherits none. */
function identify({ agent, command, model, args, env }: RoleConfig): AgentIdentity {
  const setup = JSON.stringify([agent, command, model, args, Object.entries(env).sort()]);
  return { name: agent, key: createHash('sha256').update(setup).digest('hex').slice(0, 12), ...(model && { model }) };
}

/** Who takes the next turn: the first that is free, or else the one whose wait ends first. */
export function chooseAgent(lineup: Lineup, waitOf: WaitOf, now: number): Candidate & { wait?: Wait } {
  let earliest: (Candidate & { wait: Wait }) | undefined;
  for (const candidate of lineup) {
    const wait = waitOf(candidate.identity.key);
    if (wait?.isGivenUp) continue;
    if (!wait || wait.until <= now) return { ...candidate, wait };
    if (wait.until < (earliest?.wait.until ?? Infinity)) earliest = { ...candidate, wait };
    if (!makesWay(wait)) break;
  }
  // The other role gave up on all of them. This one pauses only on a failure of its own.
  return earliest ?? { ...lineup[0], wait: waitOf(lineup[0].identity.key) };
}

export function isAllGivenUp(lineup: Lineup, waitOf: WaitOf): boolean {
  return lineup.every(({ identity }) => waitOf(identity.key)?.isGivenUp);
}

/** For a sentence. The agent is named only where the role has several. */
export function nameInRole(role: Role, lineup: Lineup, identity: AgentIdentity): string {
  return lineup.length > 1 ? `the ${role} (${describeIdentity(identity)})` : `the ${role}`;
}

/** The candidate's place in the config, such as `executor.fallback.0`. */
export function configKey(role: Role, { identity: { fallback } }: Candidate): string {
  return fallback ? `${role}.fallback.${fallback - 1}` : role;
}

/** Only the reviewer may have none, and then nothing asks for them. */
export function settingsOf(config: Config, role: Role): RoleConfig {
  const settings = config[role];
  if (!settings) throw new Error(`No ${role} is configured.`);
  return settings;
}
