import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { type ConfigFile, parseConfigFile } from '../protocol/config/parse.ts';
import type { Tree } from '../protocol/config/tree.ts';
import { readUserText } from './user-text.ts';

const MAX_CONFIG_BYTES = 64 * 1024;

export interface ConfigFiles {
  /** For `mergeSettings`: the user's file, the project's, then the notebook's. */
  layers: Tree[];
  /** The text of the notebook's config.yaml, if it has one. */
  notebookText: string | null;
}

export function userConfigPath(): string {
  const configured = process.env.XDG_CONFIG_HOME;
  return join(configured && isAbsolute(configured) ? configured : join(homedir(), '.config'), 'loopd', 'config.yaml');
}

/** Reads and checks the user's config, `<project>/loopd.yaml`, and the config.yaml in `dir` if one is given. */
export async function readConfigFiles(project: string, dir?: string): Promise<ConfigFiles> {
  const layers: Tree[] = [];
  let text: string | undefined;
  for (const path of [userConfigPath(), join(project, 'loopd.yaml'), ...(dir ? [join(dir, 'config.yaml')] : [])]) {
    text = readUserText(path, MAX_CONFIG_BYTES)?.text;
    const file = parseConfigFile(path, text ?? '');
    await checkSchedules(file);
    layers.push(file.values);
  }
  return { layers, notebookText: dir ? (text ?? null) : null };
}

async function checkSchedules({ values, refuse }: ConfigFile): Promise<void> {
  const { schedule, research } = values as {
    schedule?: { window?: string; timezone?: string };
    research?: { schedule?: { cron: string }[] };
  };
  if (!schedule && !research?.schedule) return;
  const { cronProblem, timezoneProblem } = await import('../protocol/schedule.ts');
  const check = (path: PropertyKey[], value: string | undefined, findProblem: (text: string) => string | undefined) => {
    const problem = value === undefined ? undefined : findProblem(value);
    if (problem) throw refuse(path, `${problem}; found "${value}".`);
  };
  check(['schedule', 'window'], schedule?.window, cronProblem);
  check(['schedule', 'timezone'], schedule?.timezone, timezoneProblem);
  for (const [index, { cron }] of (research?.schedule ?? []).entries()) {
    check(['research', 'schedule', index, 'cron'], cron, (text) => cronProblem(text, { seconds: true }));
  }
}
