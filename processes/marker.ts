/**
 * Every owned process inherits one variable for each owner above it, so that a job's agents also belong to the
 * job's daemon. The name avoids words such as KEY and TOKEN: agent CLIs hide those variables from their shells.
 */
const PREFIX = 'LOOPD_OWNER_';

export function markerName(token: string): string {
  return PREFIX + token.replace(/\W/g, '_');
}

/** It says when the run began, so that even a later daemon can tell which processes are older than the run. */
export function markerValue(run: number, began: number): string {
  return `${run}.${began}`;
}

/** What an environment entry starts with: for one run, or for any run of the owner. The dot keeps 1 from 12. */
export function markerText(token: string, run?: number): string {
  return `${markerName(token)}=${run === undefined ? '' : `${run}.`}`;
}

/** When the run began, from text that starts with a marker's entry. The markers of format 1 do not say. */
export function runBegan(entry: string): number | undefined {
  const digits = /^\w+=\d+\.(\d+)/.exec(entry)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export function inheritedMarkers(): Record<string, string | undefined> {
  const names = Object.keys(process.env).filter((name) => name.startsWith(PREFIX));
  return Object.fromEntries(names.map((name) => [name, process.env[name]]));
}
