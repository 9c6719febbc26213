import { withoutRecommendation } from '../message/recommendation.ts';
import type { StoredNotice } from '../stored/notices.ts';
import { clip, oneLine, plural, printable } from '../text.ts';

/** A notice in words for a small screen. The title says who and what, and the first line is the gist. */

/** A notice as it stands when it is sent. */
export interface Letter {
  notice: StoredNotice;
  project: string;
  /** Its hold has been settled since. */
  isSettled: boolean;
  now: number;
}

const LATE_MS = 60_000;

const HAPPENINGS: Record<string, string> = {
  complete: 'is complete',
  blocked: 'is blocked',
  escalated: 'asks',
  assumed: 'took the recommendation',
  paused: 'is paused',
  stopped: 'has stopped',
  usage_limit: 'is at a usage limit',
  overage: 'is now billed by the turn',
  outage: 'sits out an outage',
  fallback: 'passes over an agent',
  waiting: 'waits for an agent',
  gate: 'has research that needs you',
  restarted: 'was restarted',
  'run-ended': 'has ended',
  failed: 'has failed',
  test: 'sends a test',
};

const ASKS: Record<string, string> = {
  question: 'asks',
  dispatch: 'needs your approval of a step',
  completion: 'needs your approval to complete',
};

/** A project's name as one word, which a reply can begin with. */
export function projectLabel(project: string): string {
  return oneLine(project.split('/').at(-1) ?? '', 40).replace(/[\s:,()]+/g, '-');
}

export function titleOf({ notice: { event, hold, about, details }, project }: Letter): string {
  const what =
    ASKS[hold?.kind ?? ''] ?? HAPPENINGS[event === 'paused' && about.reason === 'blocked' ? 'blocked' : event] ?? event;
  const caveats = event === 'complete' && details.length ? ` with ${plural(details.length, 'caveat')}` : '';
  return `${about.pairing ?? (event === 'test' ? 'loopd' : 'The run')} ${what}${caveats} (${projectLabel(project)})`;
}

/** The longest body that `fits`. What is cut is the middle of the text, never the recommendation or the last lines. */
export function bodyOf(letter: Letter, fits: (body: string) => boolean, advice?: string): string {
  for (let room = 3000; ; room = Math.floor(room * 0.8)) {
    const body = draw(letter, room, advice);
    if (fits(body) || room < 50) return body;
  }
}

function draw({ notice, isSettled, now }: Letter, room: number, advice?: string): string {
  const { hold, message, details, goal, at } = notice;
  const { recommendation, assumesAt } = hold ?? {};
  const isShownWhole = hold?.kind === 'question' || hold?.kind === 'dispatch';
  const text = !isShownWhole ? message : recommendation ? withoutRecommendation(hold.text) : hold.text;
  const shown = details.slice(0, Math.min(8, Math.ceil(room / 200)));
  const lines = [
    isSettled && 'This has been settled since.',
    clip(
      printable(text)
        .replace(/^\[seq:\d+\]/, '')
        .trim(),
      room,
    ),
    recommendation && `Recommended: ${oneLine(recommendation, Math.min(1000, room))}`,
    !isSettled && assumesAt && `With no answer by ${clock(assumesAt)}, that is assumed.`,
    ...shown.map((line) => `- ${oneLine(line, Math.min(300, room))}`),
    details.length > shown.length && `- and ${details.length - shown.length} more, in "loopd report"`,
    goal && `Goal: ${goal}`,
    now - at > LATE_MS &&
      `This happened on ${new Date(at).toDateString()} at ${clock(at)}, and could not be sent then.`,
    !isSettled && advice,
  ];
  return lines.filter(Boolean).join('\n');
}

function clock(at: number): string {
  return new Date(at).toLocaleTimeString('en-GB', { hour: '2-digit', minute: '2-digit', timeZoneName: 'short' });
}
