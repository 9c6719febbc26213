import { CUT_MARK, cutPhrases, hiddenPhrases } from '../hidden-quotes.ts';
import { type ArchitectAnswer, stepName } from '../message/architect.ts';
import { ownLines } from '../message/blocks.ts';
import { DECISION } from '../message/labels.ts';
import type { PairingState } from './state.ts';
import type { StateUpdate } from './update.ts';

/** Returns a function that cuts the hidden checks' commands and output out of a text for the executor. */
export function concealer({ brief, lastFullRun, results, baseline }: PairingState): (text: string) => string {
  const phrases = hiddenPhrases(brief, [...lastFullRun, ...results, ...(baseline ?? [])]);
  return (text) => cutPhrases(text, phrases);
}

/**
 * An answer without what its dispatch and its decisions quote of a hidden check. It is cut and not sent back, as a
 * phrase that matches by chance could otherwise hold up all work.
 */
export function withoutHiddenQuotes(update: StateUpdate, answer: ArchitectAnswer): ArchitectAnswer {
  const conceal = concealer(update.state);
  const { move } = answer;
  const ratify = answer.ratify.map(conceal);
  if (move.kind !== 'dispatch') return { ...answer, ratify };
  const text = conceal(move.text);
  if (text === move.text) return { ...answer, ratify };
  const changed = text.split('\n').filter((line) => line.includes(CUT_MARK));
  const title = 'Your dispatch quoted a hidden check, so the executor got these lines. Use your own words';
  update.mail('notice', title, changed.slice(0, 10).join('\n').slice(0, 2000));
  update.log('loopd', 'warning', `the dispatch quoted a hidden check, and has ${CUT_MARK} in those places`);
  const own = ownLines(text.split('\n'));
  const headline = stepName(own.slice(own.findIndex((line) => DECISION.test(line))));
  return { ...answer, ratify, move: { ...move, text, headline } };
}
