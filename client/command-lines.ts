import type { RunOptions } from '../daemon/backlog/run.ts';
import type { PairingOptions } from '../daemon/run.ts';
import type { Place } from '../notebooks/paths.ts';

/** The words that have another process do what these options say. */

export type StartRequest = Omit<PairingOptions, 'observe' | 'signal'>;
export type BacklogRequest = Omit<RunOptions, 'observe' | 'signal' | 'preflight'>;

export function startArguments({ project, pairing, dir }: Place, request: StartRequest): string[] {
  const { agents, base, at, until, config, worktree, noWait } = request;
  const flags = asFlags({ notebook: dir, ...agents, base, at, until, config, worktree, 'no-wait': noWait });
  return ['start', ...flags, '--', project, pairing];
}

export function runFlags({ jobs, into, at, until, costUsd, tokens, config, noWait }: BacklogRequest): string[] {
  return asFlags({ jobs, into, at, until, 'cost-usd': costUsd, tokens, config, 'no-wait': noWait });
}

function asFlags(values: Record<string, string | number | boolean | undefined>): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === undefined || value === false ? [] : value === true ? `--${name}` : `--${name}=${value}`,
  );
}
