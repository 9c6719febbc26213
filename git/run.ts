import { spawn } from 'node:child_process';
import { dirname } from 'node:path';
import { withoutSecrets } from '../notebooks/secrets.ts';
import { timeLimit } from '../processes/awake.ts';
import { send } from '../processes/sweep.ts';
import { oneLine } from '../protocol/text.ts';
import { Cancelled, currentScope, throwIfCancelled } from './scope.ts';

export interface GitCall {
  cwd: string;
  env: NodeJS.ProcessEnv;
  input?: string | Buffer;
  /** A file descriptor that takes the output. */
  output?: number;
  /** Exit codes besides 0 that are an answer and no failure. */
  allow?: number[];
}

export interface GitResult {
  code: number;
  stdout: Buffer;
  stderr: string;
}

export type Git = (args: string[], call?: Partial<GitCall>) => Promise<GitResult>;

/** A signal ended it, which says nothing of the repository. */
export class GitKilled extends Error {}

const TIME_LIMIT_MS = 10 * 60_000;
/** On SIGTERM git removes its locks. */
const GRACE_MS = 1000;

export function runGit(args: string[], { cwd, env, input, output, allow = [] }: GitCall): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    throwIfCancelled();
    const scope = currentScope();
    const child = spawn('git', args, {
      cwd,
      env: withoutSecrets({ ...scope?.env, ...env }),
      // Ctrl-C then reaches only loopd, which ends git together with its filters.
      detached: scope !== undefined,
      stdio: [input === undefined ? 'ignore' : 'pipe', output ?? 'pipe', 'pipe'],
    });
    // A filter may hold the pipes after git itself has gone.
    const abandon = () => {
      child.kill('SIGKILL');
      for (const stream of child.stdio) stream?.destroy();
    };
    let grace: NodeJS.Timeout | undefined;
    const end = () => {
      const running = child.exitCode === null && child.signalCode === null;
      if (running && child.pid) send(scope ? -child.pid : child.pid, 'SIGTERM');
      grace ??= setTimeout(abandon, GRACE_MS);
    };
    const limit = timeLimit(TIME_LIMIT_MS, end);
    scope?.signal.addEventListener('abort', end);
    const chunks: Buffer[] = [];
    let stderr = '';
    child.stdout?.on('data', (chunk: Buffer) => chunks.push(chunk));
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr += text;
    });
    // Git may exit before it has read everything; its exit code tells why.
    child.stdin?.on('error', () => {}).end(input);
    child.on('error', reject);
    child.on('close', (code, signal) => {
      limit.clear();
      clearTimeout(grace);
      scope?.signal.removeEventListener('abort', end);
      if (scope?.signal.aborted) return reject(new Cancelled('git was cut short.'));
      if (code === 0 || (code !== null && allow.includes(code))) {
        return resolve({ code, stdout: Buffer.concat(chunks), stderr });
      }
      const verb = args.find((arg) => /^[a-z-]+$/.test(arg) && arg[0] !== '-');
      reject(
        new (signal ? GitKilled : Error)(`git ${verb} failed: ${oneLine(stderr, 400) || (signal ?? `exit ${code}`)}`),
      );
    });
  });
}

const HARMLESS =
  /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|CEILING_DIRECTORIES|EXEC_PATH|(AUTHOR|COMMITTER)_(NAME|EMAIL))$/;
const QUIET = ['core.hooksPath=/dev/null', 'core.fsmonitor=', 'gc.auto=0', 'maintenance.auto=false'].flatMap(
  (setting) => ['-c', setting],
);

/** Git in the user's repository, with their settings, but with no hook and no inherited redirection. */
export function userGit(cwd: string, extra: NodeJS.ProcessEnv = {}): Git {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_') || HARMLESS.test(name));
  const env = { ...Object.fromEntries(inherited), LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0' };
  const settings = [...QUIET, ...safeDirectories(process.env)];
  return (args, call) => runGit([...settings, ...args], { cwd, ...call, env: { ...env, ...extra, ...call?.env } });
}

/** Settings in the environment may redirect git or name a program, so only those that trust a folder are kept. */
function safeDirectories(env: NodeJS.ProcessEnv): string[] {
  const settings: string[] = [];
  for (let index = 0; index < Number(env.GIT_CONFIG_COUNT); index++) {
    const [key, value] = [env[`GIT_CONFIG_KEY_${index}`], env[`GIT_CONFIG_VALUE_${index}`]];
    if (key === undefined || value === undefined) break;
    if (key.toLowerCase() === 'safe.directory') settings.push('-c', `${key}=${value}`);
  }
  return settings;
}

export function line({ stdout }: GitResult): string {
  return stdout.toString().replace(/\n$/, '');
}

/** A file name as Latin-1, one character a byte, so that a name which is no UTF-8 survives. */
export type RawPath = string;

export const toRaw = (path: string): RawPath => Buffer.from(path).toString('latin1');
export const fromRaw = (path: RawPath): string => Buffer.from(path, 'latin1').toString();
export const onDisk = (folder: string, path: RawPath): Buffer => Buffer.from(`${toRaw(folder)}/${path}`, 'latin1');

/** The records of `-z` output. */
export function records({ stdout }: GitResult): RawPath[] {
  return stdout.toString('latin1').split('\0').slice(0, -1);
}

/** The paths in which two trees differ. A renamed file is two. */
export async function differingPaths(
  git: Git,
  from: string,
  to: string,
  { only, ...call }: Partial<GitCall> & { only?: 'added' } = {},
): Promise<RawPath[]> {
  const args = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', ...(only ? ['--diff-filter=A'] : [])];
  return records(await git([...args, from, to], call));
}

export function asRecords(items: readonly RawPath[]): Buffer {
  return Buffer.from(items.map((item) => `${item}\0`).join(''), 'latin1');
}

export interface Entry {
  mode: string;
  id: string;
  path: RawPath;
}

/** Reads the output of `ls-tree -z` or `ls-files -s -z`. */
export function entries(result: GitResult): Entry[] {
  return records(result).map((record) => {
    const tab = record.indexOf('\t');
    const [mode = '', second = '', third = ''] = record.slice(0, tab).split(' ');
    return { mode, id: second.length > third.length ? second : third, path: record.slice(tab + 1) };
  });
}

/** Each path in which two trees differ, with its entry on either side. A renamed file is two. */
export async function treeChanges(git: Git, from: string, to: string, call?: Partial<GitCall>) {
  const fields = records(await git(['diff-tree', '-r', '-z', '--no-renames', from, to], call));
  return fields.flatMap((path, index) => {
    if (index % 2 === 0) return [];
    const [oldMode = '', newMode = '', oldId = '', newId = ''] = fields[index - 1]?.slice(1).split(' ') ?? [];
    const entry = (mode: string, id: string): Entry | undefined => (Number(mode) ? { mode, id, path } : undefined);
    return [{ path, before: entry(oldMode, oldId), after: entry(newMode, newId) }];
  });
}

/** The entry that takes a path out of an index. `anyId` gives the length of this repository's ids. */
export function removal(path: RawPath, anyId: string): Entry {
  return { path, mode: '0', id: '0'.repeat(anyId.length) };
}

/** Runs a command on exactly these paths. With none it does nothing, where git would take all. */
export async function onPaths(git: Git, paths: readonly RawPath[], ...args: string[]): Promise<void> {
  if (paths.length === 0) return;
  await git(['--literal-pathspecs', ...args, '--pathspec-from-file=-', '--pathspec-file-nul'], {
    input: asRecords(paths),
  });
}

/** The folders above a path, outermost first. */
export function ancestors(path: RawPath): RawPath[] {
  const parent = dirname(path);
  return parent === '.' ? [] : [...ancestors(parent), parent];
}

export function indexInfo(items: readonly Entry[]): Buffer {
  return asRecords(items.map(({ mode, id, path }) => `${mode} ${id}\t${path}`));
}

export const GITLINK = '160000';
export const SYMLINK = '120000';
