import { type AddOptions, addTicket } from '../../bootstrap/add.ts';
import { describeAdded } from '../../client/standing.ts';
import { foldersUp, listPairings } from '../../notebooks/paths.ts';
import { printable } from '../../protocol/text.ts';
import { print } from '../terminal/style.ts';

export async function add(project: string, name: string | undefined, options: AddOptions): Promise<void> {
  const { place, status, ...how } = await addTicket(project, { ...options, name });
  print(printable(describeAdded(place, status, how)));
  const above = foldersUp(place.project)
    .slice(1)
    .find((folder) => listPairings(folder).length > 0);
  if (!above) return;
  print(printable(`This is the queue of ${place.project}. ${above} has another, whose run does not take this ticket.`));
}
