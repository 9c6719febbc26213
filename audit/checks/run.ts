import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { OutputFile, Tail } from '../../processes/output.ts';
import type { ProcessOwner } from '../../processes/owner.ts';
import { runOwned } from '../../processes/run.ts';
import { type Check, type CheckResult, inline, isJudgedAs } from '../../protocol/checks.ts';
import { oneLine, printable, shellWord, tail } from '../../protocol/text.ts';
import { shellArgv } from '../shell/argv.ts';
import { findNoTests } from '../test-output/no-tests.ts';
import { ReportStream, type Reports } from '../test-output/stream.ts';
import { judgeTests, type TestHistory } from './tests/judge.ts';
import { removeOtherRecords } from './tests/records.ts';
import { watchTests } from './tests/watch.ts';

export interface CheckRun {
  checks: readonly Check[];
  cwd: string;
  env: Record<string, string | undefined>;
  /** `checks.env`, which goes over `env`. */
  configuredEnv?: Record<string, string>;
  timeoutMs: number;
  /** Takes each check's whole output. */
  outputDir: string;
  signal: AbortSignal;
  previous: readonly CheckResult[];
  /** The tree is the one that `previous` ran on. */
  treeUnchanged: boolean;
  /** Without it no test's name is read, and every check is an ordinary one. */
  testHistory?: TestHistory;
  onStart?(check: Check): void;
  /** Called once for a command, even if two criteria share it. */
  onResult?(result: CheckResult): void;
}

const KEPT_CHARACTERS = 3000;
const FILE_LIMIT = 8 * 1024 * 1024;
const LARGEST_SETTINGS = 256 * 1024;

/** Runs the checks in turn. After an abort it returns what it has, which the caller must discard. */
export async function runChecks(owner: ProcessOwner, run: CheckRun): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  const records = run.previous.map(({ tests }) => tests?.record);
  if (run.testHistory) removeOtherRecords(run.testHistory.folder, records);
  for (const check of run.checks) {
    if (run.signal.aborted) break;
    // Two criteria may share a command.
    const result = results.find(({ command }) => command === check.command) ?? (await runOrSkip(owner, check, run));
    if (run.signal.aborted) break;
    if (!results.includes(result)) run.onResult?.(result);
    results.push(result);
  }
  return results;
}

/** The name, in `outputDir`, of the file with a check's whole output. */
export function outputName(command: string, attempt = 1): string {
  const words = command.match(/[A-Za-z0-9]+/g)?.join('-') ?? '';
  const hash = createHash('sha256').update(command).digest('hex').slice(0, 6);
  return `check-${words.slice(0, 30)}-${hash}${attempt > 1 ? '-again' : ''}.log`;
}

/** A check that newly fails runs once more, to tell a flaky one from a broken one. */
async function runOrSkip(owner: ProcessOwner, check: Check, run: CheckRun): Promise<CheckResult> {
  const last = run.previous.find(({ command }) => command === check.command);
  const nothingChanged = run.treeUnchanged && last?.envDigest === digestOf(run.configuredEnv);
  if (last?.passed && nothingChanged && isJudgedAs(check, last)) {
    const tests = last.tests && { ...last.tests, sinceLastRun: undefined };
    return { ...last, skipped: true, flaky: false, ms: 0, ...(tests && { tests }) };
  }
  run.onStart?.(check);
  const first = await runOnce(owner, check, run, 1);
  if (first.passed || !last?.passed || run.signal.aborted) return first;
  const second = await runOnce(owner, check, run, 2);
  return { ...second, flaky: second.passed, ms: first.ms + second.ms };
}

async function runOnce(owner: ProcessOwner, check: Check, run: CheckRun, attempt: number): Promise<CheckResult> {
  const { command } = check;
  // The shell parser is loaded only by a command that runs a check.
  const { checkScript } = await import('../shell/check-script.ts');
  const prepared = checkScript(command);
  const script =
    'script' in prepared ? prepared.script : `printf '%s\\n' ${shellWord(`loopd: ${prepared.problem}`)}; exit 2`;
  const { cwd, signal, timeoutMs, testHistory: history } = run;
  const env = { ...run.env, ...run.configuredEnv };
  const read = (path: string) => readSmallFile(join(cwd, path));
  const names = history && (await watchTests(command, cwd, read, env.LOOPD_ARTIFACTS));
  const file = new OutputFile(join(run.outputDir, outputName(command, attempt)), FILE_LIMIT);
  const end = new Tail(KEPT_CHARACTERS * 4);
  const reports: Reports = new Map();
  const [printed, piped] = [new ReportStream(reports), new ReportStream(reports)];
  const ended = await runOwned(owner, {
    argv: shellArgv(script),
    name: `the check \`${oneLine(inline(command), 60)}\``,
    cwd,
    env,
    signal,
    timeoutMs,
    onStdout(chunk) {
      file.write(chunk);
      end.write(chunk);
      printed.write(chunk);
      names?.printed.write(chunk);
    },
    onStderr(chunk) {
      piped.write(chunk);
      names?.piped.write(chunk);
    },
  }).finally(() => file.close());
  printed.end();
  piped.end();
  const cause = ended.spawnError ? `The check could not start: ${ended.spawnError.message}` : '';
  const cut = ended.timedOut || ended.cancelled;
  const succeeded = ended.exitCode === 0 && !cut;
  const noTests = succeeded && (await findNoTests(command, reports, read));
  const envDigest = digestOf(run.configuredEnv);
  const result: CheckResult = {
    command,
    passed: noTests ? noTests.allowed : succeeded,
    exitCode: cut ? null : ended.exitCode,
    timedOut: ended.timedOut,
    flaky: false,
    skipped: false,
    ms: ended.ms,
    output: tail(printable(end.text() + cause).trimEnd(), KEPT_CHARACTERS),
    ...(noTests && { noTests }),
    ...('problem' in prepared && prepared.isSyntaxError && { syntaxError: prepared.problem }),
    ...(envDigest && { envDigest }),
  };
  if (!names || signal.aborted) return result;
  const last = run.previous.find((each) => each.command === command);
  return judgeTests({ check, result, now: await names.end(), last, history, read });
}

export function digestOf(env: Record<string, string> = {}): string | undefined {
  const entries = Object.entries(env).sort(([a], [b]) => (a < b ? -1 : 1));
  return entries.length ? createHash('sha256').update(JSON.stringify(entries)).digest('hex').slice(0, 12) : undefined;
}

/** Reading a named pipe would never end. */
async function readSmallFile(path: string): Promise<string | undefined> {
  const found = await stat(path).catch(() => undefined);
  return found?.isFile() && found.size <= LARGEST_SETTINGS ? readFile(path, 'utf8').catch(() => undefined) : undefined;
}
