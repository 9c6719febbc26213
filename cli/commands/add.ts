import { type AddOptions, addTicket } from '../../bootstrap/add.ts';
import { describeAdded } from '../../client/standing.ts';
import { printable } from '../../protocol/text.ts';
import { print } from '../terminal/style.ts';

export async function add(project: string, name: string | undefined, options: AddOptions): Promise<void> {
  const { place, status, wasQueued } = await addTicket(project, { ...options, name });
  print(printable(describeAdded(place, status, wasQueued)));
}
