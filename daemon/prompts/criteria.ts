import { verdict } from '../../audit/checks/wording.ts';
import { mailToSend } from '../../protocol/pairing/mail.ts';
import type { PairingState } from '../../protocol/pairing/state.ts';
import { linesWithin } from '../../protocol/quote.ts';
import { clip, fenced, oneLine, printable, tail } from '../../protocol/text.ts';
import { type PromptInput, section } from './parts.ts';

/** What the architect is told of the success criteria, beyond the brief's own text. */

const HIDDEN_BUDGET = 6000;

export function isBriefNew({ state, cold }: PromptInput): boolean {
  return cold || state.conversations.architect?.briefVersion !== state.briefVersion;
}

/** With the numbers that MET lines go by. An edit may have changed them. */
export function criteriaToJudge(input: PromptInput): string {
  const rows = (input.state.brief?.criteria ?? []).flatMap(({ text, commands }, index) =>
    commands.length ? [] : [`${index + 1}: ${oneLine(text, 80)}`],
  );
  if (rows.length === 0 || !isBriefNew(input)) return '';
  return section(
    'Criteria without a check',
    'These are for you to judge. With COMPLETE, give each a line `MET n:` by the number that it has here.',
    fenced(linesWithin(rows, 4000)),
  );
}

export function hiddenChecks(input: PromptInput): string {
  const { state } = input;
  const hidden = state.brief?.checks.filter((check) => check.hidden) ?? [];
  const hasJustFailed = hidden.some(({ command }) =>
    state.results.some((each) => each.command === command && !each.passed),
  );
  if (hidden.length === 0 || !(hasJustFailed || isBriefNew(input))) return '';
  const share = Math.min(2500, Math.floor(HIDDEN_BUDGET / hidden.length));
  const rows = hidden.map(({ command }) => describeHidden(state, command, share));
  return section(
    'Hidden checks',
    'The user keeps these checks from the executor, so that it meets the criteria and does not fit the work to the ' +
      'test. They run only before any work and after a COMPLETE. When one fails, find the fault and describe it in ' +
      'your own words, as the behaviour that must hold in general. Give the executor neither the command, nor its ' +
      'files, its cases or its output. loopd cuts a quoted command or line out of a dispatch.',
    fenced(clip(rows.join('\n\n'), 2 * HIDDEN_BUDGET)),
  );
}

function describeHidden(state: PairingState, command: string, share: number): string {
  const result = state.lastFullRun.find((each) => each.command === command);
  const shown = `$ ${clip(command, share)}`;
  if (!result) return `${shown}\nIt has not run yet.`;
  const output = result.passed ? '' : tail(printable(result.output), share).trim();
  const elsewhere = [state.feedback?.details, ...mailToSend(state).map(({ body }) => body)];
  const isShownElsewhere = elsewhere.some((text) => text?.includes(output));
  return `${shown}\nAs of its last run, it ${verdict(result)}.\n${isShownElsewhere ? '' : output}`.trimEnd();
}
