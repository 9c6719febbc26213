import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readControl } from '../../notebooks/control.ts';
import { explainDiskFault, readJsonObject } from '../../notebooks/files.ts';
import { readState } from '../../notebooks/history.ts';
import { daemonOf } from '../../notebooks/lock.ts';
import { commandFor, listPairingNames, type Place } from '../../notebooks/paths.ts';
import { ringRun, runFolder } from '../../notebooks/run-folder.ts';
import type { Asker, Topic } from '../../notebooks/topics.ts';
import { errorMessage } from '../../protocol/errors.ts';
import { type Ntfy, topicUrl } from '../../protocol/notices/channels.ts';
import { type Heard, type Response, readReference } from '../../protocol/notices/ntfy-message.ts';
import { routeReply, type Sender } from '../../protocol/notices/replies.ts';
import { projectLabel } from '../../protocol/notices/wording.ts';
import type { Verdict } from '../../protocol/pairing/commands.ts';
import type { Command } from '../../protocol/pairing/events.ts';
import { holdOf } from '../../protocol/pairing/hold.ts';
import { INITIAL_STATE, type PairingState } from '../../protocol/pairing/state.ts';
import { stateFile } from '../../protocol/pairing/view.ts';
import { oneLine } from '../../protocol/text.ts';
import { deliverCommand } from '../deliver-command.ts';
import { loadSettings } from '../settings.ts';

/** What a reply does. Its command is named after its message, so a second go after a crash finds the first's verdict. */

export interface Arrival {
  ntfy: Ntfy;
  topic: Topic;
  reply: Heard;
  sentAt: number;
  /** The topic's messages before it, as far as the server has kept them. */
  earlier: Heard[];
  /** It was sent before this listener began. */
  isOld: boolean;
  signal: AbortSignal;
}

interface Local extends Sender {
  place: Place;
  state: PairingState;
  /** It had asked for something here before the reply. */
  hadAsked: boolean;
  /** The reply has been here before. */
  verdict?: Verdict;
}

/** Resolves to what the user is told, unless the message is no business of this machine's. */
export async function takeReply(arrival: Arrival): Promise<Response | undefined> {
  const { ntfy, topic, reply, earlier, isOld, signal } = arrival;
  const id = `ntfy-${reply.id}`;
  const references = earlier.flatMap((message) => readReference(message) ?? []);
  // Of a project that has been moved, only the topic knows.
  const askers = topic.askers().filter(({ place }) => existsSync(place.project));
  const strange = references.filter(({ key }) => !askers.some((asker) => asker.key === key));
  const locals = askers.filter(mayBeMeant).map((asker) => {
    const former = strange.filter(({ pairing, hold = '' }) => pairing === asker.place.pairing && hold in asker.shown);
    const own = [...former, ...references.filter(({ key }) => key === asker.key)];
    return {
      ...lookBack(
        asker,
        arrival,
        id,
        own.map(({ hold }) => hold),
      ),
      formerKeys: former.map(({ key }) => key),
    };
  });
  const judged = locals.find(({ verdict }) => verdict);
  if (judged?.verdict) return responseTo(judged, judged.verdict);
  // What a topic held before loopd first asked there is nobody's reply.
  if (isOld && !locals.some(({ hadAsked }) => hadAsked)) return undefined;

  const latest = new Map(strange.map((reference) => [reference.key, reference]));
  for (const key of locals.flatMap(({ formerKeys }) => formerKeys)) latest.delete(key);
  const others = [...latest.values()].map(({ hold, ...who }): Sender => {
    const open = hold ? { id: hold, kind: hold.split('-')[0] ?? '', wasShown: true } : undefined;
    return { ...who, isElsewhere: true, open };
  });
  const bystanders = [...new Set(askers.map(({ place }) => place.project))].flatMap(listPairingNames);
  const asking = new Set([...locals, ...others].flatMap(({ open, pairing }) => (open ? pairing : [])));
  const route = routeReply(
    reply,
    [...locals, ...others],
    bystanders.filter((name) => !asking.has(name)),
  );
  if (route.kind === 'ignore') return undefined;
  const notTaken = (why: string) => ({
    title: `Not taken: ${oneLine(reply.message.replace(/ \[\S+\]$/, ''), 60)}`,
    text: why,
  });
  if (route.kind === 'refuse') return notTaken(route.why);

  const sender = route.sender as Local;
  const obstacle = await obstacleTo(sender, route.command, ntfy);
  if (obstacle) return notTaken(obstacle);
  try {
    const verdict = await deliverCommand(sender.place, { ...route.command, via: 'ntfy' }, { id, signal });
    ringRun(sender.place.project);
    return responseTo(sender, verdict, route.command);
  } catch (error) {
    // The command waits in the inbox, and the next listener says what came of it.
    signal.throwIfAborted();
    return notTaken(errorMessage(explainDiskFault(error)));
  }
}

/** Of the others only the names count, so a reply does not cost a month of journals. */
function mayBeMeant({ place, shown }: Asker): boolean {
  return Object.keys(shown).length > 0 || readJsonObject(join(place.dir, 'state.json'))?.reason === 'blocked';
}

/** The pairing as it stood when the reply was sent. */
function lookBack(
  { key, place, shown }: Asker,
  { reply, sentAt }: Arrival,
  id: string,
  holdsInTopic: readonly (string | undefined)[],
): Local {
  // Within one second, only the topic's own order tells which came first.
  const wasShown = (hold: string) => (shown[hold] ?? Infinity) < reply.time || holdsInTopic.includes(hold);
  let open: Sender['open'];
  let verdict: Verdict | undefined;
  let state = INITIAL_STATE;
  try {
    state = readState(place.dir, (fact, then, at) => {
      if (fact.type === 'command' && fact.id === `${id}.command`) verdict ??= fact;
      if (at > sentAt) return;
      const hold = holdOf(then);
      open = hold
        ? { id: hold.id, kind: hold.kind, recommendation: then.question?.recommendation, wasShown: false }
        : undefined;
    });
  } catch {
    // Its last question may still be open, and then an answer to that must not go to another pairing.
    const last = Object.keys(shown).at(-1) ?? '';
    open = { id: last, kind: last.split('-')[0] ?? '', wasShown: false };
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

async function obstacleTo({ state, place }: Local, { verb, hold }: Command, ntfy: Ntfy): Promise<string | undefined> {
  if (!state.settings) return `The notebook of ${place.pairing} cannot be read. See: ${commandFor(place, 'doctor')}`;
  // Whoever finds that the topic's name has leaked must not have to restart anything.
  const saved = await loadSettings(place, {}, state.settings, []).catch(() => state.settings);
  const takesReplies = (own: Ntfy | undefined) => own?.replies && topicUrl(own) === topicUrl(ntfy);
  if (!takesReplies(state.settings.config.ntfy) || !takesReplies(saved?.config.ntfy)) {
    return `${place.pairing} takes no replies from this topic. See: ${commandFor(place, 'status')}`;
  }
  if (holdOf(state)?.id !== hold && !state.assumptions.some((assumed) => assumed.hold === hold)) {
    return `What ${place.pairing} asked is not open any more. An earlier reply or a command has settled it, and that stands.`;
  }
  const edit = readControl(place.dir);
  const isToldToGoOn = edit?.word === 'RUN' && edit.stamp !== state.controlStamp && holdOf(state)?.id === hold;
  return isToldToGoOn && verb !== 'reject' ? `${place.pairing} has already been told to go on.` : undefined;
}

function responseTo(
  { key, place, state, project }: Local,
  { accepted, message, awaitsStart }: Verdict,
  command?: Command,
): Response {
  const who = (what: string) => `${place.pairing} ${what} (${project})`;
  if (!accepted) return { title: who('did not take your reply'), text: message };
  const said = command?.text && `You said: "${oneLine(command.text, 300)}"`;
  const next = awaitsStart && whoGoesOn(place, state);
  return { title: who('has your reply'), text: [message, said, next].filter(Boolean).join(' '), settled: key };
}

function whoGoesOn(place: Place, { ticket }: PairingState): string {
  const run = runFolder(place.project);
  if (ticket && daemonOf(run)) {
    const isPaused = readControl(run)?.word === 'PAUSE';
    return isPaused ? 'The run is paused, so it takes effect once you resume that.' : 'The run takes it from here.';
  }
  return `No daemon is running; it takes effect at: ${ticket ? 'the next "loopd run"' : commandFor(place, 'start')}`;
}

export function isWaiting({ place }: Asker): boolean {
  try {
    return holdOf(readState(place.dir)) !== null;
  } catch {
    return false;
  }
}
