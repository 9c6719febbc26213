import type { Present } from '../protocol/backlog/standing.ts';
import type { StateFile } from '../protocol/pairing/state-file.ts';
import { readControl } from './control.ts';
import { waitingCommands, waitingNotes } from './inbox.ts';
import { daemonOf } from './lock.ts';

/** What waits in a notebook's folder. */
export function readPresent(dir: string, { control_stamp }: StateFile): Present {
  const edit = readControl(dir);
  return {
    hasDaemon: daemonOf(dir) !== undefined,
    ...(edit && edit.stamp !== control_stamp && { edit }),
    notes: waitingNotes(dir),
    commands: waitingCommands(dir),
  };
}
