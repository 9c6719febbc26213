import { join } from 'node:path';
import { messageName } from '../../notebooks/derived.ts';
import type { Place } from '../../notebooks/paths.ts';
import { inline } from '../../protocol/checks.ts';
import { renderHandoff } from '../../protocol/handoff.ts';
import type { PairingState } from '../../protocol/pairing/state.ts';
import type { Facet } from '../../protocol/stored/job-progress.ts';
import { oneLine } from '../../protocol/text.ts';
import { budgetLeft } from './architect.ts';

/** Where a pairing stands, for a role whose conversation has ended. Its facets are the success criteria. */
export function pairingHandoff(state: PairingState, { dir, pairing }: Place, at: number): string {
  const { brief, ledger, results, step, turn } = state;
  const passes = (command: string) => results.some((result) => result.command === command && result.passed);
  const mayName = (command: string) =>
    turn === 'architect' || brief?.checks.some((check) => check.command === command && !check.hidden);
  const facets = (brief?.criteria ?? []).map(
    ({ text, commands }): Facet => ({
      name: oneLine(text || commands.filter(mayName).join(', ') || 'a hidden check', 120),
      status: commands.length > 0 && commands.every(passes) ? 'COVERED' : 'UNCOVERED',
    }),
  );
  const latest = messageName(turn, step?.seq);
  return renderHandoff({
    number: state.handoffs + 1,
    topic: `the ${turn} of ${pairing}`,
    at,
    phase: step ? `step ${step.seq}, ${step.reply ? 'replied' : 'dispatched'}` : 'before the first step',
    run: state.handoffs + 1,
    goal: brief?.goal.split(/(?<=\.)\s/)[0] ?? '',
    scope: "the brief's success criteria; one counts as covered while its checks pass",
    budget: `${budgetLeft(state)} left`,
    facets,
    tried: ledger.slice(-5).map(({ seq, headline }, index, rows) => ({
      mode: rows[index - 1]?.ack === 'rejected' ? 'refinement' : 'depth',
      query: headline,
      link: `../${messageName(seq > state.seqToArchitect ? 'executor' : 'architect', seq)}`,
    })),
    blocked: results
      .filter(({ command, passed }) => !passed && mayName(command))
      .slice(0, 5)
      .map(({ command }) => ({
        what: `The check ${oneLine(inline(command), 100)} fails.`,
        unblock: 'a step that mends its cause',
      })),
    tensions:
      turn === 'architect'
        ? state.qualifications.map(({ id, point }) => `Q${id}, still open: ${oneLine(point, 80)}`)
        : [],
    next: [
      {
        question: turn === 'architect' ? 'Audit the latest reply' : 'Carry out the dispatch',
        mode: 'depth',
        readFirst: latest,
      },
      ...facets
        .filter(({ status }) => status === 'UNCOVERED')
        .slice(0, turn === 'architect' ? 3 : 0)
        .map(({ name }) => ({ question: `Meet: ${name}`, mode: 'breadth' as const, readFirst: 'brief.md' })),
    ],
    stateFiles: [`${join(dir, 'brief.md')}, with state.json, log.md and the messages beside it`],
  });
}
