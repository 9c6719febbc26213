import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { readControl } from '../notebooks/control.ts';
import { messageName } from '../notebooks/derived.ts';
import { setAside } from '../notebooks/files.ts';
import { readCommands, readNotes } from '../notebooks/inbox.ts';
import { readUserText } from '../notebooks/user-text.ts';
import type { ControlEdit } from '../protocol/control.ts';
import { LoopdError } from '../protocol/errors.ts';
import type { Readiness } from '../protocol/pairing/events.ts';
import type { AcceptedConfig } from '../protocol/pairing/state.ts';
import { MAX_ANSWER_BYTES } from '../protocol/turn.ts';
import type { Context } from './context.ts';
import { checkChannels } from './notices/send.ts';
import type { Pairing } from './pairing.ts';
import { loadSettings } from './settings.ts';

type Desk = Pick<Context, 'pairing' | 'gate'>;

/** Takes in what the user has written: notes, commands, control.txt and the brief. */
export async function obeyUser(context: Context): Promise<void> {
  const { pairing, gate } = context;
  const readSettings = () =>
    orProblem(async () => {
      const settings = await loadSettings(pairing.place, {}, pairing.state.settings);
      checkChannels(settings.config);
      return settings;
    });
  // `resume` writes its note before its word, so reading in the other order never gives the word alone.
  const edit = newEdit(pairing);
  takeNotes(pairing);
  if (edit && edit.word !== 'RUN') pairing.dispatch({ type: 'control', edit });
  const isStopped = pairing.state.status === 'stopped';
  if (isStopped && readCommands(pairing.place.dir).length === 0) return;
  await gate.pass();
  const { settings } = pairing.state;
  await takeCommands(context, isStopped ? undefined : readSettings);
  if (!isStopped && edit?.word === 'RUN' && newEdit(pairing)?.stamp === edit.stamp) {
    pairing.dispatch({ type: 'control', edit, readiness: await readiness(context, await readSettings()) });
  }
  // A config that was read anew may give the brief other default checks.
  if (pairing.state.settings !== settings) await gate.pass();
}

/** Has the state machine judge the commands in the inbox. Says whether any settled a hold. */
export async function takeCommands(desk: Desk, readSettings?: () => Promise<Readiness['settings']>): Promise<boolean> {
  const { pairing } = desk;
  let accepted = false;
  for (const { id, path, command } of readCommands(pairing.place.dir)) {
    if (!command) {
      const text = `a command could not be read, and is kept as ${setAside(path)}. Was it from a newer loopd?`;
      pairing.dispatch({ type: 'remark', tag: 'warning', text });
      continue;
    }
    const facts = pairing.dispatch({
      type: 'command',
      id,
      command,
      readiness: await readiness(desk, await readSettings?.()),
    });
    accepted ||= facts.some((fact) => fact.type === 'command' && fact.accepted && !fact.isLate);
    // Its sender returns once the file is gone, and may look at state.json next.
    pairing.keeper.publishState();
    rmSync(path, { force: true });
  }
  return accepted;
}

/** The same for a daemon that has just started. */
export async function begin(context: Context, settings: AcceptedConfig): Promise<void> {
  const { pairing, gate } = context;
  const edit = newEdit(pairing);
  takeNotes(pairing);
  // An edit of the brief that a dead daemon never saw may still be the executor's.
  await gate.pass();
  // A command names its hold, so it goes before a RUN, which would settle that hold in another way.
  await takeCommands(context, async () => settings);
  const ready = await readiness(context, settings);
  if (pairing.state.running?.external === false) pairing.dispatch({ type: 'turn-lost' });
  pairing.dispatch({
    type: 'start',
    edit: edit?.stamp === newEdit(pairing)?.stamp ? edit : undefined,
    readiness: ready,
  });
  pairing.reflect();
}

export function obeyStop(pairing: Pairing): void {
  const edit = newEdit(pairing);
  if (edit?.word === 'STOP') pairing.dispatch({ type: 'control', edit });
}

export function takeNotes(pairing: Pairing): void {
  const { notes, problems } = readNotes(pairing.place.dir);
  for (const text of problems) pairing.dispatch({ type: 'remark', tag: 'warning', text });
  if (notes.length === 0) return;
  pairing.dispatch({ type: 'notes', notes: notes.map(({ id, text, sentWith }) => ({ id, text, sentWith })) });
  for (const note of notes) note.remove();
}

/** The text of a message file that a person or an external role wrote. */
export function readMessage(path: string): Promise<{ text: string } | { problem: string }> {
  return orProblem(async () => ({ text: readUserText(path, MAX_ANSWER_BYTES)?.text ?? '' }));
}

function newEdit({ place, state }: Pairing): ControlEdit | undefined {
  const edit = readControl(place.dir);
  return edit?.stamp === state.controlStamp ? undefined : edit;
}

async function readiness({ pairing, gate }: Desk, settings: Readiness['settings']): Promise<Readiness> {
  return { briefProblems: gate.problems, settings, heldDispatch: await readHeldDispatch(pairing) };
}

export async function readHeldDispatch({ state, place }: Pairing): Promise<Readiness['heldDispatch']> {
  return state.step?.held ? readMessage(join(place.dir, messageName('executor'))) : undefined;
}

async function orProblem<T>(work: () => Promise<T>): Promise<T | { problem: string }> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof LoopdError) return { problem: error.message };
    throw error;
  }
}
