import { checkScore, knownFailuresNote, type Scored } from '../checks.ts';
import type { Landing } from '../stored/pairing-ending.ts';
import { plural } from '../text.ts';
import type { Outcome } from './state.ts';

export function groundsOf(outcome: Outcome, checks: readonly Scored[]): string {
  return {
    checked: `all checks pass (${checkScore(checks)})${knownFailuresNote(checks)}`,
    judged: 'judged by the agents alone, as the brief has no check',
    'judged-earlier': 'the agents judged an earlier tree, and the brief has no check for this one',
    rewound: 'it was complete, and this tree has not been checked; start reopens it',
  }[outcome];
}

/** As in "complete with 2 caveats". */
export function withCaveats(outcome: string, caveats: readonly unknown[] = []): string {
  return caveats.length ? `${outcome} with ${plural(caveats.length, 'caveat')}` : outcome;
}

export function describeLanding({ how, into, commit }: Pick<Landing, 'how' | 'into' | 'commit'>): string {
  if (how === 'empty') return `it changes nothing in ${into}`;
  if (how === 'by-hand') return `merged into ${into} by hand`;
  return `${how === 'squash' ? 'squashed' : 'merged'} into ${into} as ${commit.slice(0, 12)}`;
}
