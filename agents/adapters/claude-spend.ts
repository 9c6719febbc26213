import type { Conversation, TurnUsage } from '../../protocol/turn.ts';
import { amount, type Fields, fields, text, total } from '../events/json.ts';
import { NO_USAGE } from '../report.ts';

/** Each kind of token with its price, as a multiple of an input token's. */
const WEIGHTS = {
  input_tokens: 1,
  cache_creation_input_tokens: 1.25,
  cache_read_input_tokens: 0.05,
  output_tokens: 5,
};
const COUNTS = Object.keys(WEIGHTS);
const MODEL_COUNTS = ['inputTokens', 'cacheCreationInputTokens', 'cacheReadInputTokens', 'outputTokens'];

/** Dollars for a million input tokens, as Claude Code 2.1 prices its current models. */
function inputPrice(model: string): number {
  if (model.includes('haiku')) return 1;
  return model.includes('sonnet') ? 2 : 4;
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
    let { tokens, costUsd } = this.usage;
    for (const [kind, weight] of Object.entries(WEIGHTS)) {
      const more = amount(amount(fields(message.usage)[kind]) - (reply.counts[kind] ?? 0));
      reply.counts[kind] = (reply.counts[kind] ?? 0) + more;
      tokens += more;
      costUsd += (more * weight * inputPrice(reply.model)) / 1e6;
    }
    if (tokens === this.usage.tokens) return false;
    this.usage = { tokens, costUsd };
    if (!agent) this.conversation.contextTokens = total(reply.counts, ...COUNTS);
    return true;
  }

  /** A result's `total_cost_usd` covers the whole conversation. */
  replaceEstimateWithResult(result: Fields): void {
    const before = this.conversation.reported.costUsd;
    const running = amount(result.total_cost_usd);
    const models = Object.values(fields(result.model_usage_since_last_result));
    const sum = (...keys: string[]) => models.reduce((all: number, model) => all + total(model, ...keys), 0);
    const tokens = sum(...MODEL_COUNTS) || total(result.usage, ...COUNTS);
    const costUsd = sum('costUSD') || (running >= before ? running - before : running);
    if (tokens === 0 && costUsd === 0) return;
    this.#stated = { tokens: this.#stated.tokens + tokens, costUsd: this.#stated.costUsd + costUsd };
    // A reply that was cut short is in no result, but its tokens were used.
    this.usage = { ...this.#stated, tokens: Math.max(this.#stated.tokens, this.usage.tokens) };
    this.conversation.reported = { tokens: 0, costUsd: running };
    if (this.#replies.size === 0 || this.conversation.contextTokens === 0) {
      this.conversation.contextTokens = Math.round(tokens / (amount(result.num_turns) || 1));
    }
  }
}
