import { join } from 'node:path';
import { firstAgentOnPath } from '../../agents/catalog.ts';
import { readConfigFiles } from '../../notebooks/config.ts';
import { readJsonObject } from '../../notebooks/files.ts';
import { dollars } from '../../protocol/budget.ts';
import { mergeSettings, resolveConfig } from '../../protocol/config/resolve.ts';
import type { Config, Limits } from '../../protocol/config/schema.ts';
import { formatDuration } from '../../protocol/duration.ts';
import type { StateFile } from '../../protocol/pairing/state-file.ts';
import type { Parent } from '../../protocol/stored/job-facts.ts';
import { plural } from '../../protocol/text.ts';

export interface JobConfig {
  config: Config;
  /** Throws if there is no agent to be the researcher. A job that wakes nobody needs none. */
  needAgent(): void;
}

/** The config of a job that is run from a terminal. One that a pairing ordered goes by that pairing's config. */
export async function loadJobConfig(project: string, parent?: Parent | null): Promise<JobConfig> {
  const published: Partial<StateFile> = (parent && readJsonObject(join(parent.notebook, 'state.json'))) || {};
  const { layers } = await readConfigFiles(project, parent?.notebook, published.config_file);
  const settings = mergeSettings(parent ? [{ researcher: { agent: parent.agent } }, ...layers] : layers);
  const onPath = firstAgentOnPath(process.env);
  return {
    config: resolveConfig(settings, onPath, []),
    needAgent: () => void resolveConfig(settings, onPath, ['researcher']),
  };
}

export function describeAllowance({ turns, run_time, cost_usd, tokens }: Limits): string {
  const caps = [
    plural(turns, 'turn'),
    formatDuration(run_time),
    cost_usd && dollars(cost_usd),
    tokens && `${tokens} tokens`,
  ];
  return `the limits are ${caps.filter(Boolean).join(', ')}`;
}
