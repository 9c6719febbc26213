import { describeEnding } from '../backlog/describe.ts';
import type { RunFile } from '../backlog/run-file.ts';
import { describeSpend, dollars, spendOf } from '../budget.ts';
import { plural } from '../text.ts';
import { asText } from './as-text.ts';
import { asOutput, bullets, joined, minute, section, sentence } from './markdown.ts';

export type ReportedRun = Omit<RunFile, 'status'> & { status: RunFile['status'] | 'interrupted' };

/** What leads a report, if the tickets fail together. */
export function tipFailuresText({ final_checks: tip }: ReportedRun): string {
  if (!tip?.failures.length) return '';
  return joined([
    `# ${asText(tip.branch)} fails its final checks`,
    `**Do not merge it as it stands.** Each ticket passed its own checks when it landed, but at ${tip.commit.slice(0, 12)}:`,
    ...tip.failures.flatMap(({ what, tickets, output }) => [
      `- ${sentence(asText(what, 600))} It is about ${asText(tickets.join(', '), 600)}.`,
      output && asOutput(output, 3000),
    ]),
  ]);
}

export function runText(run: ReportedRun): string {
  const { status, began_at, ended_at, usage, limits, tickets } = run;
  const standing = {
    ended: `ended at ${minute(ended_at ?? '')}: ${asText(describeEnding({ ...run, status: 'ended' }), 600)}`,
    interrupted: 'was interrupted. The next `loopd run` goes on with it',
    paused: 'is paused',
    running: 'is still up',
  }[status];
  const caps = joined(
    [limits.cost_usd !== null && dollars(limits.cost_usd), limits.tokens !== null && `${limits.tokens} tokens`],
    ' and ',
  );
  return section(
    'The run',
    `It began at ${minute(began_at)}, and ${standing}.`,
    bullets([
      tipText(run),
      `It spent ${describeSpend(spendOf(usage))}${caps && `, of a budget of ${caps}`}.`,
      ...tickets.map(
        ({ name, deaths }) => deaths > 0 && `The daemon of ${asText(name)} died ${plural(deaths, 'time')}.`,
      ),
    ]),
  );
}

function tipText({ into, final_checks: tip, tickets }: ReportedRun): string | false {
  if (into === null) return false;
  if (tip?.branch !== into) {
    const hasLanded = tickets.some(({ phase }) => phase === 'done');
    return hasLanded
      ? `**The tickets in ${asText(into)} have not been checked together.**`
      : `Nothing has landed in ${asText(into)}.`;
  }
  const where = `${asText(into)} at ${tip.commit.slice(0, 12)}`;
  if (tip.failures.length) return false;
  return tip.checks
    ? `On ${where}, the landed tickets' checks all pass together (${plural(tip.checks, 'check')}).`
    : `No landed ticket has a check, so nothing was run on ${where}.`;
}
