import { TIMED_OUT, waitForPairing, waitForProject } from '../../client/wait.ts';
import { locateProject } from '../../notebooks/paths.ts';
import { parseDuration } from '../../protocol/duration.ts';
import { LoopdError } from '../../protocol/errors.ts';
import { oneLine } from '../../protocol/text.ts';
import { namedPairing } from '../places.ts';
import { overview } from './overview.ts';
import { printStatus } from './status.ts';

export async function wait(
  path: string,
  pairing: string | undefined,
  { timeout, json = false, notebook }: { timeout?: string; json?: boolean; notebook?: string },
): Promise<void> {
  const timeoutMs = timeout === undefined ? undefined : parseDuration(/^\d+$/.test(timeout) ? `${timeout}s` : timeout);
  if (timeout !== undefined && timeoutMs === undefined) {
    throw new LoopdError(`--timeout "${oneLine(timeout, 60)}" is no duration. Give one such as 90s, 15m or 2h.`);
  }
  const project = locateProject(path);
  const place = namedPairing(project, pairing, notebook);
  if (place) {
    const { exitCode, status } = await waitForPairing(place, { timeoutMs });
    await printStatus(place, status, json);
    process.exitCode = exitCode;
  } else {
    process.exitCode = (await waitForProject(project, { timeoutMs })).exitCode;
    await overview(project, json);
  }
  if (process.exitCode === TIMED_OUT) process.stderr.write(`loopd: still under way after ${timeout}. It goes on.\n`);
}
