import type { Adapter, TurnRequest } from '../adapter.ts';
import { failure, replacedConversation } from '../events/failures.ts';
import { amount, type Fields, fields, list, subjectOf, text } from '../events/json.ts';
import { JsonLines } from '../events/lines.ts';
import { claudeFailureKind, isLoginError } from './claude-errors.ts';
import { ClaudeSpend } from './claude-spend.ts';
import { asPlainPrompt, flag } from './flags.ts';
import { writableFolders } from './writable.ts';

const READ_TOOLS = 'Read,Grep,Glob';
const WEB_TOOLS = 'WebSearch,WebFetch';

export const launch: Adapter = (request, report) => {
  const { resume, limits } = request;
  const spend = new ClaudeSpend(resume);
  const denied = new Set<unknown>();
  let id: string | undefined;
  let apiError = '';
  let resetAt: number | undefined;
  let loginErrors = 0;

  const progress = () => report.progress(spend.usage, id ? { id, ...spend.conversation } : resume);
  const deny = (call: Fields) => {
    if (call.tool_use_id && denied.has(call.tool_use_id)) return;
    denied.add(call.tool_use_id);
    report.deny(text(call.tool_name), subjectOf(call.tool_input));
  };

  function onSystem(event: Fields): void {
    if (event.subtype === 'init' && text(event.session_id)) {
      id = text(event.session_id);
      if (resume && id !== resume.id) report.abort(replacedConversation('claude'));
      else progress();
    } else if (event.subtype === 'api_retry') {
      const cause = `${text(event.error)} (status ${event.error_status ?? 'none'})`;
      // Its ten retries take minutes. A login that has only expired is renewed by the first of them.
      if (!isLoginError(event.error, event.error_status)) report.notice(`claude is retrying: ${cause}`);
      else if (++loginErrors > 1) report.abort(failure('claude', 'auth', cause));
      else report.abortUnlessHeard(failure('claude', 'auth', cause), amount(event.retry_delay_ms));
    }
  }

  function onAssistant(event: Fields): void {
    apiError = text(event.error);
    if (apiError) return;
    onMessage(event, fields(event.message));
    for (const block of list(fields(event.message).content).map(fields)) {
      if (block.type === 'tool_use') report.tool(text(block.name), subjectOf(block.input));
      else if (block.type === 'text' && !event.parent_tool_use_id) report.say(text(block.text));
    }
  }

  /** A tool that the role lacks is not among the result's denials. */
  function onToolResults(event: Fields): void {
    for (const { is_error, content, tool_use_id } of list(fields(event.message).content).map(fields)) {
      const tool_name = is_error && /^<tool_use_error>Error: No such tool available: ([\w-]+)/.exec(text(content))?.[1];
      if (tool_name) deny({ tool_name, tool_use_id });
    }
  }

  function onMessage(event: Fields, message: Fields): void {
    loginErrors = 0;
    report.heard();
    if (spend.count(text(event.parent_tool_use_id), message)) progress();
  }

  function onResult(event: Fields): void {
    id ??= text(event.session_id) || undefined;
    spend.replaceEstimateWithResult(event);
    progress();
    for (const call of list(event.permission_denials)) deny(fields(call));
    if (event.is_error || (event.subtype ?? 'success') !== 'success') {
      const cause = text(event.result) || list(event.errors).map(text).join(' ') || text(event.subtype);
      report.fail(failure('claude', claudeFailureKind(event, apiError, cause), cause, resetAt));
    } else if (resume && id && id !== resume.id) report.fail(replacedConversation('claude'));
    else report.answer(text(event.result));
  }

  const lines = new JsonLines((event) => {
    if (event.type === 'system') onSystem(event);
    else if (event.type === 'assistant') onAssistant(event);
    else if (event.type === 'user') onToolResults(event);
    else if (event.type === 'result') onResult(event);
    else if (event.type === 'stream_event') {
      const part = fields(event.event);
      if (part.type === 'message_start') onMessage(event, fields(part.message));
      else if (part.type === 'message_delta') onMessage(event, part);
    } else if (event.type === 'rate_limit_event') {
      const info = fields(event.rate_limit_info);
      resetAt = (info.status === 'rejected' && amount(info.resetsAt) * 1000) || undefined;
    }
  });

  return {
    args: argumentsFor(request),
    env: {
      // A background task would keep the process alive after its result.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      BASH_DEFAULT_TIMEOUT_MS: `${limits.check_time}`,
      BASH_MAX_TIMEOUT_MS: `${limits.check_time}`,
    },
    input: asPlainPrompt(request.prompt),
    // On SIGINT it reports what the turn has cost; on SIGTERM it does not.
    stopSignal: 'SIGINT',
    read: (chunk) => lines.write(chunk),
    end(_, stderr) {
      lines.flush();
      const unknown = /No conversation found.*/.exec(stderr)?.[0];
      if (!report.result && unknown) report.fail(failure('claude', 'conversation', unknown));
    },
  };
};

function argumentsFor(request: TurnRequest): string[] {
  const { config, resume, budgetUsd } = request;
  return [
    ...config.args,
    // Partial messages tell a long reply from silence, and carry its token count.
    ...['-p', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'],
    ...flag('--model', config.model),
    ...flag('--resume', resume?.id),
    ...flag('--max-budget-usd', budgetUsd === undefined ? undefined : `${Math.max(budgetUsd, 0.0001)}`),
    ...rightsArguments(request),
  ];
}

function rightsArguments(request: TurnRequest): string[] {
  const { rights, readDirs = [] } = request;
  switch (rights.kind) {
    case 'read-only':
      return [...readingTools(rights.webTools), ...readDirs.flatMap((dir) => ['--add-dir', dir])];
    case 'sandboxed':
      return [...writingTools(rights.network), '--settings', sandboxSettings(request, rights.network)];
    case 'unrestricted':
      return writingTools(true);
  }
}

/** Only the list of tools holds against a user's allow rules; hooks and MCP servers could write too. */
function readingTools(web: boolean): string[] {
  return [
    ...['--permission-mode', 'dontAsk', '--strict-mcp-config', '--settings', '{"disableAllHooks":true}'],
    ...(web ? ['--tools', `${READ_TOOLS},${WEB_TOOLS}`, '--allowedTools', WEB_TOOLS] : ['--tools', READ_TOOLS]),
  ];
}

/** Not `bypassPermissions`, which is refused as root. */
function writingTools(web: boolean): string[] {
  return ['--permission-mode', 'acceptEdits', '--allowedTools', web ? `Bash,Read,${WEB_TOOLS}` : 'Bash,Read'];
}

function sandboxSettings(request: TurnRequest, network: boolean): string {
  const sandbox = {
    enabled: true,
    failIfUnavailable: true,
    autoAllowBashIfSandboxed: true,
    allowUnsandboxedCommands: false,
    filesystem: { allowWrite: writableFolders(request) },
    ...(network && { network: { allowedDomains: ['*'], allowLocalBinding: true } }),
  };
  return JSON.stringify({ sandbox });
}
