import { drawDiff } from './diff.ts';
import { type Child, command, h, words } from './dom.ts';
import { duration } from './format.ts';
import type { StepView } from './views.ts';

const LABELS = /^((?:ACK[\w ]*|DECISION \d+[^:\n]{0,20}|STOP-REVIEW|STATUS|FILES|DRIFT|RATIFY|OPEN Q\d+|Outlook):)/m;

/** One step in full: what each role said, and then what loopd found. */
export function drawStep({
  reasoning,
  outlook,
  answer,
  dispatch,
  reply,
  checks,
  flags,
  evidence,
  diff,
  show,
}: StepView) {
  const part = (role: string, title: string, ...content: Child[]) =>
    h(`section.said.${role}`, null, h('h3.label', null, title), content);
  const fold = (title: string, text: string | null) =>
    text && h('details.fold', null, h('summary', null, title), h('pre', null, text));
  const thought = [reasoning.trim(), outlook && `Outlook: ${outlook}`].filter(Boolean).join('\n');
  return [
    h(
      'div.columns',
      null,
      h(
        'div',
        null,
        thought && part('architect', 'Reasoning', message(thought), fold('The whole answer', answer)),
        part('architect', 'Dispatch', message(dispatch)),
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
    diff && drawDiff(diff.text),
    diff?.cut && [h('p.soft', null, 'The diff goes on. For all of it:'), command(show)],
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
  const mark = h(`span.mark.${passed ? 'done' : 'trouble'}`, { role: 'img', 'aria-label': label }, passed ? '✓' : '✕');
  const line = [mark, h('code', null, command), h('small.soft', null, remark)];
  if (!output.trim()) return h('p.check', null, line);
  return h('details', null, h('summary.check', { title: 'Show its output' }, line), h('pre', null, output.trim()));
}
