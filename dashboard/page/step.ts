import { drawDiff } from './diff.ts';
import { type Child, h, words } from './dom.ts';
import { duration } from './format.ts';
import type { StepView } from './views.ts';

const LABELS = /^((?:ACK[\w ]*|DECISION \d+[^:\n]{0,20}|STOP-REVIEW|STATUS|FILES|DRIFT|RATIFY|OPEN Q\d+|Outlook):)/m;

/** One step in full: the verdict on it, what each role said, and what loopd found. */
export function drawStep(pairing: string, seq: number, step: StepView) {
  const { reasoning, outlook, answer, reply, checks, flags, evidence, listing, verdict, isAfterVerdict } = step;
  const part = (role: string, title: string, ...content: Child[]) =>
    h(`section.said.${role}`, null, h('h3.label', null, title), content);
  const fold = (title: string, text: string | null) =>
    text && h('details.fold', null, h('summary', null, title), h('pre', null, text));
  const thought = [reasoning.trim(), outlook && `Outlook: ${outlook}`].filter(Boolean).join('\n');
  return [
    verdict &&
      part(
        'architect.verdict',
        `Verdict on this step: ${verdict.ack}`,
        verdict.reason && h('p.text', null, h('b', null, words(verdict.reason))),
        verdict.reasoning && message(verdict.reasoning),
      ),
    h(
      'div.columns',
      null,
      h(
        'div',
        null,
        thought &&
          !isAfterVerdict &&
          part('architect', 'Reasoning', message(thought), fold('The whole answer', answer)),
        part(
          'architect',
          'Dispatch',
          message(isAfterVerdict ? step.ownDispatch : step.dispatch),
          isAfterVerdict && fold(`Its reasoning, after step ${seq - 1}`, answer ?? thought),
        ),
      ),
      h(
        'div',
        null,
        part('executor', 'Reply', reply === null ? h('p.soft', null, 'None yet.') : message(reply)),
        (flags.length > 0 || checks.length > 0 || evidence) &&
          part(
            'loopd',
            'Evidence',
            flags.map((flag) => h('p.problem', null, words(flag))),
            checks.map(drawCheck),
            fold('As the architect got it', evidence),
          ),
      ),
    ),
    listing && drawDiff(pairing, `${seq}`, listing),
    !listing && step.isCollected && h('p.soft', null, 'gc has dropped its diff and its raw output.'),
  ];
}

function message(text: string) {
  const parts = text
    .replace(/^\s*\[seq:\d+\]/, '')
    .trim()
    .split(LABELS);
  return h(
    'p.text',
    null,
    parts.map((part, index) => (index % 2 ? h('b', null, part) : words(part))),
  );
}

function drawCheck(check: StepView['checks'][number]) {
  const { command, passed, flaky, skipped, timedOut, ms, output, noTests, note } = check;
  const empty = noTests && (passed ? 'no test ran, which its runner allows' : 'no test ran');
  const ending = timedOut ? 'out of time' : flaky ? 'flaky' : skipped ? 'unchanged, not run' : duration(ms);
  const remark = [empty, note, ending].filter(Boolean).join(' · ');
  const label = passed ? 'passes' : 'fails';
  const mark = h(
    `span.mark.${flaky ? 'attention' : passed ? 'done' : 'trouble'}`,
    { role: 'img', 'aria-label': label },
    passed ? '✓' : '✕',
  );
  const line = [mark, h('code', null, command), h('small.soft', null, remark)];
  if (!output.trim()) return h('p.check', null, line);
  return h('details', null, h('summary.check', { title: 'Show its output' }, line), h('pre', null, output.trim()));
}
