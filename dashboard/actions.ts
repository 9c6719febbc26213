import { startDetached } from '../client/detach.ts';
import { Conflict } from '../client/errors.ts';
import { answer, approve, reject } from '../client/holds.ts';
import { canStartFromPage, holdView } from '../client/pairing-view.ts';
import { explain, stateLabel } from '../client/standing.ts';
import { readStatus } from '../client/status.ts';
import { control, say } from '../client/steering.ts';
import type { Timeline } from '../client/timeline.ts';
import type { Place } from '../notebooks/paths.ts';
import { MAX_ANSWER_BYTES } from '../protocol/turn.ts';
import { Refusal } from './http.ts';

type Fields = Partial<Record<'action' | 'text' | 'now' | 'hold' | 'seen' | 'dispatch', string>>;

/** Does what the command of the same name does. */
export async function act(place: Place, timeline: Timeline, fields: Fields): Promise<{ message: string }> {
  const { action, text } = fields;
  if (action === 'note') return { message: await say(place, text ?? '', { now: fields.now === 'true' }) };
  if (action === 'pause') return { message: await control(place, 'PAUSE', text) };
  if (action === 'stop') return { message: await control(place, 'STOP', text) };
  if (action === 'start') return { message: await start(place) };
  if (action !== 'approve' && action !== 'reject' && action !== 'answer' && action !== 'resume') {
    throw new Refusal(400, 'The action must be approve, reject, answer, pause, resume, stop, note or start.');
  }
  if (action === 'answer' && timeline.state.assumptions.some(({ hold }) => hold === fields.hold)) {
    return { message: await answer(place, text ?? '', { hold: fields.hold }) };
  }
  // A page may be out of date, so it has to say which hold it showed.
  const { hold, seen, pending } = holdView(place, timeline);
  const isStale = fields.seen === undefined ? fields.hold === undefined : fields.seen !== seen;
  if (isStale || (fields.hold !== undefined && fields.hold !== hold?.id)) {
    throw new Conflict('The pairing has moved on, so nothing was sent. Look at it again.');
  }
  if (pending === 'RUN') throw new Conflict('It has already been told to go on.');
  if (action === 'resume' && hold?.kind !== 'dispatch') return { message: await control(place, 'RUN', text) };
  // Also when unedited: what the page showed is what goes out, whatever became of the file.
  const dispatch = hold?.kind === 'dispatch' ? (fields.dispatch ?? hold.text) : undefined;
  if (action !== 'reject' && dispatch?.trim() === '') {
    throw new Refusal(400, 'The dispatch is empty. Write what the executor should do.');
  }
  if (Buffer.byteLength(dispatch ?? '') > MAX_ANSWER_BYTES) {
    throw new Refusal(400, `A dispatch holds up to ${MAX_ANSWER_BYTES / 1024} KiB. Shorten it.`);
  }
  const send = { approve, reject, answer, resume: approve }[action];
  return { message: await send(place, text ?? '', { hold: hold?.id ?? '', dispatch }) };
}

async function start(place: Place): Promise<string> {
  if (!canStartFromPage(place, await readStatus(place))) {
    throw new Conflict('The pairing has moved on, so no daemon was started. Look at it again.');
  }
  if ((await startDetached(place)).isUp) return 'Its daemon is up, and goes on when "loopd ui" has ended.';
  const found = await readStatus(place);
  return `Its daemon has started and ended: ${stateLabel(found)}. ${explain(found)}`;
}
