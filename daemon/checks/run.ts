import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { OutputFile, Tail } from '../../agents/process/output.ts';
import type { ProcessOwner } from '../../agents/process/owner.ts';
import { runOwned } from '../../agents/process/run.ts';
import type { Check, CheckResult } from '../../protocol/checks.ts';
import { oneLine, printable, tail } from '../../protocol/text.ts';

export interface CheckRun {
  checks: readonly Check[];
  cwd: string;
  env: Record<string, string | undefined>;
  timeoutMs: number;
  /** Takes each check's whole output. */
  outputDir: string;
  signal: AbortSignal;
  previous: readonly CheckResult[];
  /** The tree is the one that `previous` ran on. */
  treeUnchanged: boolean;
  onStart?(check: Check): void;
  onResult?(result: CheckResult): void;
}

const KEPT_CHARACTERS = 3000;
const FILE_LIMIT = 8 * 1024 * 1024;

/** Runs the checks in turn. After an abort it returns what it has, which the caller must discard. */
export async function runChecks(owner: ProcessOwner, run: CheckRun): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const check of run.checks) {
    if (run.signal.aborted) break;
    // Two criteria may share a command.
    const result = results.find(({ command }) => command === check.command) ?? (await settle(owner, check, run));
    if (run.signal.aborted) break;
    results.push(result);
    run.onResult?.(result);
  }
  return results;
}

/** The name, in `outputDir`, of the file with a check's whole output. */
export function outputName(command: string, attempt = 1): string {
  const words = command.match(/[A-Za-z0-9]+/g)?.join('-') ?? '';
  const hash = createHash('sha256').update(command).digest('hex').slice(0, 6);
  return `check-${words.slice(0, 30)}-${hash}${attempt > 1 ? '-again' : ''}.log`;
}

async function settle(owner: ProcessOwner, check: Check, run: CheckRun): Promise<CheckResult> {
  const last = run.previous.find(({ command }) => command === check.command);
  if (last?.passed && run.treeUnchanged) return { ...last, skipped: true, flaky: false, ms: 0 };
  run.onStart?.(check);
  const first = await runOnce(owner, check.command, run, 1);
  if (first.passed || !last?.passed || run.signal.aborted) return first;
  const second = await runOnce(owner, check.command, run, 2);
  return { ...second, flaky: second.passed, ms: first.ms + second.ms };
}

async function runOnce(owner: ProcessOwner, command: string, run: CheckRun, attempt: number): Promise<CheckResult> {
  const file = new OutputFile(join(run.outputDir, outputName(command, attempt)), FILE_LIMIT);
  const end = new Tail(KEPT_CHARACTERS * 4);
  const keep = (chunk: Buffer) => {
    file.write(chunk);
    end.write(chunk);
  };
  const { cwd, env, signal, timeoutMs } = run;
  // One pipe for both streams keeps their lines in order.
  const argv = ['/bin/sh', '-c', `exec 2>&1; ${command}`];
  const ended = await runOwned(owner, {
    argv,
    name: `the check \`${oneLine(command, 60)}\``,
    cwd,
    env,
    signal,
    timeoutMs,
    onStdout: keep,
    onStderr: keep,
  }).finally(() => file.close());
  const cause = ended.spawnError ? `The check could not start: ${ended.spawnError.message}` : '';
  const cut = ended.timedOut || ended.cancelled;
  return {
    command,
    passed: ended.exitCode === 0 && !cut,
    exitCode: cut ? null : ended.exitCode,
    timedOut: ended.timedOut,
    flaky: false,
    skipped: false,
    ms: ended.ms,
    output: tail(printable(end.text() + cause).trimEnd(), KEPT_CHARACTERS),
  };
}
