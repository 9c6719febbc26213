import type { Adapter } from '../adapter.ts';
import { failure, replacedConversation } from '../events/failures.ts';
import { amount, type Fields, fields, list, subjectOf, text } from '../events/json.ts';
import { JsonLines } from '../events/lines.ts';
import { ClaudeAnswer } from './claude-answer.ts';
import { claudeFailure, isLoginError } from './claude-errors.ts';
import { claudeInvocation } from './claude-invocation.ts';
import { ClaudeSpend } from './claude-spend.ts';

const OVERAGE = "claude is past its subscription's limit, and goes on with paid usage credits.";

export const launch: Adapter = (request, report, context) => {
  const { resume } = request;
  const invocation = claudeInvocation(request, context);
  const answer = new ClaudeAnswer();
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
    } else if (event.subtype === 'api_retry') onRetry(event);
    else if (event.subtype === 'compact_boundary' && !event.parent_tool_use_id) report.compacted();
  }

  function onRetry(event: Fields): void {
    const cause = `${text(event.error)} (status ${event.error_status ?? 'none'})`;
    // With CLAUDE_CODE_RETRY_WATCHDOG it would sit out the limit, and with it the turn's time.
    const limitEndsAt = amount(fields(event.usage_limit).resets_at) * 1000;
    if (limitEndsAt) report.abort(failure('claude', 'usage_limit', cause, limitEndsAt));
    else if (!isLoginError(event.error, event.error_status)) report.notice(`claude is retrying: ${cause}`);
    // Its ten retries take minutes. A login that has only expired is renewed by the first of them.
    else if (++loginErrors > 1) report.abort(failure('claude', 'auth', cause));
    else report.abortUnlessHeard(failure('claude', 'auth', cause), amount(event.retry_delay_ms));
  }

  function onAssistant(event: Fields): void {
    apiError = text(event.error);
    if (apiError) return;
    onMessage(event, fields(event.message));
    for (const block of list(fields(event.message).content).map(fields)) {
      if (block.type === 'tool_use') report.tool(text(block.name), subjectOf(block.input));
      else if (block.type === 'text' && !event.parent_tool_use_id) report.say(text(block.text));
      if (!event.parent_tool_use_id) answer.addBlock(block);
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

  function onStreamEvent(event: Fields): void {
    const part = fields(event.event);
    if (part.type === 'message_start') onMessage(event, fields(part.message));
    else if (part.type === 'message_delta') onMessage(event, part);
    if (event.parent_tool_use_id) return;
    if (part.type === 'message_start') answer.startMessage();
    else if (part.type === 'message_delta') answer.endMessage(text(fields(part.delta).stop_reason));
  }

  function onRateLimit(info: Fields): void {
    if (info.isUsingOverage) report.warn('overage', OVERAGE);
    resetAt = (info.status === 'rejected' && !info.isUsingOverage && amount(info.resetsAt) * 1000) || undefined;
  }

  function onResult(event: Fields): void {
    id ??= text(event.session_id) || undefined;
    spend.replaceEstimateWithResult(event);
    progress();
    for (const call of list(event.permission_denials)) deny(fields(call));
    if (event.is_error || (event.subtype ?? 'success') !== 'success') {
      report.fail(claudeFailure(event, apiError, resetAt));
    } else if (resume && id && id !== resume.id) report.fail(replacedConversation('claude'));
    else report.answer(answer.choose(text(event.result)));
  }

  const lines = new JsonLines((event) => {
    if (event.type === 'system') onSystem(event);
    else if (event.type === 'assistant') onAssistant(event);
    else if (event.type === 'user') onToolResults(event);
    else if (event.type === 'result') onResult(event);
    else if (event.type === 'stream_event') onStreamEvent(event);
    else if (event.type === 'rate_limit_event') onRateLimit(fields(event.rate_limit_info));
  });

  return {
    ...invocation,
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
