import { send } from './api.ts';
import { badge, command, h, region } from './dom.ts';
import { sentence, withLocalTimes } from './format.ts';
import type { Overview } from './views.ts';

type Queue = Overview['queue'];

/** The run at a glance, with its buttons, and the form that adds a ticket. */
export function queuePanel() {
  const run = region(h('div'), drawRun);
  return { run: run.node, form: addForm(), update: run.update };
}

function drawRun({ run, summary, failures, start }: Queue) {
  const button = (text: string, action: string) =>
    h('button', { type: 'button', onclick: () => send('run', { action }) }, text);
  const tone = failures.length
    ? 'trouble'
    : run === 'running'
      ? 'working'
      : run === 'ended' || !run
        ? 'idle'
        : 'attention';
  return (
    (run || start) &&
    h(
      `section.card.run.${tone}`,
      { 'aria-label': 'The run' },
      h(
        'div.title',
        null,
        h('h2', null, 'The run ', badge(run ?? 'not started', tone)),
        h('span.spacer'),
        run === 'running' && button('Pause the run', 'pause'),
        run === 'paused' && button('Resume the run', 'resume'),
        run && run !== 'ended' && button('Stop the run', 'stop'),
      ),
      summary && h('p', null, withLocalTimes(sentence(`it ${summary}`))),
      failures.map(({ what, tickets, output }) => [
        h('p.problem', null, `${sentence(what)} It is about ${tickets.join(', ')}.`),
        output && h('pre', null, output),
      ]),
      start && [h('p', null, 'Tickets wait in the queue. They are worked on at:'), command(start)],
    )
  );
}

const FIELDS = [
  { name: 'goal', label: 'What should be true when it is done', rows: 3, required: true },
  { name: 'checks', label: 'Commands that prove it, one a line', rows: 1 },
  { name: 'name', label: 'Its name, if not one made from the goal', rows: 1 },
  { name: 'after', label: 'The tickets whose work it starts from', rows: 1 },
];

/** What is typed is kept for as long as the tab lives, and stays after a refusal. */
function addForm() {
  const fields = FIELDS.map(({ label, ...attributes }) => {
    const key = `ticket:${attributes.name}`;
    const node = h('textarea', { ...attributes, oninput: () => sessionStorage.setItem(key, node.value) });
    node.value = sessionStorage.getItem(key) ?? '';
    return { key, node, labelled: h('label', null, h('small.soft', null, label), node) };
  });
  const button = h('button.primary', { type: 'submit' }, 'Add to the queue');
  const onsubmit = async (event: Event) => {
    event.preventDefault();
    button.disabled = true;
    const isAdded = await send('tickets', Object.fromEntries(fields.map(({ node }) => [node.name, node.value])));
    for (const { key, node } of isAdded ? fields : []) {
      node.value = '';
      sessionStorage.removeItem(key);
    }
    button.disabled = false;
  };
  const form = h(
    'form',
    { onsubmit },
    fields.map(({ labelled }) => labelled),
    button,
  );
  return h(
    'details.card.add',
    { open: fields.some(({ node }) => node.value) },
    h('summary', null, 'Add a ticket'),
    form,
  );
}
