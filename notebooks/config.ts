import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { type ConfigFile, parseConfigFile } from '../protocol/config/parse.ts';
import type { Tree } from '../protocol/config/tree.ts';
import { LoopdError } from '../protocol/errors.ts';
import { withholdSecretsOf } from './secrets.ts';
import { readUserText } from './user-text.ts';

const MAX_CONFIG_BYTES = 64 * 1024;

export interface ConfigFiles {
  /** For `mergeSettings`: the user's file, the project's, the notebook's, then that of `--config`. */
  layers: Tree[];
  /** The text of the notebook's config.yaml, if it has one. */
  notebookText: string | null;
}

export function userConfigPath(): string {
  const configured = process.env.XDG_CONFIG_HOME;
  return join(configured && isAbsolute(configured) ? configured : join(homedir(), '.config'), 'loopd', 'config.yaml');
}

/** What `--config` comes to: the file that was given, else the one that is remembered. The word `none` forgets that. */
export function chosenConfigFile(given: string | undefined, remembered: string | undefined): string | undefined {
  if (given === undefined) return remembered;
  return given === 'none' ? undefined : resolve(given);
}

/** Reads and checks the user's config, `<project>/loopd.yaml`, the config.yaml in `dir`, and the file of `--config`. */
export async function readConfigFiles(project: string, dir?: string, chosen?: string): Promise<ConfigFiles> {
  const files: ConfigFiles = { layers: [], notebookText: null };
  const notebooks = dir && join(dir, 'config.yaml');
  for (const path of [userConfigPath(), join(project, 'loopd.yaml'), notebooks, chosen]) {
    if (!path) continue;
    const text = readUserText(path, MAX_CONFIG_BYTES)?.text;
    if (path === chosen && text === undefined) {
      throw new LoopdError(
        `${path}, which was given with --config, does not exist. Put it there, name another, or give "--config none" to start, add or run.`,
      );
    }
    const file = parseConfigFile(path, text ?? '');
    await checkSchedules(file);
    withholdSecretsOf(file.values);
    files.layers.push(file.values);
    if (path === notebooks) files.notebookText = text ?? null;
  }
  return files;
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
