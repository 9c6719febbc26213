import { AsyncLocalStorage } from 'node:async_hooks';

/** What holds for every git process of one piece of work, however deep in it the call is made. */
export interface GitScope {
  /** Ends the running process and fails every later call. */
  signal: AbortSignal;
  /** Marks the processes as the daemon's, so that they end with it. */
  env: NodeJS.ProcessEnv;
}

const scopes = new AsyncLocalStorage<GitScope>();

export const currentScope = () => scopes.getStore();

/** Runs `work` in the scope, for its result. */
export const withinGitScope = <T>(scope: GitScope, work: () => Promise<T>) => scopes.run(scope, work);

/** For git work that must not be left half done: neither a signal nor the death of this process ends it. */
export const withoutInterruption = <T>(work: () => Promise<T>) =>
  withinGitScope({ signal: new AbortController().signal, env: {} }, work);

/** Runs `work` in the scope. If the signal cuts it short, nothing is thrown and the result is false. */
export async function inGitScope(scope: GitScope, work: () => Promise<unknown>): Promise<boolean> {
  try {
    await withinGitScope(scope, work);
    return true;
  } catch (error) {
    if (error instanceof Cancelled) return false;
    throw error;
  }
}

export class Cancelled extends Error {}

/** Call it before a git failure is taken for an answer: work that was cut short has established nothing. */
export function throwIfCancelled(): void {
  if (currentScope()?.signal.aborted) throw new Cancelled('The work was cut short.');
}
