import { checkScore, knownFailuresNote, type Scored } from '../checks.ts';
import type { Outcome } from './state.ts';

export function groundsOf(outcome: Outcome, checks: readonly Scored[]): string {
  return {
    checked: `all checks pass (${checkScore(checks)})${knownFailuresNote(checks)}`,
    judged: 'judged by the agents alone, as the brief has no check',
    'judged-earlier': 'the agents judged an earlier tree, and the brief has no check for this one',
    rewound: 'it was complete, and this tree has not been checked; start reopens it',
  }[outcome];
}
