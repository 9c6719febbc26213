import { resolveBase } from '../../git/branch.ts';
import { combineCommits } from '../../git/combine.ts';
import { hasWork } from '../../git/fork.ts';
import type { Repository } from '../../git/repository.ts';
import { line } from '../../git/run.ts';
import { contains, lookUp } from '../../git/standing.ts';
import { readState } from '../../notebooks/history.ts';
import { commandFor, locate, type Place } from '../../notebooks/paths.ts';
import { LoopdError } from '../../protocol/errors.ts';
import { landedAs, type PairingState } from '../../protocol/pairing/state.ts';
import { isComplete } from '../../protocol/pairing/state-file.ts';
import { quotedList } from '../../protocol/quote.ts';
import type { Base, Landing } from '../../protocol/stored/pairing-ending.ts';
import { plural, shellWord } from '../../protocol/text.ts';
import { landingByHand } from '../ending/settle.ts';

interface Notebook {
  state: PairingState;
  place: Place;
}

/** The work of a pairing that another comes after. */
interface Work extends Base {
  landing: Landing | undefined;
}

/** What a pairing's branch is cut from. One that comes after others starts from their work, and has their target. */
export async function startingPoint({ state, place }: Notebook, repository: Repository): Promise<Base> {
  const { git } = repository;
  const after = state.ticket?.after ?? [];
  const works: Work[] = [];
  for (const name of after) works.push(await workOf(locate(place.project, name), repository));
  const [first] = works;
  const base =
    first && state.wantedBase === null
      ? {
          branch: first.branch,
          commit: (first.landing && (await lookUp(git, `refs/heads/${first.branch}`))) || first.commit,
        }
      : await resolveBase(repository, state.wantedBase ?? undefined);
  const commits = [base.commit];
  for (const { commit, landing } of works) {
    const isIn =
      landing && ((await contains(git, base.commit, landing.commit)) || (await hasWork(git, base.commit, commit)));
    if (!isIn) commits.push(commit);
  }
  const combined = await combineCommits(repository, commits, `Combine ${after.join(', ')} for ${place.pairing}`);
  if ('commit' in combined) return { branch: base.branch, commit: combined.commit };
  throw new LoopdError(
    `It comes after ${after.join(' and ')}, whose work cannot be combined: it conflicts in ${quotedList(combined.conflicts)}. ` +
      `Land ${after.length > 1 ? 'them' : 'that'} first, as their agents then resolve it, and go on with: ${commandFor(place, 'resume')}`,
  );
}

async function workOf(place: Place, repository: Repository): Promise<Work> {
  const state = readState(place.dir);
  const landing = landedAs(state) ?? (await landingByHand(repository, state));
  if (landing) return { branch: landing.into, commit: landing.tip, landing };
  const tip = await lookUp(repository.git, `refs/heads/${state.worktree?.branch}`);
  const commit = isComplete(state) && (tip || state.lastCommit);
  if (commit) return { branch: state.base?.branch ?? null, commit, landing };
  throw new LoopdError(
    `It comes after ${place.pairing}, which has no complete work on a branch yet. See: ${commandFor(place, 'status')}`,
  );
}

/**
 * Nobody is there to read a warning, so a run lands only a ticket's own work and that of the pairings it comes after.
 * Its base may hold the user's unfinished commits, or the work of a pairing that was discarded since.
 */
export async function refuseStowaways({ state, place }: Notebook, { git }: Repository, into: string): Promise<void> {
  const target = await lookUp(git, `refs/heads/${into}`);
  const visited = new Set<string>();
  const stowawaysIn = async ({ base, ticket }: PairingState): Promise<string[]> => {
    if (!base || (await contains(git, target, base.commit))) return [];
    const earlier = (ticket?.after ?? []).map((name) => ({ name, state: readState(locate(place.project, name).dir) }));
    const tips = earlier.flatMap(({ state }) => landedAs(state)?.tip ?? state.lastCommit ?? []);
    const list = ['rev-list', '--no-merges', '--ignore-missing', base.commit, '--not', target, ...tips];
    const found = line(await git(list))
      .split('\n')
      .filter(Boolean);
    for (const { name, state } of earlier.filter(({ name }) => !visited.has(name))) {
      visited.add(name);
      found.push(...(await stowawaysIn(state)));
    }
    return found;
  };
  const [first, ...more] = new Set(target ? await stowawaysIn(state) : []);
  if (!first) return;
  const subject = line(await git(['log', '-1', '--no-show-signature', '--format=%h %s', first]));
  throw new LoopdError(
    `It was built on ${plural(more.length + 1, 'commit')} that ${into} lacks and that no ticket before it made, such as "${subject}". ` +
      `To land it with ${more.length ? 'those' : 'that'}: ${commandFor(place, 'land', `--into ${shellWord(into)}`)}`,
  );
}
