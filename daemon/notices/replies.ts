import { readControl } from '../../notebooks/control.ts';
import { explainDiskFault } from '../../notebooks/files.ts';
import { daemonOf } from '../../notebooks/lock.ts';
import { commandFor, type Place } from '../../notebooks/paths.ts';
import { ringRun, runFolder } from '../../notebooks/run-folder.ts';
import { errorMessage } from '../../protocol/errors.ts';
import { type Ntfy, topicUrl } from '../../protocol/notices/channels.ts';
import type { Response } from '../../protocol/notices/ntfy-message.ts';
import { routeReply } from '../../protocol/notices/replies.ts';
import type { Verdict } from '../../protocol/pairing/commands.ts';
import type { Command } from '../../protocol/pairing/events.ts';
import { holdOf } from '../../protocol/pairing/hold.ts';
import type { PairingState } from '../../protocol/pairing/state.ts';
import { oneLine } from '../../protocol/text.ts';
import { deliverCommand } from '../deliver-command.ts';
import { loadSettings } from '../settings.ts';
import { type Local, type Sending, sendersAt } from './senders.ts';

/** What a reply does. Its command is named after its message, so a second go after a crash finds the first's verdict. */

export interface Arrival extends Sending {
  ntfy: Ntfy;
  /** It was sent before this listener began. */
  isOld: boolean;
  signal: AbortSignal;
}

/** Resolves to what the user is told, unless the message is no business of this machine's. */
export async function takeReply(arrival: Arrival): Promise<Response | undefined> {
  const { ntfy, reply, isOld, signal } = arrival;
  const id = `ntfy-${reply.id}`;
  const { locals, others, bystanders } = sendersAt(arrival, id);
  const judged = locals.find(({ verdict }) => verdict);
  if (judged?.verdict) return responseTo(judged, judged.verdict);
  // What a topic held before loopd first asked there is nobody's reply.
  if (isOld && !locals.some(({ hadAsked }) => hadAsked)) return undefined;

  const route = routeReply(reply, [...locals, ...others], bystanders);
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
