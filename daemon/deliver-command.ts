import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readState } from '../notebooks/history.ts';
import { postCommand } from '../notebooks/inbox.ts';
import { daemonOf } from '../notebooks/lock.ts';
import type { Place } from '../notebooks/paths.ts';
import { EXIT, LoopdError } from '../protocol/errors.ts';
import type { Verdict } from '../protocol/pairing/commands.ts';
import type { Command } from '../protocol/pairing/events.ts';

const PATIENCE_MS = 15_000;

/** Has the pairing's daemon judge a command, or does so in its place. `signal` ends the wait, and leaves the command. */
export async function deliverCommand(
  place: Place,
  command: Command,
  { id: name, signal }: { id?: string; signal?: AbortSignal } = {},
): Promise<Verdict> {
  const id = postCommand(place.dir, command, name);
  const path = join(place.dir, 'inbox', id);
  const deadline = Date.now() + PATIENCE_MS;
  try {
    for (; existsSync(path) && Date.now() < deadline && !signal?.aborted; await sleep(10)) {
      if (!daemonOf(place.dir)) await (await import('./stand-in.ts')).judgeCommands(place);
    }
  } catch (error) {
    rmSync(path, { force: true });
    throw error;
  }
  let verdict: Verdict | undefined;
  readState(place.dir, (fact) => {
    if (fact.type === 'command' && fact.id === id) verdict ??= fact;
  });
  if (verdict) return verdict;
  const fate = existsSync(path)
    ? 'is saved, but the daemon has not taken it yet. Is it suspended? It will count if its hold is still open then'
    : 'was removed from the inbox before it was taken. Send it again';
  throw new LoopdError(`The command ${fate}.`, EXIT.failed);
}
