import { dirname, resolve } from 'node:path';
import { readJsonObject } from '../../notebooks/files.ts';
import { isTree } from '../../protocol/config/tree.ts';
import type { Rights } from '../../protocol/policy/rights.ts';
import type { Setup } from '../descriptor.ts';
import { type Fields, fields, list, parseJson, text } from '../events/json.ts';
import { flagValue } from './flags.ts';

/** The user's `--settings`. Claude Code heeds only the last such flag, so loopd's own must contain them. */
export interface GivenSettings {
  kept: Fields;
  /** The keys that the role's rights leave no room for. */
  ignored: string[];
  file?: string;
}

const GROUPS = ['permissions', 'sandbox', 'sandbox.filesystem', 'sandbox.network'];
const RULES = ['permissions.deny', 'permissions.ask'];
const SANDBOX_DENIALS = [
  'sandbox.filesystem.denyRead',
  'sandbox.filesystem.denyWrite',
  'sandbox.network.deniedDomains',
];
const READERS_TEXTS = ['model', 'effortLevel', 'apiKeyHelper', 'awsAuthRefresh', 'awsCredentialExport', '$schema'];

/** Undefined unless the file holds a JSON object. */
export function readSettingsFile(path: string): Fields | undefined {
  try {
    return readJsonObject(path);
  } catch {
    return undefined;
  }
}

/** Undefined when they cannot be read. */
export function givenSettings({ config, rights, cwd }: Omit<Setup, 'env'>): GivenSettings | undefined {
  const given = flagValue(config.args, '--settings') ?? '{}';
  const file = given.trimStart().startsWith('{') ? undefined : resolve(cwd, given);
  const settings = file ? readSettingsFile(file) : parseJson(given);
  if (!isTree(settings)) return undefined;
  const ignored: string[] = [];
  const select = (group: Fields, prefix: string): Fields => {
    const kept: Fields = {};
    for (const [name, value] of Object.entries(group)) {
      const key = prefix + name;
      if (GROUPS.includes(key)) kept[name] = select(fields(value), `${key}.`);
      else if (fitsRights(key, value, rights)) kept[name] = file ? anchored(key, value, dirname(file)) : value;
      else ignored.push(key);
    }
    return kept;
  };
  return { kept: select(settings, ''), ignored, file };
}

/** Lists are joined; otherwise `over` wins. */
export function mergeSettings(under: Fields, over: Fields): Fields {
  const merged = { ...under };
  for (const [key, value] of Object.entries(over)) {
    if (Array.isArray(value)) merged[key] = [...list(under[key]), ...value];
    else merged[key] = isTree(value) ? mergeSettings(fields(under[key]), value) : value;
  }
  return merged;
}

function fitsRights(key: string, value: unknown, rights: Rights): boolean {
  switch (rights.kind) {
    case 'read-only':
    case 'confined':
      // One invalid value makes Claude Code drop them all without a word, and that would turn the hooks back on.
      if (RULES.includes(key)) return Array.isArray(value);
      if (key === 'env') return isTree(value);
      return READERS_TEXTS.includes(key) && typeof value === 'string';
    case 'sandboxed':
      return !/^(permissions|sandbox)\./.test(key) || [...RULES, ...SANDBOX_DENIALS].includes(key);
    case 'unrestricted':
      return true;
  }
}

/** A rule's `/path`, and a sandbox's relative path, start from the folder of the file that holds them. */
function anchored(key: string, value: unknown, folder: string): unknown {
  if (!Array.isArray(value)) return value;
  if ([...RULES, 'permissions.allow'].includes(key)) {
    return value.map((rule) => text(rule).replace(/^(Read|Edit|Write)\(\/(?!\/)/, (_, tool) => `${tool}(/${folder}/`));
  }
  if (!key.startsWith('sandbox.filesystem.')) return value;
  return value.map((path) => (/^[/~]/.test(text(path)) ? path : resolve(folder, text(path))));
}
