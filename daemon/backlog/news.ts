import { commandFor } from '../../notebooks/paths.ts';
import type { Entry } from '../../protocol/backlog/queue.ts';
import { isoSeconds } from '../../protocol/log-line.ts';
import { describeLanding, withCaveats } from '../../protocol/pairing/outcome.ts';
import { oneLine } from '../../protocol/text.ts';
import type { Card } from './board.ts';
import type { RunBook } from './open.ts';

/** Returns a function that logs what has become of each ticket since it was last called. */
export function newsWriter(book: RunBook): (queue: readonly Entry[], cards: ReadonlyMap<string, Card>) => void {
  let told: Map<string, string> | undefined;
  return (queue, cards) => {
    const earlier = told;
    told = new Map();
    for (const entry of queue) {
      const { name, phase } = entry;
      const key = 'why' in entry && phase !== 'held-up' ? `${phase} ${entry.why}` : phase;
      told.set(name, key);
      const card = cards.get(name);
      if (earlier?.get(name) === key || !card) continue;
      if (earlier && !earlier.has(name)) book.log('queue', `${name}: joins the queue`);
      // What was done before the run, or waits behind another ticket's limit, is no news.
      const isQuiet = (phase === 'done' && !earlier) || (phase === 'timed' && !card.state.worktree);
      const [tag, text] = (!isQuiet && newsOf(entry, card)) || [];
      if (tag) book.log(tag, `${name}: ${text}`);
    }
    for (const name of earlier?.keys() ?? []) {
      if (!told.has(name) && !cards.get(name)?.file.as_ticket)
        book.log('queue', `${name}: its notebook is gone, so it leaves the queue`);
    }
  };
}

function newsOf(entry: Entry, { file, place }: Card): [tag: string, text: string] | undefined {
  const needsYou = (why: string) => `needs you: ${oneLine(why, 220)} - see ${commandFor(place, 'status')}`;
  if (entry.phase === 'needs-you') return ['pause', needsYou(entry.why)];
  if (entry.phase === 'timed') {
    const until = isoSeconds(entry.until);
    return entry.isQuestion
      ? ['pause', `until ${until}, ${needsYou(entry.why)}`]
      : ['wait', `until ${until}, waits for ${entry.why}`];
  }
  if (entry.phase === 'done') {
    const { landed, caveats, worktree } = file;
    const where = landed ? `: ${describeLanding(landed)}` : `, on ${worktree?.branch}`;
    return ['complete', withCaveats(landed ? 'landed' : 'complete', caveats) + where];
  }
  return entry.phase === 'ready' && file.reason === 'reopened'
    ? ['land', `goes back to its agents: ${file.detail}`]
    : undefined;
}
