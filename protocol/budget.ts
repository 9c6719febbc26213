import type { Limits } from './config/schema.ts';
import { formatDuration } from './duration.ts';
import type { Spend } from './stored/values.ts';
import { plural } from './text.ts';

export type { Spend };

/** A spend as `--json` and state.json spell it. */
export interface Usage {
  turns: number;
  run_time_ms: number;
  tokens: number;
  cost_usd: number;
}

/** How often a running turn's time is journalled, which bounds what a crash can leave uncounted. */
export const PROGRESS_MS = 30_000;

export const NO_SPEND: Spend = { turns: 0, runMs: 0, tokens: 0, costUsd: 0 };

export function addSpend(total: Spend, more: Partial<Spend>): Spend {
  return {
    turns: total.turns + (more.turns ?? 0),
    runMs: total.runMs + (more.runMs ?? 0),
    tokens: total.tokens + (more.tokens ?? 0),
    // Rounded, or ten turns of $0.10 would stay under $1.
    costUsd: Math.round((total.costUsd + (more.costUsd ?? 0)) * 1e9) / 1e9,
  };
}

export function usageOf({ turns, runMs, tokens, costUsd }: Spend): Usage {
  return { turns, run_time_ms: runMs, tokens, cost_usd: costUsd };
}

export function spendOf({ turns, run_time_ms, tokens, cost_usd }: Usage): Spend {
  return { turns, runMs: run_time_ms, tokens, costUsd: cost_usd };
}

/** Names the limit that forbids another turn, if one does. */
export function limitReached(spend: Spend, limits: Limits): string | undefined {
  const { turns, run_time, cost_usd = Infinity, tokens = Infinity } = limits;
  if (spend.costUsd >= cost_usd) return `limits.cost_usd reached (${dollars(spend.costUsd)} of ${dollars(cost_usd)})`;
  if (spend.tokens >= tokens) return `limits.tokens reached (${spend.tokens} of ${tokens})`;
  if (spend.turns >= turns) return `limits.turns reached (${spend.turns} of ${turns})`;
  if (spend.runMs < run_time) return undefined;
  return `limits.run_time reached (${formatDuration(spend.runMs)} of ${formatDuration(run_time)})`;
}

export function describeSpend({ turns, runMs, tokens, costUsd }: Spend): string {
  const parts = [plural(turns, 'turn'), formatDuration(runMs)];
  if (tokens) parts.push(`${String(tokens).replace(/\B(?=(\d{3}){1,7}$)/g, ',')} tokens`);
  if (costUsd) parts.push(dollars(costUsd));
  return parts.join(', ');
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.1 ? 3 : 2)}`;
}
