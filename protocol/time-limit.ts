import { createContext, Script } from 'node:vm';

const CALL = new Script('work()');
let context: { work?: () => void } | undefined;

/**
 * Runs work whose cost someone else's text decides, such as their pattern, and gives it up after `ms`. While it runs
 * the daemon cannot obey STOP. Returns whether it finished.
 */
export function finishesWithin(ms: number, work: () => void): boolean {
  context ??= createContext({});
  context.work = work;
  try {
    CALL.runInContext(context, { timeout: ms });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return false;
    throw error;
  }
}
