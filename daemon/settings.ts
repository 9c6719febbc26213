import { checkAgent, firstAgentOnPath } from '../agents/catalog.ts';
import { chosenConfigFile, readConfigFiles } from '../notebooks/config.ts';
import type { Place } from '../notebooks/paths.ts';
import { type AgentChoice, mergeSettings, resolveConfig } from '../protocol/config/resolve.ts';
import type { Settings } from '../protocol/config/schema.ts';
import type { AcceptedConfig } from '../protocol/pairing/state.ts';
import type { PairRole } from '../protocol/turn.ts';

const ROLES: PairRole[] = ['architect', 'executor'];

export interface ConfigChoice {
  /** A config file that overrides the others. It is remembered, until this is `none`. */
  config?: string;
}

/**
 * Reads the config files and checks that the `needed` roles can run. An agent chosen by flag is remembered
 * through `earlier`, until the files name another agent for that role than they did then.
 */
export async function loadSettings(
  { project, dir }: Place,
  given: AgentChoice & ConfigChoice,
  earlier: AcceptedConfig | null,
  needed: readonly PairRole[] = ROLES,
): Promise<AcceptedConfig> {
  const file = chosenConfigFile(given.config, earlier?.file);
  const { layers, notebookText } = await readConfigFiles(project, dir, file);
  const files = mergeSettings(layers);
  const flags: AgentChoice = {};
  const filesSaid: AgentChoice = {};
  for (const role of [...ROLES, 'reviewer'] as const) {
    const remembered = earlier?.filesSaid[role] === files[role]?.agent ? earlier?.flags[role] : undefined;
    Object.assign(flags, { [role]: given[role] ?? remembered });
    filesSaid[role] = files[role]?.agent;
  }
  const config = resolveConfig(mergeSettings(layers, flags), firstAgentOnPath(process.env), needed);
  for (const role of needed) checkAgent(role, config[role], config.limits, project);
  if (needed.length && config.reviewer) checkAgent('reviewer', config.reviewer, config.limits, project);
  // A pairing runs without a researcher, but whoever gave it fallbacks counts on them.
  if (needed.length && files.researcher.fallback)
    checkAgent('researcher', config.researcher, config.limits, project, { from: 1 });
  return { config, text: notebookText, flags, filesSaid, ...(file && { file }) };
}

/** What holds for a project as a whole: the config files, without any notebook's own. */
export async function readProjectSettings(project: string, { config }: ConfigChoice): Promise<Settings> {
  return mergeSettings((await readConfigFiles(project, undefined, chosenConfigFile(config, undefined))).layers);
}
