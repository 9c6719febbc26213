import { oneLine } from '../../protocol/text.ts';
import { type LaunchContext, LaunchRefused, type TurnRequest } from '../adapter.ts';
import { fields, list, parseJson, text } from '../events/json.ts';
import { mayHaveMcpServers } from './codex-home.ts';
import { flag } from './flags.ts';
import { writableFolders } from './writable.ts';

// As settings, since `--disable` refuses a feature that the installed version does not have.
const off = (...features: string[]) => features.flatMap((name) => ['-c', `features.${name}=false`]);

/** All of these act outside the sandbox. */
const NO_SIDE_DOORS = [...off('hooks', 'apps', 'plugins', 'computer_use', 'browser_use'), '-c', 'notify=[]'];

export async function codexArguments(request: TurnRequest, context: LaunchContext): Promise<string[]> {
  const { config, resume } = request;
  return [
    ...['exec', '--json', '--skip-git-repo-check', ...config.args],
    ...['-c', 'approval_policy="never"', ...off('unbounded_connection_retries')],
    ...flag('-m', config.model),
    ...flag('-c', effortSetting(config)),
    ...(await rightsArguments(request, context)),
    // The flags must come before `resume`, and each turn needs them anew.
    ...flag('resume', resume?.id),
    '-',
  ];
}

/** Codex sends the value as it is, and the models up to gpt-5.5 have no `max`. */
function effortSetting({ effort, model = '' }: TurnRequest['config']): string | undefined {
  const nearest = effort === 'max' && /^gpt-5\.[0-5]\b/.test(model) ? 'xhigh' : effort;
  return nearest && `model_reasoning_effort="${nearest}"`;
}

async function rightsArguments(request: TurnRequest, context: LaunchContext): Promise<string[]> {
  const { rights } = request;
  switch (rights.kind) {
    case 'read-only':
      return [
        // A command that one of the user's rules allows would run outside the sandbox.
        ...['-s', 'read-only', '--ignore-rules', ...NO_SIDE_DOORS, ...(await withoutMcpServers(request, context))],
        ...(rights.webTools ? ['-c', 'web_search="live"'] : []),
      ];
    case 'confined':
      // The whole process is confined, and its own sandbox cannot start within that.
      return ['-s', 'danger-full-access', ...NO_SIDE_DOORS, ...(await withoutMcpServers(request, context))];
    case 'sandboxed':
      // Codex's network proxy cannot stand in for a closed network: it lets through what the user's rules allow.
      return [
        ...['-s', 'workspace-write', '-c', `sandbox_workspace_write.network_access=${rights.network}`],
        ...writableFolders(request).flatMap((dir) => ['--add-dir', dir]),
      ];
    case 'unrestricted':
      return ['-s', 'danger-full-access'];
  }
}

/** Codex has no switch for all MCP servers, so it is asked for their names. */
async function withoutMcpServers(request: TurnRequest, { env, query }: LaunchContext): Promise<string[]> {
  if (!mayHaveMcpServers(env, request)) return [];
  const { config } = request;
  const layers = config.args.flatMap((arg, at) => (/^(-p|--profile)$/.test(arg) ? config.args.slice(at, at + 2) : []));
  const { stdout, stderr, exitCode, timedOut } = await query([...layers, ...NO_SIDE_DOORS, 'mcp', 'list', '--json']);
  if (exitCode || timedOut) {
    throw new LaunchRefused(
      `\`codex mcp list\` failed, so its MCP servers cannot be turned off: ${oneLine(stderr, 500)}`,
    );
  }
  const servers = list(parseJson(stdout)).map(
    (server) => `${JSON.stringify(text(fields(server).name))}={enabled=false}`,
  );
  return servers.length > 0 ? ['-c', `mcp_servers={${servers.join(',')}}`] : [];
}
