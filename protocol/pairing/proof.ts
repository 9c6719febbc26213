import { quotedList } from '../quote.ts';
import type { Grounds, Review } from '../stored/pairing-records.ts';
import { plural } from '../text.ts';
import { standingGrounds } from './grounds.ts';
import type { PairingState } from './state.ts';

/** What a completion rests on besides its checks, and what speaks against it. */

/** Its part of state.json. */
export interface Proof {
  /** `checks` are from a clean copy of the branch. */
  clean_copy: boolean;
  /** The latest review. It is `current` until the work or the brief changes. */
  review: (Pick<Review, 'number' | 'verdict' | 'findings'> & { current: boolean }) | null;
  /** What the architect said with its latest COMPLETE, until the work changes. */
  grounds: Grounds | null;
  /** Files that the executor claimed, and that git ignores. */
  ignored_files: string[];
  /** As they last stood. They run only while a daemon does. */
  services: { name: string; port: number; problem: string | null }[];
}

/** Whether the latest review was of the work and the brief as they are now. */
export function isReviewCurrent({ review, briefVersion }: PairingState): boolean {
  return review !== null && !review.isOutdated && review.briefVersion === briefVersion;
}

export function proofOf(state: PairingState): Proof {
  const { review, services, results } = state;
  return {
    clean_copy: state.areResultsFromCleanCopy && results.length > 0,
    review: review && {
      number: review.number,
      verdict: review.verdict,
      findings: review.findings,
      current: isReviewCurrent(state),
    },
    grounds: standingGrounds(state),
    ignored_files: state.ignoredFiles,
    services: services.map(({ name, port, trouble }) => ({ name, port, problem: trouble?.problem ?? null })),
  };
}

export function describeReview({ verdict, findings, current }: NonNullable<Proof['review']>): string {
  const work = current ? 'it' : 'an earlier state of the work or the brief';
  if (verdict === 'accepted') return `the reviewer accepted ${work}`;
  const rejection = `the reviewer rejected ${work} with ${plural(findings.length, 'finding')}`;
  return verdict === 'overruled' ? `${rejection}, which you overruled` : rejection;
}

/** It follows what is said of the checks; empty for most pairings. */
export function furtherProof({ clean_copy, review, ignored_files = [], services = [] }: Partial<Proof>): string {
  const parts = [
    clean_copy && 'they ran in a clean copy',
    review && describeReview(review),
    ignored_files.length > 0 && `git ignores ${quotedList(ignored_files, 3)}, which the work may need`,
    ...services.map(({ name, problem }) => problem && `the service ${name} is not up`),
  ];
  return ['', ...parts.filter(Boolean)].join('; ');
}
