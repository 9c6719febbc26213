import { checkScore, knownFailuresNote } from '../checks.ts';
import { clip, oneLine, plural, printable } from '../text.ts';
import { caveatsOf } from './caveats.ts';
import { concealer } from './hidden-checks.ts';
import { groundsOf, withCaveats } from './outcome.ts';
import type { PairingState } from './state.ts';

const SUBJECT_LENGTH = 72;
const DECISION_LABEL = /^[\s*_#-]{0,10}DECISION\b/i;

const paragraphs = (...parts: (string | false | null | undefined)[]) => parts.filter(Boolean).join('\n\n');

/** The commit of the latest step: what was asked, what the executor said, and what loopd saw. */
export function stepMessage(state: PairingState): string {
  const { step, ledger, results } = state;
  if (!step) return 'Changes outside any step';
  const row = ledger.find(({ seq }) => seq === step.seq);
  const lines = printable(step.dispatch).split('\n');
  const asked = lines.slice(
    Math.max(
      0,
      lines.findIndex((line) => DECISION_LABEL.test(line)),
    ),
  );
  const reply = printable(step.reply?.text ?? '').replace(/^\[seq:\d+\]/, '');
  const checks = results.length > 0 && `checks ${checkScore(results)}${knownFailuresNote(results)}`;
  return paragraphs(
    `Step ${step.seq}: ${step.headline}`,
    `The architect asked:\n${indented(asked.join('\n'))}`,
    reply.trim() && `The executor replied:\n${indented(reply)}`,
    [row?.result || checks, row?.ack && `the architect's verdict: ${row.ack}`].filter(Boolean).join('; '),
  );
}

/** So that git takes no line of an agent's for a trailer, a comment or the start of a patch. */
function indented(text: string): string {
  return clip(text.trim(), 1500).replace(/^(?=.)/gm, '    ');
}

/** The title of a landing's commit or pull request: the goal's first sentence, unless the architect gave another. */
export function subjectOf({ commitSubject, brief }: PairingState): string {
  if (commitSubject) return commitSubject;
  const [first = ''] = goalOf(brief?.goal ?? '').split(/\n\s{0,40}\n|\n(?=[-*#] )/);
  const [sentence = ''] = oneLine(first.replace(/^[\s#*-]{0,20}/, ''), 400).split(/(?<!\b(?:e\.g|i\.e|vs))\.(?: |$)/);
  if (sentence.length <= SUBJECT_LENGTH) return sentence || 'Finish the work';
  const space = sentence.lastIndexOf(' ', SUBJECT_LENGTH - 1);
  return space > 0 ? `${sentence.slice(0, space)}…` : oneLine(sentence, SUBJECT_LENGTH);
}

/** Without the fence in which `--goal` may have put it. */
export function goalOf(goal: string): string {
  const lines = printable(goal).trim().split('\n');
  const isFenced = lines.length > 2 && /^`{3,}text$/.test(lines[0] ?? '') && /^`{3,}$/.test(lines.at(-1) ?? '');
  return (isFenced ? lines.slice(1, -1) : lines).join('\n');
}

/** `steps` are the subjects of the branch's commits, which a squash would otherwise lose. */
export function landingMessage(state: PairingState, pairing: string, steps: readonly string[]): string {
  const subject = subjectOf(state);
  const goal = goalOf(state.brief?.goal ?? '');
  const caveats = caveatsOf(state);
  const conceal = concealer(state);
  const list = (items: readonly string[]) => items.map((item) => wrap(`- ${oneLine(item, 600)}`, '  ')).join('\n');
  const grounds = groundsOf(state.results.length ? 'checked' : 'judged', state.results);
  const shown = steps.length > 30 ? [...steps.slice(0, 30), `and ${plural(steps.length - 30, 'more commit')}`] : steps;
  return paragraphs(
    subject,
    goal.replace(/\.$/, '') !== subject &&
      clip(goal, 3000)
        .split('\n')
        .map((line) => wrap(line))
        .join('\n'),
    list(shown),
    wrap(`The loopd pairing "${pairing}" was ${withCaveats('complete', caveats)}: ${grounds}.`),
    list(caveats.map(({ text }) => conceal(text))),
  );
}

/** Hooks such as commitlint refuse long lines. */
function wrap(text: string, indent = ''): string {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const last = lines.at(-1);
    if (last === undefined) lines.push(word);
    else if (last.length + word.length < SUBJECT_LENGTH) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(indent + word);
  }
  return lines.join('\n');
}
