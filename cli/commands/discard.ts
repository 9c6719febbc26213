import { existsSync } from 'node:fs';
import { discard as discardPairing, previewDiscard, wayBack } from '../../client/discard.ts';
import { commandFor, locate, locateExisting } from '../../notebooks/paths.ts';
import { EXIT, LoopdError } from '../../protocol/errors.ts';
import { printable } from '../../protocol/text.ts';
import { endingGitOnSignal } from '../signals.ts';
import { confirm } from '../terminal/confirm.ts';
import { print } from '../terminal/style.ts';

export async function discard(
  project: string,
  pairing: string,
  { yes, notebook }: { yes?: boolean; notebook?: string },
): Promise<void> {
  const show = (lines: string[]) => print(printable(lines.join('\n')));
  const named = locate(project, pairing, notebook);
  const earlier = !existsSync(named.dir) && wayBack(named);
  if (earlier) return show([`"${pairing}" is discarded already.`, ...earlier]);
  const place = locateExisting(project, pairing, notebook);
  const effects = await endingGitOnSignal(() => previewDiscard(place));
  show([`Discarding "${pairing}":`, ...effects.map((effect) => `  - ${effect}`)]);
  if (!yes && !process.stdin.isTTY) {
    throw new LoopdError(
      `Nothing was discarded, as there is no terminal to ask at. To go ahead: ${commandFor(place, 'discard', '--yes')}`,
    );
  }
  if (!yes && !(await confirm('Discard it?'))) {
    print('Nothing was changed.');
    process.exitCode = EXIT.refused;
    return;
  }
  show(['Discarded.', ...(await endingGitOnSignal(() => discardPairing(place)))]);
}
