import { channelsOf } from '../notices/channels.ts';
import type { NoticeFact, StoredNotice } from '../stored/notices.ts';
import { clip, oneLine } from '../text.ts';
import { goalOf } from './commit-message.ts';
import { assumesAt, type Hold, holdOf, isQuestionOrApproval } from './hold.ts';
import type { PairingState } from './state.ts';
import type { StateFile } from './state-file.ts';
import type { Notice } from './update.ts';
import { stateFile } from './view.ts';

const LONGEST_TEXT = 4000;

type Notebook = { pairing: string; dir: string };

export function aboutPairing({ pairing, dir }: Notebook, file: StateFile): StoredNotice['about'] {
  const { status, reason, seq_to_executor: seq, next_wake, usage, caveats } = file;
  return { pairing, notebook: dir, status, reason, seq, next_wake, usage, caveats };
}

/** What goes into the outbox with the facts that led to `state`, so that no crash comes between the two. */
export function noticeFacts(
  notebook: Notebook,
  state: PairingState,
  notices: readonly Notice[],
  at: number,
): Extract<NoticeFact, { type: 'notice' }>[] {
  const channels = channelsOf(state.settings?.config);
  if (channels.length === 0 || notices.length === 0) return [];
  const file = stateFile(state);
  return notices.map((notice, index) => {
    const asked = asksForHold(notice) && notice.message !== state.ticket?.trouble?.text ? file.hold : null;
    const isOutcome = notice.event === 'complete' || asked?.kind === 'completion';
    return {
      type: 'notice',
      notice: {
        number: state.outbox.count + index + 1,
        at,
        event: notice.event,
        message: clip(notice.message, LONGEST_TEXT),
        channels,
        ...(asked && { hold: storedHold(state, asked) }),
        details: isOutcome ? (file.caveats ?? []).map(({ text }) => text) : [],
        ...(isOutcome && { goal: oneLine(goalOf(state.brief?.goal ?? ''), 200) }),
        about: aboutPairing(notebook, file),
      },
    };
  });
}

const asksForHold = ({ event }: Notice) => event === 'escalated' || event === 'paused';

/**
 * What the channels must hear of a change of state. `raised` are its notices, unless it is a command's doing, whose user
 * is there. That a ticket was given up counts in any case.
 */
export function noticesToKeep(
  before: PairingState,
  state: PairingState,
  raised: readonly Notice[] | undefined,
): Notice[] {
  if (channelsOf(state.settings?.config).length === 0) return [];
  const trouble = !before.ticket?.trouble && state.ticket?.trouble;
  if (trouble) return [{ event: 'paused', message: trouble.text }];
  if (!raised) return [];
  // It may be from before the channel was set up, or another hold may have hidden it.
  const isUntold = !raised.some(asksForHold) && state.status === 'paused' && holdOf(state)?.id !== state.noticedHold;
  return [...raised, ...(isUntold ? noticeOfHold(state) : [])];
}

/** For an open question or approval. */
export function noticeOfHold(state: PairingState): Notice[] {
  const hold = holdOf(state);
  if (!isQuestionOrApproval(hold)) return [];
  return [{ event: hold.kind === 'question' ? 'escalated' : 'paused', message: state.detail }];
}

function storedHold(state: PairingState, hold: Hold): StoredNotice['hold'] {
  const ofQuestion = { recommendation: state.question?.recommendation, assumesAt: assumesAt(state) };
  return { ...hold, text: clip(hold.text, LONGEST_TEXT), ...(hold.kind === 'question' && ofQuestion) };
}
