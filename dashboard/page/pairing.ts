import { call, send } from './api.ts';
import { arrange, badge, command, h, region, toneWithCaveats, words } from './dom.ts';
import { endingPanel } from './ending.ts';
import { plural, sentence, withLocalTimes } from './format.ts';
import { type Act, holdPanel } from './hold.ts';
import { nightPanel } from './night.ts';
import { plots } from './plot.ts';
import { proofPanel } from './proof.ts';
import { stepList } from './steps.ts';
import { drawTasks } from './tasks.ts';
import type { PairingView, StepRow, Tone } from './views.ts';

const HEAD = ['name', 'label', 'caveats', 'tone', 'status', 'running', 'agents', 'branch', 'spendInFull'] as const;
const NOTICE = [
  'label',
  'caveats',
  'state',
  'status',
  'running',
  'explanation',
  'waiting',
  'pending',
  'start',
  'canStart',
  'next',
  'waitingNotes',
  'isInRun',
  'need',
  'hold',
] as const;
type Part<Keys extends readonly (keyof PairingView)[]> = Pick<PairingView, Keys[number]>;

const pick = <Keys extends readonly (keyof PairingView)[]>(view: PairingView, keys: Keys) =>
  Object.fromEntries(keys.map((key) => [key, view[key]])) as Part<Keys>;

export function pairingPage(name: string) {
  const act: Act = (fields, done) => send(`pairing/${name}`, fields, done);
  const list = stepList(name);
  const charts = plots((seq) => list.go(seq));
  const hold = holdPanel(name, act);
  const night = nightPanel(name, act);
  const proof = proofPanel(name);
  const head = region(h('header'), (view: Part<typeof HEAD>) => drawHead(view, act));
  const notice = region(h('div'), (view: Part<typeof NOTICE>) => drawNotice(view, act));
  const criteria = region(h('section.card.criteria'), drawCriteria);
  const tasks = region(h('div'), drawTasks);
  const latest = region(h('section.card.latest'), drawLatest);
  const unread = region(h('small.soft'), (count: number) => count > 0 && `${plural(count, 'note')} not read yet`);
  const facts = h('div.columns', null, criteria.node, latest.node);
  const ending = endingPanel(name);
  const goal = goalPanel();
  const title = h('h2.label.part', null, 'Report');
  const top = [head.node, goal.node, title, notice.node, hold.node, ending.top, night.node];
  const bottom = [noteForm(name, act, unread.node), list.node];
  const report = [facts, tasks.node, proof.node, ending.details];
  const node = h('div', { hidden: true });
  const steps = new Map<number, StepRow>();
  let cursor = '';

  async function refresh() {
    const view = await call<PairingView>(`pairing/${name}?cursor=${cursor}`);
    cursor = view.cursor;
    node.hidden = false;
    arrange(
      node,
      view.ending.isFinished
        ? [...top, ...report, charts.node, ...bottom]
        : [...top, charts.node, ...report, ...bottom],
    );
    title.hidden = !view.ending.isFinished;
    ending.update(view);
    head.update(pick(view, HEAD));
    goal.update(view.goal);
    notice.update(pick(view, NOTICE));
    hold.update(view);
    night.update(view.night);
    proof.update(view.proof);
    void list.refreshArtifacts();
    criteria.update(view.criteria);
    tasks.update({ tasks: view.tasks, taskList: view.taskList });
    latest.update(view.latest);
    unread.update(view.unreadNotes);
    if (view.reset) steps.clear();
    for (const step of view.steps) steps.set(step.seq, step);
    if (!view.reset && view.steps.length === 0) return;
    const rows = [...steps.values()].sort((a, b) => a.seq - b.seq);
    charts.update(rows, view);
    list.update(rows, view.reset);
  }
  return { node, refresh, go: list.go };
}

function drawHead(
  { name, label, caveats, tone, status, running, agents, branch, spendInFull }: Part<typeof HEAD>,
  act: Act,
) {
  const button = (text: string, action: string, done?: string) =>
    h('button', { type: 'button', onclick: () => act({ action }, done) }, text);
  const about = [
    agents && h('span', null, h('b.architect', null, 'architect '), agents.architect),
    agents && h('span', null, h('b.executor', null, 'executor '), agents.executor),
    agents?.reviewer && h('span', null, h('b.reviewer', null, 'reviewer '), agents.reviewer),
    branch && h('span', null, 'on ', h('code', null, branch)),
    h('span', null, spendInFull),
  ];
  return [
    h(
      'div.title',
      null,
      h('h1', null, name),
      badge(label, toneWithCaveats({ tone, caveats })),
      h('span.spacer'),
      running && status === 'active' && button('Pause', 'pause', 'It is pausing: the running turn will finish first.'),
      running && status !== 'stopped' && button('Stop', 'stop', 'The running turn ends now, and the daemon with it.'),
      !running && (status === 'active' || status === 'paused' || status === 'queued') && button('Stop', 'stop'),
    ),
    h('p.about', null, about),
  ];
}

/** Three lines of the goal, and a button for the rest if there is more. */
function goalPanel() {
  const text = region(h('p.goal.text.clamp'), words);
  const toggle = () => {
    const isOpen = !text.node.classList.toggle('clamp');
    button.textContent = isOpen ? 'Show less' : 'Show the whole goal';
    button.setAttribute('aria-expanded', `${isOpen}`);
  };
  const button = h(
    'button.link',
    { type: 'button', hidden: true, 'aria-expanded': 'false', onclick: toggle },
    'Show the whole goal',
  );
  const measure = () => {
    button.hidden = text.node.matches('.clamp') && text.node.scrollHeight <= text.node.clientHeight + 1;
  };
  new ResizeObserver(measure).observe(text.node);
  const update = (goal: string) => {
    text.update(goal);
    measure();
  };
  return { node: h('div', null, text.node, button), update };
}

function startButton(act: Act) {
  const onclick = async () => {
    button.disabled = true;
    await act({ action: 'start' });
    button.disabled = false;
  };
  const button = h('button.primary', { type: 'button', onclick }, 'Start the daemon');
  return button;
}

function drawNotice(view: Part<typeof NOTICE>, act: Act) {
  const { state, label, caveats, status, running, explanation, waiting, pending, start, next, waitingNotes, hold } =
    view;
  const card = (tone: Tone, text: string, line?: string | null) =>
    h(
      `div.card.${tone}`,
      null,
      h('p', null, words(withLocalTimes(text))),
      line && command(line),
      line && view.canStart && startButton(act),
    );
  const now = (text: string) => h('p.now', null, h('span.dot.working'), withLocalTimes(text));
  if (state === 'unreadable') return card('trouble', waiting);
  if (state === 'landing' || state === 'discarding')
    return running ? now(sentence(explanation)) : card('trouble', `${explanation}. It finishes with:`, next);
  if (state === 'queued') return card('idle', sentence(explanation), next);
  if (state === 'reopened')
    return card('attention', 'The landing failed, and no branch has moved. The agents mend it at:', next);
  if (state === 'complete' || state === 'landed') {
    const notes = `The architect has yet to read what you sent or changed. The pairing reopens with:`;
    return [
      card(caveats ? 'attention' : 'done', sentence(explanation ? `${label}: ${explanation}` : label)),
      waitingNotes > 0
        ? !view.isInRun && card('attention', notes, next)
        : view.need && card('attention', sentence(view.need), next),
    ];
  }
  if (state === 'pausing') return now(`Pausing: still waiting for ${waiting}`);
  if (state === 'active') return now(pending ? `${pending} is on its way.` : `Waiting for ${waiting}`);
  if (running || (hold && view.isInRun)) return null;
  if (state === 'blocked' && view.isInRun)
    return card('attention', `${sentence(explanation)} Send a note below, and the run takes it up again. Or:`, next);
  if (status === 'queued') return card('attention', sentence(explanation), next);
  if (state === 'ready' && view.canStart)
    return h(
      'div.card.attention',
      null,
      h('p', null, 'It has been told to go on, and no daemon runs.'),
      startButton(act),
    );
  if (state === 'ready')
    return card('attention', 'It has been told to go on. No daemon runs, so that takes effect at:', next);
  if (hold && status !== 'awaiting_brief')
    return card('idle', 'No daemon runs. What you decide here takes effect at:', start);
  if (pending === 'PAUSE') return card('attention', 'PAUSE is written. No daemon runs, so it takes effect at:', start);
  if (state === 'dead') return card('trouble', 'Its daemon is gone. It goes on from where it was with:', next);
  return card(
    state === 'blocked' || state === 'changed' ? 'attention' : 'idle',
    explanation || 'It has not been started.',
    next,
  );
}

function drawCriteria(criteria: PairingView['criteria']) {
  const item = ({ text, checks, grounds }: (typeof criteria)[number]) => {
    const failed = checks.some(({ passed }) => passed === false);
    const passed = checks.length > 0 && checks.every(({ passed }) => passed);
    const [tone, sign, label] = failed
      ? ['trouble', '✕', 'fails']
      : passed
        ? ['done', '✓', 'passes']
        : ['idle', '·', checks.length ? 'not run yet' : 'judged by the architect'];
    const commands = checks.map(({ command, note = '' }) => [' ', h('code', null, command), note]);
    const mark = h(`span.mark.${tone}`, { role: 'img', 'aria-label': label, title: label }, sign);
    const seen =
      grounds && h(grounds.isGiven ? 'small.grounds' : 'small.grounds.attention', null, words(sentence(grounds.text)));
    return h('li', null, mark, h('span', null, words(text), commands, seen));
  };
  const body = criteria.length ? h('ul', null, criteria.map(item)) : h('p.soft', null, 'No brief is accepted yet.');
  return [h('h2.label', null, 'Success criteria'), body];
}

function drawLatest({ reasoning, outlook, qualifications }: PairingView['latest']) {
  const line = (label: string, text: string) => h('p', null, h('b', null, label), ' ', words(text));
  const body = [
    h(reasoning ? 'p.text' : 'p.soft', null, words(reasoning.trim() || 'It has given no reasoning.')),
    outlook && line('Outlook', outlook),
    qualifications.map(({ id, point }) => line(`Unproven, Q${id}`, point)),
  ];
  return [h('h2.label', null, "The architect's last word"), h('div.scroll', { tabindex: 0 }, body)];
}

function noteForm(pairing: string, act: Act, unread: Node) {
  const label = "A note for the architect's next prompt";
  const field = h('textarea', { id: 'note', rows: 1, required: true, placeholder: label, 'aria-label': label });
  const keep = () => sessionStorage.setItem(`note:${pairing}`, field.value);
  field.value = sessionStorage.getItem(`note:${pairing}`) ?? '';
  field.oninput = keep;
  const button = h('button', { type: 'submit' }, 'Send note');
  const urgent = h(
    'button',
    { type: 'submit', title: 'Ends the running turn, and keeps its work' },
    'Interrupt with it',
  );
  const onsubmit = async (event: SubmitEvent) => {
    event.preventDefault();
    button.disabled = urgent.disabled = true;
    if (await act({ action: 'note', text: field.value, now: `${event.submitter === urgent}` })) field.value = '';
    keep();
    button.disabled = urgent.disabled = false;
  };
  return h('form.note', { onsubmit }, field, button, urgent, unread);
}
