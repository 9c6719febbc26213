import * as acp from '@agentclientprotocol/sdk';
import type { FailureKind } from '../../protocol/turn.ts';
import type { TurnRequest } from '../adapter.ts';
import { failure } from '../events/failures.ts';
import { AnswerText, NO_USAGE, type Report } from '../report.ts';
import { ToolCalls } from './acp-calls.ts';
import { chooseOptions } from './acp-options.ts';
import { Spend } from './acp-spend.ts';
import { asPlainPrompt } from './flags.ts';

export const AUTH_REQUIRED = -32000;
const MAX_NUDGES = 3;
const NUDGE = 'That call was refused: your role may not make it. Go on without it, and give your answer.';
const STOPS: Partial<Record<acp.StopReason, FailureKind>> = { max_tokens: 'context', refusal: 'refusal' };

/** One turn's talk with an ACP agent. */
export class Session {
  readonly #request: TurnRequest;
  readonly #report: Report;
  readonly #answer = new AnswerText();
  readonly #calls: ToolCalls;
  readonly #spend: Spend;
  /** False until the prompt is sent: a loaded session first replays its past. */
  #live = false;

  constructor(request: TurnRequest, report: Report) {
    this.#request = request;
    this.#report = report;
    this.#calls = new ToolCalls(request, report, this.#answer);
    this.#spend = new Spend(report);
  }

  run(stream: acp.Stream): Promise<void> {
    return acp
      .client({ name: 'loopd' })
      .onRequest('session/request_permission', ({ params }) => this.#calls.decide(params))
      .onNotification('session/update', ({ params }) => this.#update(params.update))
      .connectWith(stream, (agent) => this.#prompt(agent));
  }

  async #prompt(agent: acp.ClientContext): Promise<void> {
    const report = this.#report;
    const sessionId = await this.#open(agent);
    if (sessionId === undefined) return;
    await new Promise(setImmediate);
    this.#live = true;
    let stopReason = await this.#send(agent, sessionId, asPlainPrompt(this.#request.prompt));
    // Some agents end their turn at a refusal, without a word, to hear what the user wants instead.
    for (
      let nudges = 0;
      stopReason === 'end_turn' && this.#calls.refused && !this.#answer.text && nudges < MAX_NUDGES;
      nudges++
    ) {
      stopReason = await this.#send(agent, sessionId, NUDGE);
    }
    report.say(this.#answer.text);
    if (stopReason === 'end_turn') report.answer(this.#answer.text);
    else report.fail(failure('acp', STOPS[stopReason] ?? 'crash', `it stopped: ${stopReason}`));
  }

  async #send(agent: acp.ClientContext, sessionId: string, text: string): Promise<acp.StopReason> {
    this.#calls.refused = false;
    const prompt = [{ type: 'text', text }];
    const response = await agent.request<acp.PromptResponse>('session/prompt', { sessionId, prompt });
    // Updates that came just before the response may still be on their way through the SDK.
    await new Promise(setImmediate);
    this.#spend.countTokens(response);
    return response.stopReason;
  }

  async #open(agent: acp.ClientContext): Promise<string | undefined> {
    const { cwd, resume, readDirs, prompt } = this.#request;
    const hello = { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} };
    const { agentCapabilities: can } = await agent.request<acp.InitializeResponse>('initialize', hello);
    const additionalDirectories = can?.sessionCapabilities?.additionalDirectories ? readDirs : undefined;
    const place = { cwd, mcpServers: [], additionalDirectories };
    let session: acp.NewSessionResponse;
    try {
      const method = can?.sessionCapabilities?.resume ? 'session/resume' : 'session/load';
      if (!resume) session = await agent.request('session/new', place);
      else session = { ...(await agent.request(method, { ...place, sessionId: resume.id })), sessionId: resume.id };
    } catch (error) {
      if (!resume || !(error instanceof acp.RequestError) || error.code === AUTH_REQUIRED) throw error;
      this.#report.fail(failure('acp', 'conversation', error.message));
      return undefined;
    }
    const { sessionId, configOptions } = session;
    await chooseOptions(agent, sessionId, configOptions, this.#request, this.#report);
    // A guess from the prompts' length, for the agents that never state the size of their context.
    const contextTokens = (resume?.contextTokens ?? 0) + Math.ceil(prompt.length / 4);
    const resumable = can?.loadSession || can?.sessionCapabilities?.resume;
    const reported = resume?.reported ?? NO_USAGE;
    this.#report.progress(NO_USAGE, resumable ? { id: sessionId, contextTokens, reported } : null);
    return sessionId;
  }

  #update(update: acp.SessionUpdate): void {
    if (!this.#live) return;
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      this.#answer.add(update.content.text);
    } else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      this.#calls.follow(update);
    } else if (update.sessionUpdate === 'usage_update') this.#spend.update(update);
  }
}
