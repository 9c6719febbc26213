import { waitingNotes } from '../../notebooks/inbox.ts';
import { commandFor, locateProject, type Place } from '../../notebooks/paths.ts';
import { type PairingStatus, readStatus } from '../../notebooks/status.ts';
import { inline, noTestsNote } from '../../protocol/checks.ts';
import { formatDuration } from '../../protocol/duration.ts';
import { oneLine, plural } from '../../protocol/text.ts';
import { namedPairing } from '../places.ts';
import { localTime, print } from '../terminal/style.ts';
import { detailOf, nextMove, spendOf, stateWord } from '../terminal/words.ts';

export async function status(
  project: string,
  pairing: string | undefined,
  { json, notebook }: { json?: boolean; notebook?: string },
): Promise<void> {
  const place = namedPairing(project, pairing, notebook);
  if (!place) {
    await (await import('./overview.ts')).overview(locateProject(project), json ?? false);
    return;
  }
  const found = await readStatus(place);
  print(json ? JSON.stringify(found, null, 2) : describe(place, found));
}

function describe(place: Place, found: PairingStatus): string {
  const { turn, turn_started, next_wake, checks, worktree } = found;
  const notes = waitingNotes(place.dir).length;
  const move = nextMove(found);
  const elapsed = turn_started ? `, for ${formatDuration(Date.now() - Date.parse(turn_started))}` : '';
  const rows: [string, string | false | null | undefined][] = [
    ['pairing', `${place.pairing} (${place.dir})`],
    ['status', `${stateWord(found)}${found.detail && `: ${detailOf(found)}`}`],
    ['daemon', found.running ? `running, pid ${found.pid}` : 'not running'],
    ['turn', found.reason !== 'complete' && `${turn}${elapsed}`],
    ['step', found.step && `${found.seq_to_executor}: ${found.step}`],
    ['waiting', found.status === 'active' && found.waiting_for && `for ${found.waiting_for}`],
    ['next wake', next_wake && `${localTime(Date.parse(next_wake))} (${next_wake})`],
    ...checks.map(({ command, passed, no_tests }): [string, string] => [
      'check',
      `${passed ? 'passes' : 'FAILS'}: ${inline(command)}${noTestsNote({ noTests: no_tests })}`,
    ]),
    ['spend', spendOf(found)],
    ['worktree', worktree && `${worktree.workdir}, on ${worktree.branch}`],
    ['inbox', notes > 0 && `${plural(notes, 'note')} waiting`],
    ['next', move && commandFor(place, move.verb, move.rest)],
  ];
  return rows.flatMap(([label, text]) => (text ? [`${label.padEnd(10)}${oneLine(text, 1000)}`] : [])).join('\n');
}
