import { constants } from 'node:os';

/** As a shell reports it: the process's own code, or 128+n after signal n. */
export function shellExitCode(code: number | null, signal: NodeJS.Signals | null): number {
  return code ?? 128 + (signal ? constants.signals[signal] : 0);
}
