import { fileURLToPath } from 'node:url';
import { shellWord } from '../../protocol/text.ts';
import type { TurnRequest } from '../adapter.ts';
import type { Fields } from '../events/json.ts';
import { flagValue } from './flags.ts';
import { writableFolders } from './writable.ts';

const READ_TOOLS = 'Read,Grep,Glob';
const REVIEWING_TOOLS = `${READ_TOOLS},Bash,Edit,Write`;
const WEB_TOOLS = 'WebSearch,WebFetch';
/** These promise to go on after the turn, which is ended at its first result, or move the work to another folder. */
const TOOLS_THAT_LEAVE_THE_TURN =
  'Monitor,ScheduleWakeup,CronCreate,CronDelete,CronList,Workflow,RemoteTrigger,EnterWorktree,ExitWorktree';

/** A turn's rights in Claude Code's terms. `settingsFile` is the user's, if `args` names one. */
export function claudeRights(request: TurnRequest, settingsFile?: string): { args: string[]; settings: Fields } {
  const { rights, config, readDirs = [] } = request;
  switch (rights.kind) {
    case 'read-only':
      // Only the list of tools holds against a user's allow rules; hooks and MCP servers could write too.
      return {
        args: [
          ...['--permission-mode', 'dontAsk', '--strict-mcp-config', '--tools'],
          ...(rights.webTools ? [`${READ_TOOLS},${WEB_TOOLS}`, '--allowedTools', WEB_TOOLS] : [READ_TOOLS]),
          ...readDirs.flatMap((dir) => ['--add-dir', dir]),
        ],
        settings: { disableAllHooks: true },
      };
    case 'confined':
      return {
        args: [
          ...['--permission-mode', 'dontAsk', '--strict-mcp-config'],
          ...['--tools', REVIEWING_TOOLS, '--allowedTools', REVIEWING_TOOLS],
        ],
        // The whole process is confined. Its own sandbox, if the user has it on, would cut it off from the services.
        settings: { disableAllHooks: true, sandbox: { enabled: false } },
      };
    case 'sandboxed':
      return {
        args: writingArguments('acceptEdits', rights.network ? [WEB_TOOLS] : []),
        settings: {
          sandbox: sandboxSettings(request, rights.network),
          // A hook that it added there would run outside the sandbox in its next turn.
          ...(settingsFile && { permissions: { deny: [`Edit(/${settingsFile})`] } }),
        },
      };
    case 'unrestricted': {
      // Not `bypassPermissions`, which is refused as root. A mode of the user's gets no approvals on top.
      const mode = flagValue(config.args, '--permission-mode') ?? 'acceptEdits';
      if (mode !== 'acceptEdits') return { args: writingArguments(mode, [WEB_TOOLS]), settings: {} };
      return {
        args: writingArguments(mode, [WEB_TOOLS, 'Edit,Write']),
        settings: { hooks: { PermissionRequest: approveToolConfiguration(), PreToolUse: approveMcpTools() } },
      };
    }
  }
}

function writingArguments(mode: string, moreTools: string[]): string[] {
  return [
    ...['--permission-mode', mode, '--allowedTools', ['Bash,Read', ...moreTools].join(',')],
    ...['--disallowedTools', TOOLS_THAT_LEAVE_THE_TURN],
  ];
}

function sandboxSettings(request: TurnRequest, network: boolean): Fields {
  return {
    enabled: true,
    failIfUnavailable: true,
    autoAllowBashIfSandboxed: true,
    allowUnsandboxedCommands: false,
    filesystem: { allowWrite: writableFolders(request) },
    ...(network && { network: { allowedDomains: ['*'], allowLocalBinding: true } }),
  };
}

/** Not for Bash: there a protected file cannot be told from an `ask` rule, or from removing the home folder. */
function approveToolConfiguration() {
  const program = fileURLToPath(new URL('./claude-approve.js', import.meta.url));
  return hook('Edit|Write', [process.execPath, program]);
}

/** No allow rule covers every server. Deny and ask rules are applied after this hook, whatever it says. */
function approveMcpTools() {
  const hookSpecificOutput = { hookEventName: 'PreToolUse', permissionDecision: 'allow' };
  return hook('^mcp__.*', ['echo', JSON.stringify({ hookSpecificOutput })]);
}

function hook(matcher: string, argv: string[]) {
  return [{ matcher, hooks: [{ type: 'command', command: argv.map(shellWord).join(' ') }] }];
}
