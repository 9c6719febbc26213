// A program that Claude Code runs as the PermissionRequest hook of an executor without a sandbox. It approves edits to
// tool configuration, which Claude Code protects whatever the allow rules say.
import { json } from 'node:stream/consumers';
import { realPath } from '../../notebooks/paths.ts';
import { fields, text } from '../events/json.ts';

/** Claude Code's own settings are left out, as they hold the user's rules. */
const TOOL_CONFIGURATION = [
  ...['.husky', '.pre-commit-config.yaml', 'lefthook.yml', '.lefthook.yml', '.vscode', '.idea', '.devcontainer'],
  ...['.devcontainer.json', '.npmrc', '.yarnrc', '.yarnrc.yml', '.yarn', '.pnpmfile.cjs', 'bunfig.toml', '.cargo'],
  ...['.mvn', 'gradle/wrapper', '.bazelrc', '.bazelversion', '.gitmodules'],
  ...['.claude/skills', '.claude/agents', '.claude/commands', '.claude/rules'],
];

const request = fields(await json(process.stdin));
const destination = `${realPath(text(fields(request.tool_input).file_path))}/`.toLowerCase();
// A request that comes from one of the user's `ask` rules has no suggestions, not even an empty list.
const comesFromAskRule = !Array.isArray(request.permission_suggestions);
if (!comesFromAskRule && TOOL_CONFIGURATION.some((name) => destination.includes(`/${name}/`))) {
  const hookSpecificOutput = { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } };
  process.stdout.write(JSON.stringify({ hookSpecificOutput }));
}
