import { homedir } from 'node:os';
import { join } from 'node:path';
import { givenSettings, readSettingsFile } from '../adapters/claude-settings.ts';
import { flagValue } from '../adapters/flags.ts';
import type { Caveat, Setup } from '../descriptor.ts';
import { fields, list } from '../events/json.ts';

export function findClaudeArgsProblem(setup: Setup): string | undefined {
  const { rights, config } = setup;
  if (!givenSettings(setup))
    return 'has --settings, which is neither a JSON object nor a file that holds one. Correct it.';
  const mode = flagValue(config.args, '--permission-mode');
  const needed = rights.kind === 'sandboxed' ? 'acceptEdits' : 'dontAsk';
  if (rights.kind === 'unrestricted' || mode === undefined || mode === needed) return undefined;
  return `has --permission-mode ${mode}, but a ${rights.kind} role needs ${needed}, which loopd sets. Remove it.`;
}

export function claudeCaveats(setup: Setup): Caveat[] {
  const { kind } = setup.rights;
  const { kept = {}, ignored = [] } = givenSettings(setup) ?? {};
  const sources = [...settingsFiles(setup), { source: '--settings', settings: kept }];
  const sandboxes = sources.map(({ source, settings }) => ({ source, sandbox: fields(settings.sandbox) }));
  const caveats: Caveat[] = [];
  if (ignored.length > 0) {
    const text = `a ${kind} role does not get these of its --settings: ${ignored.join(', ')}`;
    caveats.push({ text, fix: 'Take them out of `args`, or out of the file that it names' });
  }
  if (kind === 'read-only') {
    return [...caveats, { text: 'it has no skills, and its Grep skips folders that git ignores, such as .loopd' }];
  }
  if (kind === 'confined') return [...caveats, { text: 'it has no skills, hooks or MCP servers' }];
  const deciding = sandboxes.findLast(({ sandbox }) => typeof sandbox.enabled === 'boolean');
  if (kind === 'unrestricted' && deciding?.sandbox.enabled) {
    caveats.push({
      text: `its commands run in Claude Code's sandbox after all, since ${deciding.source} has sandbox.enabled`,
      fix: `Set the role's \`sandbox\` to true, or add to its \`args\`: --settings, '{"sandbox":{"enabled":false}}'`,
    });
  }
  for (const { source, sandbox } of kind === 'sandboxed' ? sandboxes : []) {
    const commands = list(sandbox.excludedCommands).join(', ');
    const text = `these commands run outside the sandbox, with all your rights: ${commands}`;
    if (commands) caveats.push({ text, fix: `Remove sandbox.excludedCommands from ${source}` });
  }
  const text =
    kind === 'sandboxed'
      ? "in the sandbox it cannot edit Claude Code's settings, or tool configuration such as .npmrc, .husky and .vscode"
      : "it cannot edit Claude Code's settings, and may have to use its file tools for files such as .npmrc";
  return [...caveats, { text }];
}

/** Later ones win. */
function settingsFiles({ env, cwd }: Setup) {
  const own = join(env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude'), 'settings.json');
  const paths = [own, join(cwd, '.claude/settings.json'), join(cwd, '.claude/settings.local.json')];
  return paths.map((source) => ({ source, settings: readSettingsFile(source) ?? {} }));
}
