import type { Context } from './documents.ts';
import { describeAnswer, type RecordedAnswer, type Round } from './rounds.ts';
import type { Reply, Verdict } from './verdict.ts';

/** A verdict's replies as a round's file keeps them. */
export function roundOf({ replies, feedback }: Verdict, context: Context): Round {
  const gate_answers = replies.map(recordOf).filter(({ kind, note }) => kind !== 'decision' || note);
  const { topic, mode, select } = context;
  return { topic, mode, select, gate_answers, comments: feedback.map(({ section, note }) => `${section}: ${note}`) };
}

export function describeReply(reply: Reply): string {
  return describeAnswer(recordOf(reply));
}

function recordOf({ question: { id, kind, area, text }, answer, note }: Reply): RecordedAnswer {
  return { id, kind, area, question: text, answer, note };
}
