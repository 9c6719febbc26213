import type { Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { errorMessage } from '../../protocol/errors.ts';
import type { Adapter, TurnRequest } from '../adapter.ts';
import { classify, failure } from '../events/failures.ts';
import { fields, subjectOf, text } from '../events/json.ts';
import { JsonLines } from '../events/lines.ts';
import { AnswerText, NO_USAGE, type Report } from '../report.ts';
import { asPlainPrompt } from './flags.ts';

const AUTH_REQUIRED = -32000;
const MAX_NUDGES = 3;
const NUDGE = 'That call was refused: your role may not make it. Go on without it, and give your answer.';
const READING: acp.ToolKind[] = ['read', 'search', 'think'];

/** Any agent that speaks the Agent Client Protocol on its stdin and stdout. */
export const launch: Adapter = (request, report) => {
  // Not the SDK's own framing, which ends the connection on a long line and answers stray output with errors.
  const incoming = new TransformStream<acp.AnyMessage, acp.AnyMessage>();
  const writer = incoming.writable.getWriter();
  const lines = new JsonLines((message) => {
    if (message.jsonrpc) writer.write(message as acp.AnyMessage).catch(() => {});
  });
  let ended = false;
  let conversation: Promise<void> | undefined;

  async function talk(stdin: Writable): Promise<void> {
    const writable = new WritableStream({ write: (message) => void stdin.write(`${JSON.stringify(message)}\n`) });
    try {
      await new Session(request, report).run({ readable: incoming.readable, writable });
    } catch (error) {
      // An agent that died is told by its exit and its stderr.
      if (ended && !(error instanceof acp.RequestError)) return;
      const { code, data } = fields(error);
      const cause = `${errorMessage(error).replace(/^Internal error:? ?/, '')} ${text(fields(data).details)}`;
      report.fail(
        failure('acp', code === AUTH_REQUIRED ? 'auth' : classify(cause), cause.trim() || errorMessage(error)),
      );
    } finally {
      stdin.end();
    }
  }

  return {
    args: request.config.args,
    input(stdin) {
      conversation = talk(stdin);
    },
    lingerMs: 1000,
    read: (chunk) => lines.write(chunk),
    async end() {
      lines.flush();
      await new Promise(setImmediate);
      ended = true;
      writer.close().catch(() => {});
      await conversation;
    },
  };
};

class Session {
  readonly #request: TurnRequest;
  readonly #report: Report;
  readonly #answer = new AnswerText();
  readonly #kinds = new Map<string, acp.ToolKind>();
  /** False until the prompt is sent: a loaded session first replays its past. */
  #live = false;
  #refused = false;

  constructor(request: TurnRequest, report: Report) {
    this.#request = request;
    this.#report = report;
  }

  run(stream: acp.Stream): Promise<void> {
    return acp
      .client({ name: 'loopd' })
      .onRequest('session/request_permission', ({ params }) => this.#decide(params))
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
      stopReason === 'end_turn' && this.#refused && !this.#answer.text && nudges < MAX_NUDGES;
      nudges++
    ) {
      stopReason = await this.#send(agent, sessionId, NUDGE);
    }
    report.say(this.#answer.text);
    if (stopReason === 'end_turn') report.answer(this.#answer.text);
    else report.fail(failure('acp', stopReason === 'max_tokens' ? 'context' : 'crash', `it stopped: ${stopReason}`));
  }

  async #send(agent: acp.ClientContext, sessionId: string, text: string): Promise<acp.StopReason> {
    this.#refused = false;
    const prompt = [{ type: 'text', text }];
    const { stopReason } = await agent.request<acp.PromptResponse>('session/prompt', { sessionId, prompt });
    // Updates that came just before the response may still be on their way through the SDK.
    await new Promise(setImmediate);
    return stopReason;
  }

  async #open(agent: acp.ClientContext): Promise<string | undefined> {
    const { cwd, resume, readDirs, config, prompt } = this.#request;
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
    if (config.model) {
      const configId = configOptions?.find(({ category }) => category === 'model')?.id;
      if (!configId) throw new Error('it offers no choice of model. Remove `model` and pass its own flag in `args`');
      await agent.request('session/set_config_option', { sessionId, configId, value: config.model });
    }
    // A guess from the prompts' length, for the agents that never state the size of their context.
    const contextTokens = (resume?.contextTokens ?? 0) + Math.ceil(prompt.length / 4);
    const resumable = can?.loadSession || can?.sessionCapabilities?.resume;
    this.#report.progress(NO_USAGE, resumable ? { id: sessionId, contextTokens, reported: NO_USAGE } : null);
    return sessionId;
  }

  #update(update: acp.SessionUpdate): void {
    const report = this.#report;
    if (!this.#live) return;
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      this.#answer.add(update.content.text);
    } else if (update.sessionUpdate === 'tool_call') this.#noteCall(update);
    else if (update.sessionUpdate === 'usage_update' && report.conversation) {
      report.progress(NO_USAGE, { ...report.conversation, contextTokens: update.used });
    }
  }

  #noteCall({ toolCallId, kind, title, rawInput }: acp.ToolCallUpdate): void {
    if (this.#kinds.has(toolCallId)) return;
    this.#kinds.set(toolCallId, kind ?? 'other');
    this.#report.say(this.#answer.text);
    this.#answer.clear();
    this.#report.tool(kind ?? 'tool', subjectOf(rawInput) || (title ?? ''));
  }

  #decide({ toolCall, options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
    const { rights } = this.#request;
    this.#noteCall(toolCall);
    // A request to leave the project's folder is of the kind `other`; the call that it is for has the real one.
    const kind = (toolCall.kind !== 'other' && toolCall.kind) || (this.#kinds.get(toolCall.toolCallId) ?? 'other');
    const allowed = rights.kind !== 'read-only' || READING.includes(kind) || (rights.webTools && kind === 'fetch');
    // "Always" may be saved in the user's settings, so it is the last resort.
    const wanted = allowed ? ['allow_once', 'allow_always'] : ['reject_once'];
    const optionId = wanted.flatMap((want) => options.filter((option) => option.kind === want))[0]?.optionId;
    this.#refused ||= !allowed;
    if (!allowed || optionId === undefined)
      this.#report.deny(kind, subjectOf(toolCall.rawInput) || (toolCall.title ?? ''));
    return { outcome: optionId === undefined ? { outcome: 'cancelled' } : { outcome: 'selected', optionId } };
  }
}
