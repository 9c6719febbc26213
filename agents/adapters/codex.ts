import type { Adapter } from '../adapter.ts';
import { classify, failure, replacedConversation } from '../events/failures.ts';
import { followFile } from '../events/follow.ts';
import { type Fields, fields, list, text } from '../events/json.ts';
import { JsonLines } from '../events/lines.ts';
import { codexArguments } from './codex-arguments.ts';
import { findRollout } from './codex-home.ts';
import { watchRetries } from './codex-retries.ts';
import { followSubAgents, tokensOf } from './codex-tokens.ts';

const BLOCKED = /^.*(Read-only file system|Operation not permitted)/m;
const UNTRUSTED =
  "codex ignores this project's .codex/config.toml, as you have not trusted the project. To load it, run `codex` there and trust it.";

export const launch: Adapter = async (request, report, context) => {
  const { resume, rights } = request;
  const began = new Date().toISOString();
  const sandboxed = rights.kind !== 'unrestricted';
  // Codex counts tokens over the whole thread.
  const before = resume?.reported.tokens ?? 0;
  let threadTokens = before;
  let contextTokens = 0;
  let id = resume?.id;
  let answer = '';
  let lastError = '';
  /** Blocked commands that had no event. */
  let unseenCalls = 0;
  const started = new Set<unknown>();
  const retries = watchRetries(request, report);
  const subAgentTokens = followSubAgents(context.env, began);

  // The event stream has no usage before the turn's end, no size of the context, and nothing on a blocked command.
  const readRollout = followFile(
    () => id && findRollout(context.env, id),
    ({ type: record, payload, timestamp }) => {
      const { type, info, output } = fields(payload);
      if (type === 'token_count' && info) {
        threadTokens = Math.max(threadTokens, tokensOf(fields(info).total_token_usage));
        contextTokens = tokensOf(fields(info).last_token_usage);
      }
      if (text(timestamp) < began) return;
      if (record === 'compacted') report.compacted();
      if (!sandboxed || !/exited with code [1-9]/.test(text(output))) return;
      const blocked = BLOCKED.exec(text(output))?.[0];
      if (blocked) report.deny('shell', blocked);
      if (blocked) unseenCalls++;
    },
  );

  function progress(): void {
    readRollout();
    if (!id) return;
    const ownTokens = threadTokens - before;
    const tokens = ownTokens + subAgentTokens(id);
    if (report.conversation?.id === id && tokens === report.usage.tokens) return;
    // Without the rollout: a turn's tokens are the context's size once for each request.
    const size = contextTokens || Math.round(ownTokens / ((report.toolCalls ?? 0) + 1));
    report.progress(
      { tokens, costUsd: 0 },
      { id, contextTokens: size, reported: { tokens: threadTokens, costUsd: 0 } },
    );
  }

  function onItem(item: Fields, completed: boolean): void {
    const call = describeTool(item);
    if (call && !started.delete(item.id)) {
      report.tool(...call);
      if (!completed) started.add(item.id);
    }
    if (item.exit_code && BLOCKED.test(text(item.aggregated_output))) unseenCalls--;
    if (call && item.status === 'declined') report.deny(...call);
    if (item.type === 'agent_message' && completed) {
      answer = text(item.text);
      report.say(answer);
    }
    progress();
  }

  const fail = (cause: string) => report.fail(failure('codex', classify(cause), cause));
  const lines = new JsonLines((event) => {
    if (event.type !== 'error') retries.clear();
    if (event.type === 'thread.started') {
      if (resume && event.thread_id !== resume.id) return report.abort(replacedConversation('codex'));
      id = text(event.thread_id);
      progress();
    } else if (event.type === 'item.started' || event.type === 'item.completed') {
      onItem(fields(event.item), event.type === 'item.completed');
    } else if (event.type === 'turn.completed') {
      const reported = tokensOf(event.usage);
      threadTokens = reported >= before ? reported : before + reported;
      progress();
      report.answer(answer);
    } else if (event.type === 'turn.failed') fail(text(fields(event.error).message));
    else if (event.type === 'error') {
      lastError = text(event.message);
      if (lastError.startsWith('Reconnecting')) retries.announce(lastError);
    }
  });

  return {
    args: await codexArguments(request, context),
    input: request.prompt,
    read: (chunk) => lines.write(chunk),
    readErrors(chunk) {
      if (chunk.includes('Untrusted project-local configuration')) report.warn('setup', UNTRUSTED);
      for (const [, reason] of chunk.toString().matchAll(/error=patch rejected: (.*)/g)) {
        report.tool('apply_patch');
        report.deny('apply_patch', reason);
      }
    },
    end({ exitCode }, stderr) {
      lines.flush();
      retries.clear();
      progress();
      report.toolCalls = (report.toolCalls ?? 0) + Math.max(0, unseenCalls);
      if (report.result) return;
      const unknown = /no rollout found.*/.exec(stderr)?.[0];
      if (unknown) report.fail(failure('codex', 'conversation', unknown));
      else if (stderr.includes('input_too_large')) report.fail(failure('codex', 'context', 'the prompt is too long'));
      else if (exitCode && lastError && classify(lastError) !== 'crash') fail(lastError);
    },
  };
};

function describeTool(item: Fields): [name: string, detail: string] | undefined {
  switch (item.type) {
    case 'command_execution':
      return ['shell', text(item.command).replace(/^\S*sh -l?c (['"]?)(.*)\1$/s, '$2')];
    case 'file_change':
      return ['edit', list(item.changes).reduce<string>((all, change) => `${all} ${text(fields(change).path)}`, '')];
    case 'web_search':
      return ['web_search', text(item.query)];
    case 'mcp_tool_call':
      return [`${text(item.server)}.${text(item.tool)}`, ''];
    case 'collab_tool_call':
      return [text(item.tool), ''];
    default:
      return undefined;
  }
}
