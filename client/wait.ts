import { setTimeout as sleep } from 'node:timers/promises';
import { lastHeartbeat } from '../notebooks/heartbeat.ts';
import { waitingCommands } from '../notebooks/inbox.ts';
import { daemonOf, holderOf } from '../notebooks/lock.ts';
import { listPairings, locateProject, type Place, projectWord } from '../notebooks/paths.ts';
import { isAtRest, readRunFile, ringRun, runFolder } from '../notebooks/run-folder.ts';
import { exitCodeOf } from '../protocol/backlog/describe.ts';
import { EXIT } from '../protocol/errors.ts';
import { isComplete } from '../protocol/pairing/state-file.ts';
import { NotFound } from './errors.ts';
import { runIsUp } from './run-status.ts';
import { needsOnlyAStart } from './standing.ts';
import { type PairingStatus, readStatus } from './status.ts';

/** As timeout(1) has it. */
export const TIMED_OUT = 124;

const POLL_MS = 150;
/** After `loopd start &`, the daemon takes a moment to show. */
const FOR_A_DAEMON_MS = 2000;

export interface WaitOptions {
  timeoutMs?: number;
  /** Rejects the wait. It does nothing to the pairing. */
  signal?: AbortSignal;
}

/** `isUnattended`: it could go on, and no daemon is up. */
type Rest = { exitCode: number; isUnattended?: boolean } | undefined;

/** Resolves when the pairing has ended or needs a person, with the exit code of `start --no-wait`, or with 124. */
export async function waitForPairing(
  place: Place,
  options: WaitOptions = {},
): Promise<{ exitCode: number; status: PairingStatus }> {
  let status = await readStatus(place);
  if (status.in_queue) ringRun(place.project);
  const exitCode = await until(async () => {
    const look = await lookAt(place);
    status = look.status;
    return look.rest;
  }, options);
  return { exitCode, status };
}

/** The same for the run, if that is up or was the last to be. Else for all the pairings that have been started. */
export async function waitForProject(path: string, options: WaitOptions = {}): Promise<{ exitCode: number }> {
  const project = locateProject(path);
  const places = listPairings(project);
  const beat = (dir: string) => lastHeartbeat(dir, 'daemon') ?? 0;
  const last = readRunFile(project);
  const lastUp = last && Math.max(Date.parse(last.ended_at ?? '') || 0, beat(runFolder(project)));
  const isOfRun = (place: Place) => !last?.ending && last?.tickets.some(({ name }) => name === place.pairing);
  const isLater = (place: Place) => daemonOf(place.dir) || (beat(place.dir) > (lastUp ?? 0) && !isOfRun(place));
  if (runIsUp(project) || (last && !places.some(isLater))) {
    ringRun(project);
    return { exitCode: await until(async () => restOfRun(project), options) };
  }
  if (places.length === 0) {
    const start = `loopd start ${projectWord(project)} NAME --goal "..." --detach`;
    throw new NotFound(`There is nothing to wait for in ${project}. Start a pairing first: ${start}`);
  }
  const started = places.filter(isLater);
  const resting = new Map<Place, Rest>();
  const look = async (): Promise<Rest> => {
    for (const place of started.length ? started : places) {
      // Looking at a finished one runs git.
      const isKnown = resting.get(place)?.exitCode === EXIT.complete && !holderOf(place.dir);
      if (!isKnown) resting.set(place, (await lookAt(place)).rest);
    }
    const all = [...resting.values()];
    if (all.includes(undefined)) return undefined;
    const exitCode = [EXIT.needsPerson, EXIT.stopped].find((code) => all.some((rest) => rest?.exitCode === code));
    return { exitCode: exitCode ?? EXIT.complete, isUnattended: all.some((rest) => rest?.isUnattended) };
  };
  return { exitCode: await until(look, options) };
}

/** A look reads several files, so its verdict counts once the next has agreed. */
async function until(look: () => Promise<Rest>, { timeoutMs = Infinity, signal }: WaitOptions): Promise<number> {
  const began = Date.now();
  for (;;) {
    const first = await look();
    const rest = first && (await look())?.exitCode === first.exitCode ? first : undefined;
    const waited = Date.now() - began;
    if (rest && (!rest.isUnattended || waited >= Math.min(FOR_A_DAEMON_MS, timeoutMs))) return rest.exitCode;
    if (waited >= timeoutMs) return TIMED_OUT;
    await sleep(Math.min(POLL_MS, timeoutMs - waited), undefined, { signal });
  }
}

function restOfRun(project: string): Rest {
  if (runIsUp(project)) return isAtRest(project) ? { exitCode: EXIT.needsPerson } : undefined;
  const ending = readRunFile(project)?.ending;
  return ending ? { exitCode: exitCodeOf(ending) } : { exitCode: EXIT.needsPerson, isUnattended: true };
}

async function lookAt(place: Place): Promise<{ status: PairingStatus; rest: Rest }> {
  // In this order, since a command leaves the inbox, and a daemon its lock, only after state.json shows their work.
  const hasCommand = waitingCommands(place.dir).length > 0;
  const wasHeld = holderOf(place.dir) !== undefined;
  const status = await readStatus(place);
  if (!wasHeld && !status.running) return { status, rest: restWithoutDaemon(place, status) };
  const { running, hold, pausing, pending, waiting_for: waiting } = status;
  const isSettled = running && !hasCommand && !pausing && !pending && waiting !== null && status.status !== 'stopped';
  return { status, rest: hold && isSettled ? { exitCode: EXIT.needsPerson } : undefined };
}

function restWithoutDaemon(place: Place, found: PairingStatus): Rest {
  const { in_queue: queue, status, reason, pending, hold } = found;
  const isRunsMove = queue?.run_is_up && queue.phase !== 'done' && queue.phase !== 'needs-you';
  if (isRunsMove && !(queue.phase === 'timed' && hold) && !isAtRest(place.project)) return undefined;
  const isDone =
    (isComplete(found) || found.landed) && !found.unfinished && !found.waiting_notes && !found.brief_edited;
  if (isDone && !isRunsMove && queue?.phase !== 'needs-you') return { exitCode: EXIT.complete };
  const isLeftByRun = status === 'queued' && !queue?.run_is_up && readRunFile(place.project)?.ending === 'stopped';
  const isStopped = pending === 'STOP' || (status === 'stopped' && reason === 'user' && pending !== 'RUN');
  if (isStopped || isLeftByRun) return { exitCode: EXIT.stopped };
  return { exitCode: EXIT.needsPerson, isUnattended: needsOnlyAStart(place, found) && reason !== 'blocked' };
}
