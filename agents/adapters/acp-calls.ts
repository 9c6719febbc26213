import type * as acp from '@agentclientprotocol/sdk';
import type { TurnRequest } from '../adapter.ts';
import { subjectOf } from '../events/json.ts';
import type { AnswerText, Report } from '../report.ts';

const READING: acp.ToolKind[] = ['read', 'search', 'think'];

/** Follows an ACP agent's tool calls, and answers its requests by the turn's rights. */
export class ToolCalls {
  refused = false;
  readonly #request: TurnRequest;
  readonly #report: Report;
  readonly #answer: AnswerText;
  readonly #kinds = new Map<string, acp.ToolKind>();
  readonly #asked = new Set<string>();

  constructor(request: TurnRequest, report: Report, answer: AnswerText) {
    this.#request = request;
    this.#report = report;
    this.#answer = answer;
  }

  follow(call: acp.ToolCallUpdate): void {
    const kind = this.#note(call);
    // A command that fails has run all the same.
    const ran = call.status === 'completed' || (call.status === 'failed' && kind === 'execute');
    if (!ran || this.#allows(kind) || this.#asked.has(call.toolCallId)) return;
    const cause = `The ${this.#request.role} should only read, but its agent ran a tool (${kind}) without asking.`;
    this.#report.warn('setup', `${cause} loopd can refuse only what it is asked: set the agent to ask first.`);
  }

  decide({ toolCall, options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
    const kind = this.#note(toolCall);
    const allowed = this.#allows(kind);
    this.#asked.add(toolCall.toolCallId);
    // "Always" may be saved in the user's settings, so it is the last resort.
    const wanted = allowed ? ['allow_once', 'allow_always'] : ['reject_once'];
    const optionId = wanted.flatMap((want) => options.filter((option) => option.kind === want))[0]?.optionId;
    this.refused ||= !allowed;
    if (!allowed || optionId === undefined)
      this.#report.deny(kind, subjectOf(toolCall.rawInput) || (toolCall.title ?? ''));
    return { outcome: optionId === undefined ? { outcome: 'cancelled' } : { outcome: 'selected', optionId } };
  }

  #allows(kind: acp.ToolKind): boolean {
    const { rights } = this.#request;
    return rights.kind !== 'read-only' || READING.includes(kind) || (rights.webTools && kind === 'fetch');
  }

  /** Reports a call when it is first seen, and gives its kind. */
  #note({ toolCallId, kind, title, rawInput }: acp.ToolCallUpdate): acp.ToolKind {
    if (!this.#kinds.has(toolCallId)) {
      this.#report.say(this.#answer.text);
      this.#answer.clear();
      this.#report.tool(kind ?? 'tool', subjectOf(rawInput) || (title ?? ''));
    }
    // A request to leave the project's folder is of the kind `other`; the call that it is for has the real one.
    const known = (kind !== 'other' && kind) || (this.#kinds.get(toolCallId) ?? 'other');
    this.#kinds.set(toolCallId, known);
    return known;
  }
}
