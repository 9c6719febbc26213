import { needsExamining } from '../daemon/ending/report-file.ts';
import { examineChange } from '../daemon/ending/whole-change.ts';
import { throwIfCancelled } from '../git/scope.ts';
import { readState } from '../notebooks/history.ts';
import { commandFor, listPairings, type Place } from '../notebooks/paths.ts';
import { addSpend, describeSpend, NO_SPEND, spendOf } from '../protocol/budget.ts';
import { describeTasks } from '../protocol/plan/progress.ts';
import { quoted } from '../protocol/quote.ts';
import { asText } from '../protocol/report/as-text.ts';
import { bullets, joined, section, sentence, standingText } from '../protocol/report/markdown.ts';
import { type Report, reportOf } from '../protocol/report/report.ts';
import { type ReportedRun, runText, tipFailuresText } from '../protocol/report/run.ts';
import { plural } from '../protocol/text.ts';
import { withCheckpoints } from './checkpoints.ts';
import { lookAtAll, type Row } from './overview.ts';
import { type PairingStatus, readStatus } from './status.ts';

/** A pairing's report as it stands now. It changes nothing, and is safe beside a running daemon. */
export async function readReport(place: Place): Promise<Report> {
  return reportWith(place, await readStatus(place));
}

async function reportWith(place: Place, status: PairingStatus): Promise<Report> {
  const state = readState(place.dir);
  const hasMoved = status.caveats?.some(({ kind }) => kind === 'moved');
  const examine = () =>
    withCheckpoints(place, state, (checkpoints) => examineChange(place.dir, state, checkpoints)).catch(
      throwIfCancelled,
    );
  const change = ((hasMoved || needsExamining(state)) && (await examine())) || state.change;
  return reportOf(place.pairing, { ...state, change }, status);
}

const GROUPS = ['Needs you', 'Ready to land', 'At work', 'Queued', 'Done', 'Stopped'] as const;

export interface ReportEntry extends Partial<Report> {
  pairing: string;
  state: Row['state'];
  group: (typeof GROUPS)[number];
  /** What the user has to do something about, and the command for it. */
  need: string;
  next: string | null;
  /** What a queued one waits for. */
  waiting?: string;
  /** The command that shows its own report. */
  more: string;
}

/** All of a project's pairings, or `only` those, with the ones that need the user first. */
export async function readReports(project: string, only?: ReadonlySet<string>): Promise<ReportEntry[]> {
  const entries: ReportEntry[] = [];
  const places = listPairings(project).filter(({ pairing }) => only?.has(pairing) ?? true);
  for (const { place, row, status } of await lookAtAll(places)) {
    const { state, tone, need, next } = row;
    const report = status && (await reportWith(place, status).catch(() => undefined));
    const byTone = {
      attention: 'Needs you',
      trouble: 'Needs you',
      working: 'At work',
      done: 'Done',
      idle: 'Stopped',
    } as const;
    const group = row.isReadyToLand ? 'Ready to land' : state === 'queued' ? 'Queued' : byTone[tone];
    entries.push({
      ...report,
      pairing: place.pairing,
      state,
      group,
      need,
      next,
      ...(group === 'Queued' && { waiting: row.waiting }),
      more: commandFor(place, 'report'),
    });
  }
  const rank = ({ group, caveats }: ReportEntry) => 2 * GROUPS.indexOf(group) + (caveats?.length ? 0 : 1);
  return entries.sort((a, b) => rank(a) - rank(b));
}

export function reportsText(entries: readonly ReportEntry[], run?: ReportedRun): string {
  const inGroup = (group: string) => entries.filter((entry) => entry.group === group);
  const counts = GROUPS.flatMap((group) =>
    inGroup(group).length ? `${group.toLowerCase()}: ${inGroup(group).length}` : [],
  );
  const spend = entries.reduce((total, { usage }) => (usage ? addSpend(total, spendOf(usage)) : total), NO_SPEND);
  return `${joined([
    run && tipFailuresText(run),
    `# ${plural(entries.length, 'pairing')}`,
    counts.length > 0 && `${sentence(counts.join('; '))} In all: ${describeSpend(spend)}.`,
    run && runText(run),
    ...GROUPS.map((group) => section(group, ...inGroup(group).map(entryText))),
  ])}\n`;
}

function entryText(entry: ReportEntry): string {
  const { pairing, state, outcome, complete, goal, caveats = [], notes = [], change, usage, need, next, more } = entry;
  const size = change && `${plural(change.file_count, 'file')}, +${change.added} −${change.removed}`;
  return joined([
    `### ${asText(pairing)}: ${complete ? outcome : state}`,
    goal && `> ${asText(goal, 200)}`,
    joined(
      [
        complete && standingText(entry as Report),
        need && `Waits for you: ${asText(need, 600)}`,
        entry.waiting && `Waits for ${asText(entry.waiting, 600)}.`,
      ],
      ' ',
    ),
    bullets([
      ...caveats.map(({ text }) => `Caveat: ${asText(text, 400)}`),
      ...notes.map((note) => `The architect notes: ${asText(note, 400)}`),
      usage &&
        joined(
          [describeTasks(entry.tasks), size, `${plural(usage.steps, 'step')}, ${describeSpend(spendOf(usage))}`],
          '; ',
        ),
      next && `Next: ${quoted(next, 2000)}`,
      usage && `In full: ${quoted(more, 2000)}`,
    ]),
  ]);
}
