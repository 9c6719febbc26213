/** A reason to trust the outcome less than its checks suggest. */
export interface Caveat {
  kind:
    | 'unread'
    | 'moved'
    | 'weakened'
    | 'missing-tests'
    | 'unmarked-tasks'
    | 'no-check'
    | 'no-tests'
    | 'known-failures'
    | 'flaky'
    | 'review-overruled'
    | 'qualification'
    | 'assumed'
    | 'not-on-branch'
    | 'installed-packages';
  text: string;
}

export const UNREAD: Caveat = {
  kind: 'unread',
  text: 'The user has sent a note or an answer, or edited the brief, since it was complete. The work does not follow that yet.',
};
