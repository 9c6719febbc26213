import { Tail } from '../processes/output.ts';
import type { ProcessOwner } from '../processes/owner.ts';
import { type RunOptions, type RunResult, runOwned } from '../processes/run.ts';

export interface QueryResult extends RunResult {
  stdout: string;
  stderr: string;
}

/** Runs one of a CLI's commands that only report, such as `--version`. */
export async function query(owner: ProcessOwner, options: RunOptions): Promise<QueryResult> {
  const [stdout, stderr] = [new Tail(1024 * 1024), new Tail(8192)];
  const result = await runOwned(owner, {
    timeoutMs: 30_000,
    ...options,
    onStdout: (chunk) => stdout.write(chunk),
    onStderr: (chunk) => stderr.write(chunk),
  });
  return { ...result, stdout: stdout.text(), stderr: stderr.text() };
}
