import { readStepInFull, readStepReport } from '../../client/step-view.ts';
import { locateExisting } from '../../notebooks/paths.ts';
import { printable } from '../../protocol/text.ts';
import { printPatch } from '../terminal/patch.ts';
import { print, style } from '../terminal/style.ts';

export async function show(
  project: string,
  pairing: string,
  n: string | undefined,
  { notebook, json }: { notebook?: string; json?: boolean },
): Promise<void> {
  const place = locateExisting(project, pairing, notebook);
  if (json) return print(JSON.stringify(await readStepReport(place, n), null, 2));
  const { step, evidence, diff, isCollected } = await readStepInFull(place, n);
  const part = (title: string, text: string) =>
    print(`${style.bold(`== ${title} ==`)}\n${printable(text).trimEnd()}\n`);
  part(`Dispatch ${step.seq}${step.held ? ' (held for approval)' : ''}`, step.dispatch);
  part(`Reply ${step.seq}`, step.reply ?? 'None yet.');
  if (step.reply === null) return;
  part('Evidence', evidence || 'None was gathered.');
  if (!diff) {
    part(
      'Diff',
      step.before && step.before === step.after
        ? 'No file changed.'
        : isCollected
          ? 'gc has dropped it.'
          : 'There is no checkpoint to compare.',
    );
    return;
  }
  print(style.bold('== Diff =='));
  await printPatch(diff);
}
