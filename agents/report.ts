import { type TimeLimit, timeLimit } from '../processes/awake.ts';
import { oneLine } from '../protocol/text.ts';
import { type Conversation, type Failure, MAX_ANSWER_BYTES, type TurnEvent, type TurnUsage } from '../protocol/turn.ts';

const MAX_DENIED = 50;
const MAX_EVENT_TEXT = 16_000;
const RETRY_MS = 5000;

export const NO_USAGE: TurnUsage = { tokens: 0, costUsd: 0 };

export const TOO_LARGE: Failure = {
  kind: 'too_large',
  message: `The answer is over the limit of ${MAX_ANSWER_BYTES / 1024} KiB. Answer briefly, and leave long output in files.`,
};

type Result = { text: string } | { failure: Failure } | 'cancelled';

/** What an adapter has learned of a turn so far. */
export class Report {
  usage = NO_USAGE;
  conversation: Conversation | null = null;
  toolCalls: number | null = 0;
  readonly denied: string[] = [];
  result: Result | undefined;
  /** How long the agent may stay alive after its result, saving its conversation. */
  lingerMs = 3000;
  /** The result can no longer change. */
  #final = false;
  #running = true;
  #lingering: TimeLimit | undefined;
  #doubt: TimeLimit | undefined;
  readonly #halt = new AbortController();
  readonly #onEvent: (event: TurnEvent) => void;

  constructor(onEvent: (event: TurnEvent) => void) {
    this.#onEvent = onEvent;
  }

  /** Fires when the process must be ended. */
  get halted(): AbortSignal {
    return this.#halt.signal;
  }

  tool(name: string, detail = ''): void {
    this.toolCalls = (this.toolCalls ?? 0) + 1;
    this.#onEvent({ type: 'tool', summary: describeCall(name, detail) });
  }

  deny(name: string, detail = ''): void {
    if (this.denied.length < MAX_DENIED) this.denied.push(describeCall(name, detail));
  }

  say(text: string): void {
    if (text.trim()) this.#onEvent({ type: 'text', text: text.slice(0, MAX_EVENT_TEXT) });
  }

  notice(text: string): void {
    this.#onEvent({ type: 'notice', text: oneLine(text, 300) });
  }

  /** For the log, once a run, so `text` must not vary from turn to turn. `overage` also notifies the user. */
  warn(kind: 'overage' | 'setup', text: string): void {
    this.#onEvent({ type: 'warning', kind, text: oneLine(text, 500) });
  }

  /** The CLI has replaced the conversation's past with a summary. */
  compacted(): void {
    this.#onEvent({ type: 'compacted' });
  }

  /** `usage` is all that this turn has spent so far. */
  progress(usage: TurnUsage, conversation: Conversation | null): void {
    this.usage = { tokens: Math.max(0, usage.tokens), costUsd: Math.max(0, Math.round(usage.costUsd * 1e9) / 1e9) };
    this.conversation = conversation;
    this.#onEvent({ type: 'progress', usage: this.usage, conversation });
  }

  answer(text: string): void {
    this.#conclude({ text });
  }

  fail(failure: Failure): void {
    this.#conclude({ failure });
  }

  /** Fails the turn and ends the process now. What the agent says as it goes changes nothing but the spend. */
  abort(failure: Failure): void {
    if (this.#final) return;
    this.result = { failure };
    this.#final = true;
    this.#halt.abort();
  }

  /** Ends the process for a reason of loopd's. A result that came first stands, as does a turn that has ended. */
  cut(reason: Result): void {
    if (!this.#running) return;
    this.result ??= reason;
    this.#final = true;
    this.#halt.abort();
  }

  /** Gives the CLI's next retry, due in `delayMs`, a moment to succeed; `heard` says that it did. */
  abortUnlessHeard(failure: Failure, delayMs: number): void {
    if (!this.#running) return;
    this.#doubt ??= timeLimit(Math.min(delayMs, RETRY_MS) + RETRY_MS, () => this.abort(failure));
  }

  heard(): void {
    this.#doubt?.clear();
    this.#doubt = undefined;
  }

  /** What looked like the result was not: the agent goes on. */
  reopen(): void {
    if (this.#final) return;
    this.result = undefined;
    this.#lingering?.clear();
    this.#lingering = undefined;
  }

  /** The process has ended; the last of its output may be still to come. */
  close(): void {
    this.#running = false;
    this.heard();
    this.#lingering?.clear();
  }

  #conclude(result: Result): void {
    if (this.#final) return;
    this.result = result;
    this.heard();
    if (this.#running) this.#lingering ??= timeLimit(this.lingerMs, () => this.cut(result));
  }
}

/** An answer that arrives in pieces. It stops growing once it is too large in any case. */
export class AnswerText {
  text = '';

  add(piece: string): void {
    if (this.text.length <= MAX_ANSWER_BYTES) this.text += piece;
  }

  clear(): void {
    this.text = '';
  }
}

function describeCall(name: string, detail: string): string {
  return oneLine(detail ? `${name}: ${detail.slice(0, 2000)}` : name);
}
