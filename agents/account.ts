import { createHash } from 'node:crypto';
import type { RoleConfig } from '../protocol/config/schema.ts';
import { cliOf } from './registry.ts';

/** Stands for the account that an agent's turns are charged to, and holds none of its secrets. */
export function accountOf({ agent, command, env }: RoleConfig): string {
  const cli = cliOf(agent);
  const names = ['HOME', ...(cli?.keys ?? []), ...(cli?.accountVariables ?? []), ...Object.keys(env)];
  const values = [...new Set(names)].sort().map((name) => [name, env[name] ?? process.env[name]]);
  // Of a program that loopd does not know, only its command tells which provider it uses.
  return digest([agent, cli ? null : command, values]);
}

export function digest(parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 24);
}
