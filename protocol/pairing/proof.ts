import { quotedList } from '../quote.ts';
import { plural } from '../text.ts';
import { standingGrounds } from './grounds.ts';
import type { PairingState } from './state.ts';
import type { StateFile } from './state-file.ts';

/** What a completion rests on besides its checks, and what speaks against it. */

export type Proof = Required<Pick<StateFile, 'clean_copy' | 'review' | 'grounds' | 'ignored_files' | 'services'>>;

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
    review && describeReview(review),
    ignored_files.length > 0 && `git ignores ${quotedList(ignored_files, 3)}, which the work may need`,
    ...services.map(({ name, problem }) => problem && `the service ${name} is not up`),
  ];
  return [clean_copy ? ' in a clean copy' : '', ...parts.filter(Boolean)].join('; ');
}
