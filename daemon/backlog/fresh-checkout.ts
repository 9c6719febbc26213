import { join } from 'node:path';
import type { Repository } from '../../git/repository.ts';
import { throwIfCancelled } from '../../git/scope.ts';
import { copyOfCommit } from '../../git/throwaway.ts';
import { worktreeEnv } from '../../git/worktree.ts';
import { copyFolder, removeCopy } from '../../notebooks/copies.ts';
import { makeOwnerOnlyFolders } from '../../notebooks/folders.ts';
import type { Place } from '../../notebooks/paths.ts';
import type { Check, CheckResult } from '../../protocol/checks.ts';
import type { Config } from '../../protocol/config/schema.ts';
import { type Checked, checkWithServices } from '../ending/land-checks.ts';
import { runSetup } from '../tasks/worktree.ts';
import type { RunBook } from './open.ts';

export interface CheckoutRun {
  /** The ticket in whose name they run. */
  place: Place;
  config: Config;
  commit: string;
  checks: readonly Check[];
  /** For `no-new-failures:`. Null while that is being found. */
  baseline: readonly CheckResult[] | null;
  /** The folder in run.d that takes their output. */
  output: string;
  /** In place of `limits.check_time`, for the checks alone. */
  timeoutMs?: number;
}

/** Runs `worktree.setup` and checks in a throw-away checkout, which has what a ticket's new worktree would have. */
export async function checkInFreshCheckout(
  { project, dir, owner }: RunBook,
  repository: Repository,
  { place, config, commit, checks, baseline, output, timeoutMs }: CheckoutRun,
  signal: AbortSignal,
): Promise<Checked> {
  try {
    makeOwnerOnlyFolders(copyFolder(dir));
    const source = { commit, copy: config.worktree.copy, project };
    const workdir = await copyOfCommit(repository, source, join(copyFolder(dir), 'copy'));
    const own = { LOOPD_PAIRING: place.pairing, LOOPD_NOTEBOOK: place.dir, LOOPD_PROJECT: workdir };
    const env = { ...worktreeEnv(process.env), PWD: workdir, ...own };
    const setup = config.worktree.setup && (await runSetup(owner, config, { workdir, env }, signal));
    throwIfCancelled();
    if (setup) return { setup };
    const outputDir = join(dir, output);
    return await checkWithServices(owner, config, env, {
      checks,
      cwd: workdir,
      outputDir,
      serviceLogs: join(outputDir, 'services'),
      signal,
      previous: [],
      testHistory: { folder: join(outputDir, 'test-names'), baseline },
      ...(timeoutMs && { timeoutMs }),
    });
  } finally {
    await removeCopy(dir);
  }
}
