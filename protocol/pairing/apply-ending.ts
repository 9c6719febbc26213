import type { Fact } from '../stored/pairing-facts.ts';
import type { CheckResult } from '../stored/values.ts';
import type { PairingState } from './state.ts';

/** The part of `apply` that is about the whole change, and what becomes of it. */

type EndingFact = Extract<
  Fact,
  {
    type:
      | 'base'
      | 'large-files'
      | 'whole-change'
      | 'commit-subject'
      | 'trial'
      | 'landing'
      | 'sent-back'
      | 'mending-begun'
      | 'pushed'
      | 'pull-request'
      | 'set-aside'
      | 'discarded'
      | 'collected';
  }
>;

export function endingChanges(state: PairingState, fact: EndingFact): Partial<PairingState> {
  switch (fact.type) {
    case 'base':
      return { base: fact.base };
    case 'large-files':
      return { largeFiles: fact.files };
    case 'whole-change':
      return { change: fact.change };
    case 'commit-subject':
      return { commitSubject: fact.subject };
    case 'trial':
      return { trial: fact.tree };
    case 'landing':
      if (!fact.landing || fact.landing.phase === 'moving') return { landing: fact.landing };
      return { landing: fact.landing, lastLandedIn: fact.landing.into, ...withChecks(state, fact.landing.checks) };
    case 'sent-back':
      return { sentBack: fact.sentBack };
    case 'mending-begun': {
      const { sentBack, base, firstBaseline, tree } = state;
      return {
        sentBack: null,
        isMending: true,
        tree: fact.tree ?? tree,
        base: sentBack ? { branch: sentBack.into, commit: sentBack.commit } : base,
        // From here on, the known failures are those of the target.
        firstBaseline: [
          ...(sentBack?.baseline ?? []),
          ...firstBaseline.filter(({ command }) => !sentBack?.baseline.some((result) => result.command === command)),
        ],
      };
    }
    case 'pushed':
      return withChecks(state, fact.checks);
    case 'pull-request':
      return { pullRequest: { url: fact.url, into: fact.into } };
    case 'set-aside':
      return { setAsideIn: fact.folder };
    case 'discarded':
      return { discard: fact.discard };
    case 'collected':
      return { isCollected: true };
  }
}

/** A landing's checks have the last word on known failures and flaky checks. */
function withChecks({ flaky }: PairingState, results: CheckResult[] | undefined): Partial<PairingState> {
  const newly = results?.filter((result) => result.flaky).map(({ command }) => command) ?? [];
  return results ? { results, flaky: [...new Set([...flaky, ...newly])] } : {};
}
