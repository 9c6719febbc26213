import { previewRewind } from '../../client/checkpoints.ts';
import { prepareRewind, rewind as rewindTo } from '../../client/rewind.ts';
import { commandFor, locateExisting } from '../../notebooks/paths.ts';
import { EXIT } from '../../protocol/errors.ts';
import { oneLine, plural } from '../../protocol/text.ts';
import { endingGitOnSignal } from '../signals.ts';
import { confirm } from '../terminal/confirm.ts';
import { print } from '../terminal/style.ts';

const VERBS = { added: 'bring back', deleted: 'remove', modified: 'restore', renamed: 'restore' };

export async function rewind(
  project: string,
  pairing: string,
  to: string,
  { yes, notebook }: { yes?: boolean; notebook?: string },
): Promise<void> {
  const place = locateExisting(project, pairing, notebook);
  const target = await endingGitOnSignal(() => prepareRewind(place, to));
  const changes = await endingGitOnSignal(() => previewRewind(place, target.state, target.tree));
  print(
    `Going back to how the tree stood ${target.label} changes ${plural(changes.length, 'file')}${changes.length ? ':' : '.'}`,
  );
  for (const { status, path } of changes) print(`  ${VERBS[status].padEnd(10)} ${oneLine(path, 300)}`);
  if (!yes && process.stdin.isTTY && !(await confirm('Rewind? The present is checkpointed first.'))) {
    print('Nothing was changed.');
    process.exitCode = EXIT.refused;
    return;
  }
  const number = await endingGitOnSignal(() => rewindTo(place, target));
  print(`Rewound; the architect will be told. To undo it: ${commandFor(place, 'rewind', `undo-${number}`)}`);
}
