import { addTicket } from '../bootstrap/add.ts';
import { describeRun, readRunStatus, runCommand, runIsUp } from '../client/run-status.ts';
import { controlRun } from '../client/run-steering.ts';
import type { PairingStatus } from '../client/status.ts';
import { Refusal } from './http.ts';

type Fields = Record<string, string>;

export function queueView(project: string, pairings: readonly (PairingStatus | undefined)[]) {
  const run = readRunStatus(project);
  const isDue = pairings.some((status) => ['ready', 'timed'].includes(status?.in_queue?.phase ?? ''));
  return {
    run: run?.status ?? null,
    summary: run ? describeRun(run) : '',
    failures: run?.final_checks?.failures ?? [],
    start: isDue && !runIsUp(project) ? runCommand(project) : null,
  };
}

/** Does what `loopd add --goal` does. It takes no path, since the page may not read files. */
export async function addFromPage(project: string, { goal = '', checks = '', name = '', after = '' }: Fields) {
  const { place, status, wasQueued } = await addTicket(project, {
    goal,
    name: name.trim() || undefined,
    check: checks.split('\n').filter((line) => line.trim()),
    after: after.split(/[\s,]/).filter(Boolean),
  });
  const next = status.in_queue?.run_is_up ? 'The run takes it up.' : 'No run is up yet.';
  return {
    name: place.pairing,
    message: `${wasQueued ? 'Already in the queue' : 'Queued'}: ${place.pairing}. ${next}`,
  };
}

const WORDS = new Map([
  ['pause', 'PAUSE'],
  ['resume', 'RUN'],
  ['stop', 'STOP'],
] as const);

export async function steerRun(project: string, { action }: Fields) {
  const word = WORDS.get(action as 'pause');
  if (!word) throw new Refusal(400, 'The action must be pause, resume or stop.');
  return { message: await controlRun(project, word) };
}
