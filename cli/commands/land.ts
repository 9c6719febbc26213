import { type LandOptions, type LandResult, land as landPairing } from '../../client/land.ts';
import { runIsUp } from '../../client/run-status.ts';
import { isTicket } from '../../client/ticket.ts';
import { commandFor, locateExisting, type Place } from '../../notebooks/paths.ts';
import { EXIT } from '../../protocol/errors.ts';
import { describeLanding, withCaveats } from '../../protocol/pairing/outcome.ts';
import { oneLine, printable, shellWord } from '../../protocol/text.ts';
import { withSignals } from '../signals.ts';
import { print, quote, style } from '../terminal/style.ts';

type Flags = Pick<LandOptions, 'into' | 'squash' | 'pr' | 'message'> & { notebook?: string };

export function land(project: string, pairing: string, { notebook, ...flags }: Flags): Promise<void> {
  const place = locateExisting(project, pairing, notebook);
  return withSignals(async (signal) => {
    const onProgress = (line: string) => print(printable(line));
    const result = await landPairing(place, { ...flags, signal, onProgress }).catch((error) => {
      if (!signal.aborted) throw error;
      print('The landing was interrupted. The same command goes on.');
    });
    if (!result) return undefined;
    print(`\n${describe(place, result, flags).filter(Boolean).join('\n')}`);
    return result.kind === 'sent-back' ? EXIT.needsPerson : EXIT.complete;
  });
}

function describe(place: Place, result: LandResult, { into, squash, pr }: Flags): (string | false | null)[] {
  const title = (words: string, colour = style.green) => style.bold(colour(`${place.pairing}: ${words}`));
  const caveats = result.caveats.map(({ text }) => `  caveat: ${oneLine(text, 1000)}`);
  const colour = caveats.length ? style.yellow : style.green;
  if (result.kind === 'sent-back') {
    const { cause, details } = result.sentBack;
    const again = commandFor(
      place,
      'land',
      [into && `--into ${shellWord(into)}`, squash && '--squash', pr && '--pr'].filter(Boolean).join(' '),
    );
    return [
      `${title('reopened', style.yellow)} - it did not land in ${result.sentBack.into}, as ${oneLine(cause, 1000)}. No branch has moved.`,
      details && quote(details),
      ...(isTicket(place) && runIsUp(place.project)
        ? [`The run now has its agents mend it. To do that yourself, first: ${commandFor(place, 'stop')}`]
        : [
            `To have the agents mend it: ${commandFor(place, 'start')} && ${again}`,
            `If you mend it yourself:    ${again}`,
          ]),
    ];
  }
  if (result.kind === 'pull-request') {
    const refresh = `${commandFor(place, 'report')} | gh pr edit ${shellWord(result.url)} --body-file -`;
    return [
      `${title(withCaveats('complete', caveats), colour)} - ${result.isNew ? 'opened' : 'pushed to'} the pull request ${oneLine(result.url, 400)}`,
      ...caveats,
      !result.isNew && `Its text is as it was. To replace that with the report: ${refresh}`,
    ];
  }
  const { landing, wasEarlier, setAsideIn } = result;
  return [
    `${title(withCaveats(wasEarlier ? 'had landed already' : 'landed', caveats), colour)} - ${describeLanding(landing)}`,
    ...caveats,
    setAsideIn && `The worktree's files that no commit holds were moved to ${setAsideIn}`,
    landing.phase === 'cleaned-up' && 'Its worktree is removed. Nothing was pushed.',
  ];
}
