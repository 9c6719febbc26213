import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJsonObject } from '../../notebooks/files.ts';
import { readState } from '../../notebooks/history.ts';
import { commandFor, listPairingNames, type Place } from '../../notebooks/paths.ts';
import type { Asker, Topic } from '../../notebooks/topics.ts';
import { type Heard, readReference } from '../../protocol/notices/ntfy-message.ts';
import type { Sender } from '../../protocol/notices/replies.ts';
import { projectLabel } from '../../protocol/notices/wording.ts';
import type { Verdict } from '../../protocol/pairing/commands.ts';
import { holdOf } from '../../protocol/pairing/hold.ts';
import { INITIAL_STATE, type PairingState } from '../../protocol/pairing/state.ts';
import { stateFile } from '../../protocol/pairing/view.ts';

/** Who used a topic, and what each had open, when a reply was sent. It changes nothing. */

export interface Sending {
  topic: Topic;
  reply: Heard;
  sentAt: number;
  /** The topic's messages before it, as far as the server has kept them. */
  earlier: Heard[];
}

export interface Local extends Sender {
  place: Place;
  state: PairingState;
  /** It had asked for something here before the reply. */
  hadAsked: boolean;
  /** The reply has been here before. */
  verdict?: Verdict;
}

/** `id` names the reply's command. `others` are on other machines, and of `bystanders` only the names are known. */
export function sendersAt(sending: Sending, id: string): { locals: Local[]; others: Sender[]; bystanders: string[] } {
  const references = sending.earlier.flatMap((message) => readReference(message) ?? []);
  // Of a project that has been moved, only the topic knows.
  const askers = sending.topic.askers().filter(({ place }) => existsSync(place.project));
  const strange = references.filter(({ key }) => !askers.some((asker) => asker.key === key));
  const locals = askers.filter(mayBeMeant).map((asker) => {
    const former = strange.filter(({ pairing, hold = '' }) => pairing === asker.place.pairing && hold in asker.shown);
    const holds = [...former, ...references.filter(({ key }) => key === asker.key)].map(({ hold }) => hold);
    return { ...lookBack(asker, sending, id, holds), formerKeys: former.map(({ key }) => key) };
  });

  const latest = new Map(strange.map((reference) => [reference.key, reference]));
  for (const key of locals.flatMap(({ formerKeys }) => formerKeys)) latest.delete(key);
  const others = [...latest.values()].map(({ hold, ...who }): Sender => {
    return { ...who, isElsewhere: true, open: hold ? { ...holdWithId(hold), wasShown: true } : undefined };
  });

  const names = [...new Set(askers.map(({ place }) => place.project))].flatMap(listPairingNames);
  const asking = new Set([...locals, ...others].flatMap(({ open, pairing }) => (open ? pairing : [])));
  return { locals, others, bystanders: names.filter((name) => !asking.has(name)) };
}

const holdWithId = (id: string) => ({ id, kind: id.split('-')[0] ?? '' });

/** Of the others only the names count, so a reply does not cost a month of journals. */
function mayBeMeant({ place, shown }: Asker): boolean {
  return Object.keys(shown).length > 0 || readJsonObject(join(place.dir, 'state.json'))?.reason === 'blocked';
}

/** The pairing as it stood when the reply was sent. */
function lookBack(
  { key, place, shown }: Asker,
  { reply, sentAt }: Sending,
  id: string,
  holdsInTopic: readonly (string | undefined)[],
): Local {
  // Within one second, only the topic's own order tells which came first.
  const wasShown = (hold: string) => (shown[hold] ?? Infinity) < reply.time || holdsInTopic.includes(hold);
  let open: Omit<NonNullable<Sender['open']>, 'wasShown'> | undefined;
  let verdict: Verdict | undefined;
  let state = INITIAL_STATE;
  try {
    state = readState(place.dir, (fact, then, at) => {
      if (fact.type === 'command' && fact.id === `${id}.command`) verdict ??= fact;
      if (at > sentAt) return;
      const hold = holdOf(then);
      open = hold ? { id: hold.id, kind: hold.kind, recommendation: then.question?.recommendation } : undefined;
    });
  } catch {
    // Its last question may still be open, and then an answer to that must not go to another pairing.
    open = holdWithId(Object.keys(shown).at(-1) ?? '');
  }
  return {
    key,
    place,
    state,
    verdict,
    pairing: place.pairing,
    project: projectLabel(place.project),
    isElsewhere: false,
    advice: adviceOn(place, state),
    hadAsked: Object.keys(shown).some(wasShown),
    open: open && { ...open, wasShown: wasShown(open.id) },
  };
}

function adviceOn(place: Place, state: PairingState): string | undefined {
  const { pairing } = place;
  if (!state.settings) return `${pairing} has been discarded or moved.`;
  const { reason, hold } = stateFile(state);
  if (hold?.kind === 'pause') return `${pairing} is paused: use the Resume button, or ${commandFor(place, 'resume')}`;
  if (reason === 'blocked') return `${pairing} is blocked, which takes a command. See: ${commandFor(place, 'status')}`;
  if (!state.assumptions.some(({ isLatest }) => isLatest)) return undefined;
  return `For ${pairing} the recommendation was assumed. To replace it: ${commandFor(place, 'answer', '"YOUR ANSWER"')}`;
}

export function isWaiting({ place }: Asker): boolean {
  try {
    return holdOf(readState(place.dir)) !== null;
  } catch {
    return false;
  }
}
