import type * as acp from '@agentclientprotocol/sdk';
import { amount, fields } from '../events/json.ts';
import type { Report } from '../report.ts';

/** Records what an ACP agent says that it spent. */
export class Spend {
  readonly #report: Report;
  #sessionCost: number | undefined;

  constructor(report: Report) {
    this.#report = report;
  }

  /** `usage` is not in the stable protocol. The agents that send it count one prompt's tokens, not the session's. */
  countTokens(response: acp.PromptResponse): void {
    const { usage, conversation } = this.#report;
    const tokens = amount(fields(fields(response).usage).totalTokens);
    this.#report.progress({ ...usage, tokens: usage.tokens + tokens }, conversation);
  }

  update({ used, cost }: acp.UsageUpdate): void {
    const { usage, conversation } = this.#report;
    const before = this.#sessionCost ?? conversation?.reported.costUsd ?? 0;
    const now = (cost?.currency === 'USD' && amount(cost.amount)) || before;
    this.#sessionCost = now;
    // The cost is the session's total. One that falls has been counted afresh, since the agent's restart.
    const costUsd = usage.costUsd + (now < before ? now : now - before);
    const reported = { tokens: 0, costUsd: now };
    this.#report.progress({ ...usage, costUsd }, conversation && { ...conversation, contextTokens: used, reported });
  }
}
