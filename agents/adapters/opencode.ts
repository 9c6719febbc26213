import { type Adapter, type Environment, LaunchRefused } from '../adapter.ts';
import { classify, failure, replacedConversation } from '../events/failures.ts';
import { amount, type Fields, fields, parseJson, subjectOf, text, total } from '../events/json.ts';
import { JsonLines } from '../events/lines.ts';
import { AnswerText, NO_USAGE } from '../report.ts';
import { flag } from './flags.ts';

const READER = 'loopd-reader';
const REFUSAL = /^(Model tried to call unavailable tool|The user (rejected permission|has specified a rule))/;

export const launch: Adapter = (request, report, { env }) => {
  const { role, rights, config, resume, limits, budgetUsd = Infinity } = request;
  const answer = new AnswerText();
  let id = resume?.id;
  let contextTokens = resume?.contextTokens ?? 0;

  const progress = (usage = report.usage) =>
    report.progress(usage, id ? { id, contextTokens, reported: NO_USAGE } : null);

  function onStepFinish(part: Fields): void {
    const tokens = fields(part.tokens);
    contextTokens = total(tokens, 'input', 'output', 'reasoning') + total(tokens.cache, 'read', 'write');
    progress({ tokens: report.usage.tokens + contextTokens, costUsd: report.usage.costUsd + amount(part.cost) });
    if (part.reason === 'stop') report.answer(answer.text);
    else if (report.usage.costUsd >= budgetUsd)
      report.abort(failure('opencode', 'budget', 'limits.cost_usd is used up'));
  }

  function onTool({ tool, state }: Fields): void {
    const { input, error } = fields(state);
    report.tool(text(tool), subjectOf(input));
    if (REFUSAL.test(text(error))) report.deny(text(tool), subjectOf(input));
  }

  function onError({ name, data }: Fields): void {
    const { message, statusCode, responseHeaders } = fields(data);
    const cause = text(message) || text(name);
    const kind = name === 'ProviderAuthError' ? 'auth' : classify(`${cause} ${name}`, amount(statusCode) || undefined);
    const wait = Number(fields(responseHeaders)['retry-after']) * 1000;
    report.fail(failure('opencode', kind, cause, wait > 0 ? Date.now() + wait : undefined));
  }

  const lines = new JsonLines((event) => {
    if (text(event.sessionID) && event.sessionID !== id) {
      if (resume) return report.abort(replacedConversation('opencode'));
      id ??= text(event.sessionID);
      progress();
    }
    const part = fields(event.part);
    if (event.type === 'step_start') {
      answer.clear();
      report.reopen();
    } else if (event.type === 'text') {
      answer.add(answer.text ? `\n\n${text(part.text)}` : text(part.text));
      report.say(text(part.text));
    } else if (event.type === 'tool_use') onTool(part);
    else if (event.type === 'step_finish') onStepFinish(part);
    else if (event.type === 'error') onError(fields(event.error));
  });

  return {
    args: [
      ...['run', ...config.args, '--format', 'json', '--title', `loopd ${role}`, '--dir', request.cwd],
      ...['--print-logs', '--log-level', 'ERROR', ...flag('-m', config.model), ...flag('-s', resume?.id)],
      // A permission left at "ask" would end the run.
      ...(rights.kind === 'read-only' ? ['--agent', READER] : ['--auto']),
    ],
    env:
      rights.kind === 'read-only'
        ? readerEnvironment(rights.webTools, env)
        : { OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS: `${limits.check_time}` },
    input: request.prompt,
    // It has no result event, and after compacting its context it goes on from a step that looked like the last.
    lingerMs: 30_000,
    read: (chunk) => lines.write(chunk),
    // It waits out a limit, for hours if need be, and tells only its log.
    readErrors(chunk) {
      for (const [, cause = ''] of chunk
        .toString()
        .matchAll(/^(?=.*"stream error" )(?=.*small=false ).*error="(?:\w{1,80}: )?(.*)"/gm)) {
        const kind = classify(cause);
        if (kind === 'quota' || /usage limit/i.test(cause)) report.abort(failure('opencode', kind, cause));
        else report.notice(`opencode: ${cause}`);
      }
    },
    end(_, stderr) {
      lines.flush();
      if (report.result || !stderr.includes('Session not found')) return;
      report.fail(failure('opencode', 'conversation', 'Session not found'));
    },
  };
};

/** An agent's own permissions outrank the user's general ones, so the reader is an agent defined here. */
function readerEnvironment(webTools: boolean, env: Environment): Environment {
  const web = webTools ? ['webfetch', 'websearch'] : [];
  const permission = Object.fromEntries([
    ...['*', 'edit', 'bash', 'task'].map((tool) => [tool, 'deny']),
    ...['read', 'grep', 'glob', 'list', 'external_directory', ...web].map((tool) => [tool, 'allow']),
  ]);
  const content = parseJson(env.OPENCODE_CONFIG_CONTENT || '{}');
  if (!content)
    throw new LaunchRefused('OPENCODE_CONFIG_CONTENT must be plain JSON, with no comments: loopd adds to it.');
  const given = fields(content);
  const agent = { ...fields(given.agent), [READER]: { mode: 'primary', permission } };
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...given, agent }),
    OPENCODE_PERMISSION: JSON.stringify(permission),
    OPENCODE_DISABLE_PROJECT_CONFIG: '1',
    ...(webTools && { OPENCODE_ENABLE_EXA: '1' }),
  };
}
