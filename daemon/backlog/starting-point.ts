import { resolveBase } from '../../git/branch.ts';
import { combineCommits } from '../../git/combine.ts';
import type { Repository } from '../../git/repository.ts';
import { lookUp } from '../../git/standing.ts';
import { readState } from '../../notebooks/history.ts';
import { commandFor, locate, type Place } from '../../notebooks/paths.ts';
import { LoopdError } from '../../protocol/errors.ts';
import { landedAs, type PairingState } from '../../protocol/pairing/state.ts';
import { isComplete } from '../../protocol/pairing/state-file.ts';
import { quotedList } from '../../protocol/quote.ts';
import type { Base } from '../../protocol/stored/pairing-ending.ts';
import { landingByHand } from '../ending/settle.ts';

/** What a pairing's branch is cut from. One that comes after others starts from their work, and has their target. */
export async function startingPoint(
  { state, place }: { state: PairingState; place: Place },
  repository: Repository,
): Promise<Base> {
  const after = state.ticket?.after ?? [];
  const wanted = state.wantedBase === null && after.length ? undefined : (state.wantedBase ?? 'HEAD');
  const bases = wanted ? [await resolveBase(repository, wanted)] : [];
  for (const name of after) bases.push(await workOf(locate(place.project, name), repository));
  const message = `Combine ${after.join(', ')} for ${place.pairing}`;
  const combined = await combineCommits(
    repository,
    bases.map(({ commit }) => commit),
    message,
  );
  if ('commit' in combined) return { branch: bases[0]?.branch ?? null, commit: combined.commit };
  throw new LoopdError(
    `It comes after ${after.join(' and ')}, whose work cannot be combined: it conflicts in ${quotedList(combined.conflicts)}. ` +
      `Land ${after.length > 1 ? 'them' : 'that'} first, as their agents then resolve it, and go on with: ${commandFor(place, 'resume')}`,
  );
}

async function workOf(place: Place, repository: Repository): Promise<Base> {
  const state = readState(place.dir);
  const landing = landedAs(state) ?? (await landingByHand(repository, state));
  const tipOf = (branch: string | undefined) => lookUp(repository.git, `refs/heads/${branch}`);
  if (landing) return { branch: landing.into, commit: (await tipOf(landing.into)) || landing.commit };
  const commit = isComplete(state) && ((await tipOf(state.worktree?.branch)) || state.lastCommit);
  if (commit) return { branch: state.base?.branch ?? null, commit };
  throw new LoopdError(
    `It comes after ${place.pairing}, which has no complete work on a branch yet. See: ${commandFor(place, 'status')}`,
  );
}
