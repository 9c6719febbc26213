import { join } from 'node:path';
import { type Added, type AddOptions, addTicket } from '../../bootstrap/add.ts';
import { needOf, nextCommands } from '../../client/standing.ts';
import { foldersUp, listPairings } from '../../notebooks/paths.ts';
import { oneLine, printable } from '../../protocol/text.ts';
import { print } from '../terminal/style.ts';

export async function add(project: string, name: string | undefined, options: AddOptions): Promise<void> {
  const added = await addTicket(project, { ...options, name });
  print(printable(describe(added)));
  const { place } = added;
  const above = foldersUp(place.project)
    .slice(1)
    .find((folder) => listPairings(folder).length > 0);
  if (!above) return;
  print(printable(`This is the queue of ${place.project}. ${above} has another, whose run does not take this ticket.`));
}

function describe({ place, status: found, wasQueued, dropped }: Added): string {
  const { as_ticket: ticket, in_queue: queue } = found;
  const after = ticket?.after.length ? `, after ${ticket.after.join(', ')}` : '';
  const need = needOf(found);
  return [
    `${wasQueued ? 'Already in the queue' : 'Queued'}: ${place.pairing}${after}. Its brief is ${join(place.dir, 'brief.md')}`,
    dropped.length > 0 && `It no longer comes after ${dropped.join(', ')}.`,
    need && `It waits for you first: ${oneLine(need, 600)}\n  ${nextCommands(place, found)[0]}`,
    queue?.run_is_up ? 'The run that is up takes it from here.' : `To work through the queue: ${queue?.run_command}`,
  ]
    .filter(Boolean)
    .join('\n');
}
