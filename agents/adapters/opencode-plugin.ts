import { dirname, relative } from 'node:path';
import { type Fields, fields, parseJson, text } from '../events/json.ts';
import { nearestEffort } from './nearest-effort.ts';
import { allows, type Rules } from './opencode-rules.ts';

// This file runs inside opencode, which calls each of its exports as a plugin.

export interface PluginOptions {
  effort?: string;
  /** Variables that were only for opencode's start, and must not reach its shell. */
  unset: string[];
  reader?: { agent: string; cwd: string; top: string; grep: Fields; read: Rules; outside: Rules };
}

const options = parseJson(process.env.LOOPD_OPENCODE_PLUGIN ?? '') as PluginOptions | undefined;
// An opencode that the executor starts inherits the plugin, which must do nothing there.
for (const name of ['LOOPD_OPENCODE_PLUGIN', ...(options?.unset ?? [])]) delete process.env[name];

/** Prints what `opencode run` keeps to itself, among its events, and keeps denied files out of a reader's searches. */
export async function loopd() {
  if (!options) return {};
  const { effort, reader } = options;
  let sessionID: string | undefined;
  const print = (type: string, part: Fields = {}) =>
    process.stdout.write(`${JSON.stringify({ type, sessionID, part })}\n`);
  print('loopd_plugin');
  return {
    async config(config: Fields) {
      if (reader) fields(fields(fields(config.agent)[reader.agent]).permission).grep = reader.grep;
    },
    async 'chat.message'(input: Fields) {
      sessionID ??= text(input.sessionID);
    },
    // It ignores a variant that the model lacks.
    async 'chat.params'({ model, message }: Fields, output: Fields) {
      const variants = fields(fields(model).variants);
      if (!effort || fields(fields(message).model).variant !== effort) return;
      const nearest = nearestEffort(effort, Object.keys(variants));
      if (!nearest) print('loopd_no_effort');
      else if (nearest !== effort) Object.assign(fields(output.options), variants[nearest]);
    },
    async event({ event }: Fields) {
      const { type, properties } = fields(event);
      const about = fields(properties);
      const [part, status] = [fields(about.part), fields(about.status)];
      if (part.type === 'step-finish' && part.sessionID !== sessionID) print('loopd_subagent_step', part);
      else if (status.type === 'retry') print('loopd_retry', status);
      else if (type === 'session.compacted' && about.sessionID === sessionID) print('loopd_compacted');
    },
    async 'tool.execute.after'({ tool }: Fields, result: Fields) {
      if (reader && tool === 'grep') result.output = readableMatches(text(result.output), reader);
    },
  };
}

/** The output has a count, then for each file its path and a colon, with its matches indented below. */
function readableMatches(output: string, { cwd, top, read, outside }: NonNullable<PluginOptions['reader']>): string {
  const project = top === '/' ? cwd : top;
  const isReadable = (path: string) =>
    allows(read, relative(top, path)) && (path.startsWith(`${project}/`) || allows(outside, `${dirname(path)}/*`));
  let shown = false;
  const kept = output.split('\n').filter((line) => {
    if (line.startsWith('/')) shown = isReadable(line.slice(0, -1));
    // The count would tell whether a denied file matched.
    return shown || line.startsWith('(Results truncated');
  });
  return kept.join('\n') || 'No files found';
}
