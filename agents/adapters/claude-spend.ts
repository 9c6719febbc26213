import type { Conversation, TurnUsage } from '../../protocol/turn.ts';
import { amount, type Fields, fields, text, total } from '../events/json.ts';
import { NO_USAGE } from '../report.ts';

const COUNTS = ['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens', 'output_tokens'];
const ONE_HOUR_WRITES = 'ephemeral_1h_input_tokens';
const MODEL_COUNTS = ['inputTokens', 'cacheCreationInputTokens', 'cacheReadInputTokens', 'outputTokens'];

/** Dollars for a million input tokens, and for as many read from the cache, as Claude Code 2.1 counts them. */
const PRICES: [model: RegExp, input: number, cached: number][] = [
  [/haiku-4/, 1, 0.1],
  // Its price for long prompts; a short one costs a fifth.
  [/haiku/, 0.5, 0.05],
  [/fable-5(?!-\d\b)/, 10, 1],
  [/fable/, 8, 0.2],
  [/sonnet-4/, 3, 0.3],
  [/sonnet-5(?!-\d\b)/, 2, 0.2],
  [/sonnet/, 2, 0.1],
  [/opus-(4|5(?!-\d\b))/, 5, 0.5],
];

function costOf({ model, counts }: Reply): number {
  const [, input = 4, cached = 0.2] = PRICES.find(([name]) => name.test(model)) ?? [];
  const count = (kind: string) => counts[kind] ?? 0;
  // A write to the one-hour cache is among the cache writes, and costs double in place of a quarter more.
  const writes = 1.25 * count('cache_creation_input_tokens') + 0.75 * count(ONE_HOUR_WRITES);
  const asInput = count('input_tokens') + writes + 5 * count('output_tokens');
  return (asInput * input + count('cache_read_input_tokens') * cached) / 1e6;
}

function sumOfModels(usageByModel: unknown, ...keys: string[]): number {
  return Object.values(fields(usageByModel)).reduce((sum: number, usage) => sum + total(usage, ...keys), 0);
}

interface Reply {
  id: string;
  model: string;
  counts: Record<string, number>;
}

/**
 * One turn's spend. Claude Code states the cost only in its result, so until then it is estimated from the tokens:
 * a turn that is killed must not count as free.
 */
export class ClaudeSpend {
  usage: TurnUsage = NO_USAGE;
  readonly conversation: Omit<Conversation, 'id'>;
  /** The reply in progress, of the agent ('') and of each subagent. */
  readonly #replies = new Map<string, Reply>();
  #stated = NO_USAGE;

  constructor(resume: Conversation | null) {
    this.conversation = { contextTokens: resume?.contextTokens ?? 0, reported: resume?.reported ?? NO_USAGE };
  }

  /** Takes a reply's counts, which several events repeat as they grow. Returns whether they added anything. */
  count(agent: string, message: Fields): boolean {
    let reply = this.#replies.get(agent);
    if (!reply || (message.id && message.id !== reply.id)) {
      reply = { id: text(message.id), model: text(message.model), counts: {} };
      this.#replies.set(agent, reply);
    }
    const before = { tokens: total(reply.counts, ...COUNTS), costUsd: costOf(reply) };
    const counts = { ...fields(message.usage), ...fields(fields(message.usage).cache_creation) };
    for (const kind of [...COUNTS, ONE_HOUR_WRITES]) {
      reply.counts[kind] = Math.max(reply.counts[kind] ?? 0, amount(counts[kind]));
    }
    const more = total(reply.counts, ...COUNTS) - before.tokens;
    if (more === 0) return false;
    this.usage = { tokens: this.usage.tokens + more, costUsd: this.usage.costUsd + costOf(reply) - before.costUsd };
    if (!agent) this.conversation.contextTokens = total(reply.counts, ...COUNTS);
    return true;
  }

  /** A result's `total_cost_usd` and `modelUsage` cover the whole conversation. */
  replaceEstimateWithResult(result: Fields): void {
    const before = this.conversation.reported;
    const running = { tokens: sumOfModels(result.modelUsage, ...MODEL_COUNTS), costUsd: amount(result.total_cost_usd) };
    const growth = (key: keyof TurnUsage) => (running[key] >= before[key] ? running[key] - before[key] : running[key]);
    // A conversation that an earlier loopd saved has no total of tokens.
    const newTokens = before.tokens > 0 || before.costUsd === 0 ? growth('tokens') : 0;
    const own = result.model_usage_since_last_result;
    // `usage` comes last, as it leaves out subagents and compaction.
    const tokens = sumOfModels(own, ...MODEL_COUNTS) || newTokens || total(result.usage, ...COUNTS);
    const costUsd = sumOfModels(own, 'costUSD') || growth('costUsd');
    if (tokens === 0 && costUsd === 0) return;
    this.#stated = { tokens: this.#stated.tokens + tokens, costUsd: this.#stated.costUsd + costUsd };
    // A reply that was cut short is in no result, but its tokens were used.
    this.usage = { ...this.#stated, tokens: Math.max(this.#stated.tokens, this.usage.tokens) };
    this.conversation.reported = running;
    if (this.#replies.size === 0 || this.conversation.contextTokens === 0) {
      this.conversation.contextTokens = Math.round(tokens / (amount(result.num_turns) || 1));
    }
  }
}
