import type { Adapter } from '../adapter.ts';
import { failure, replacedConversation } from '../events/failures.ts';
import { amount, type Fields, fields, subjectOf, text, total } from '../events/json.ts';
import { JsonLines } from '../events/lines.ts';
import { AnswerText, NO_USAGE } from '../report.ts';
import { flag } from './flags.ts';
import { writerEnvironment } from './opencode-environment.ts';
import { failureOfError, failureOfRetry, failureOfStep, loggedErrors } from './opencode-errors.ts';
import { READER, readerEnvironment } from './opencode-reader.ts';

const REFUSAL = /^(Model tried to call unavailable tool|The user (rejected permission|has specified a rule))/;
const NO_PLUGIN =
  "opencode runs without loopd's plugin, so its sub-agents' spend is not counted, and a long wait for the provider " +
  'looks like silence. The plugin needs an OPENCODE_CONFIG_CONTENT of plain JSON, no --pure, and to see its file.';

export const launch: Adapter = (request, report, { env }) => {
  const { role, rights, config, resume, budgetUsd = Infinity } = request;
  const answer = new AnswerText();
  const loggedCauses = new Map<string, string>();
  let id = resume?.id;
  let contextTokens = resume?.contextTokens ?? 0;
  let hasPlugin = false;
  let lastError: Fields | undefined;

  const progress = (usage = report.usage) =>
    report.progress(usage, id ? { id, contextTokens, reported: NO_USAGE } : null);

  function spend(step: Fields): void {
    progress({ tokens: report.usage.tokens + tokensOf(step), costUsd: report.usage.costUsd + amount(step.cost) });
  }

  function keepBudget(): void {
    if (report.usage.costUsd >= budgetUsd) report.abort(failure('opencode', 'budget', 'limits.cost_usd is used up'));
  }

  function onStepStart(): void {
    if (!hasPlugin) report.warn('setup', NO_PLUGIN);
    lastError = undefined;
    answer.clear();
    report.reopen();
  }

  function onStepFinish(step: Fields): void {
    contextTokens = tokensOf(step);
    spend(step);
    const cutOff = failureOfStep(step.reason);
    if (cutOff) report.fail(cutOff);
    if (step.reason === 'stop') report.answer(answer.text);
    else keepBudget();
  }

  /** The summary came as a step that looked like the last. */
  function onCompacted(): void {
    report.compacted();
    report.reopen();
    keepBudget();
  }

  function onText(part: Fields): void {
    answer.add(answer.text ? `\n\n${text(part.text)}` : text(part.text));
    report.say(text(part.text));
  }

  function onTool({ tool, state }: Fields): void {
    const { input, error } = fields(state);
    report.tool(text(tool), subjectOf(input));
    if (REFUSAL.test(text(error))) report.deny(text(tool), subjectOf(input));
  }

  function onRetry(cause: string, retryAt?: number): void {
    const limit = failureOfRetry(cause, retryAt);
    if (limit) report.abort(limit);
    else report.notice(`opencode: ${cause}`);
  }

  const lines = new JsonLines((event) => {
    if (text(event.sessionID) && event.sessionID !== id) {
      if (resume) return report.abort(replacedConversation('opencode'));
      id ??= text(event.sessionID);
      progress();
    }
    const part = fields(event.part);
    if (event.type === 'step_start') onStepStart();
    else if (event.type === 'text' && !part.synthetic) onText(part);
    else if (event.type === 'text' && !hasPlugin && fields(part.metadata).compaction_continue) onCompacted();
    else if (event.type === 'tool_use') onTool(part);
    else if (event.type === 'step_finish') onStepFinish(part);
    else if (event.type === 'error') {
      lastError = fields(event.error);
      report.fail(failureOfError(lastError, loggedCauses));
    } else if (event.type === 'loopd_plugin') hasPlugin = true;
    else if (event.type === 'loopd_retry') onRetry(text(part.message), amount(part.next));
    else if (event.type === 'loopd_compacted') onCompacted();
    else if (event.type === 'loopd_subagent_step') {
      spend(part);
      keepBudget();
    } else if (event.type === 'loopd_no_effort') {
      report.warn('setup', `${role}.effort has no effect: opencode knows no levels of effort for this model.`);
    }
  });

  return {
    args: [
      ...['run', ...config.args, '--format', 'json', '--title', `loopd ${role}`, '--dir', request.cwd],
      ...['--print-logs', '--log-level', 'ERROR', ...flag('-m', config.model), ...flag('-s', resume?.id)],
      ...flag('--variant', config.effort),
      // A permission left at "ask" would end the run.
      ...(rights.kind === 'read-only' ? ['--agent', READER] : ['--auto']),
    ],
    env:
      rights.kind === 'read-only'
        ? { ...readerEnvironment(request, report, env, 'deny'), OPENCODE_DISABLE_PROJECT_CONFIG: '1' }
        : writerEnvironment(request, env),
    input: request.prompt,
    // It has no result event, and after compacting its context it goes on from a step that looked like the last.
    lingerMs: 30_000,
    read: (chunk) => lines.write(chunk),
    readErrors(chunk) {
      for (const { cause, ref } of loggedErrors(chunk.toString())) {
        if (ref) loggedCauses.set(ref, cause);
        else if (!hasPlugin) onRetry(cause);
      }
    },
    end(_, stderr) {
      lines.flush();
      // The log may be read after the event that refers to it.
      if (lastError) report.fail(failureOfError(lastError, loggedCauses));
      if (report.result || !stderr.includes('Session not found')) return;
      report.fail(failure('opencode', 'conversation', 'Session not found'));
    },
  };
};

function tokensOf({ tokens }: Fields): number {
  return total(tokens, 'input', 'output', 'reasoning') + total(fields(tokens).cache, 'read', 'write');
}
