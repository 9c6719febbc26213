import { createHash } from 'node:crypto';
import type { RoleConfig } from '../config/schema.ts';
import type { AgentIdentity } from '../stored/values.ts';

/** Why an agent gets no turn for now. */
export interface Wait {
  /** 0 once it is over. */
  until: number;
  why: string;
  /** In a row, which sets the next backoff. */
  usageLimits: number;
}

const identities = new WeakMap<RoleConfig, AgentIdentity>();

/** Waits are kept by its key and conversations by its name, so another agent in the same role inherits neither. */
export function identify(config: RoleConfig): AgentIdentity {
  const known = identities.get(config);
  if (known) return known;
  const { agent, command, model, args, env } = config;
  const setup = JSON.stringify([agent, command, model, args, Object.entries(env).sort()]);
  const identity = { name: agent, key: createHash('sha256').update(setup).digest('hex').slice(0, 12) };
  identities.set(config, identity);
  return identity;
}
