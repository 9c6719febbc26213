import { runInNewContext } from 'node:vm';

/**
 * Runs work whose cost someone else's text decides, such as their pattern, and gives it up after `ms`. While it runs
 * the daemon cannot obey STOP. Returns whether it finished.
 */
export function finishesWithin(ms: number, work: () => void): boolean {
  try {
    runInNewContext('work()', { work }, { timeout: ms });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return false;
    throw error;
  }
}
