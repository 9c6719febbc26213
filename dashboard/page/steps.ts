import { call, messageOf } from './api.ts';
import { arrange, badge, h, region, words } from './dom.ts';
import { clock, plural, withLocalTimes } from './format.ts';
import { gallery } from './gallery.ts';
import { drawStep } from './step.ts';
import type { Artifacts, StepRow, StepView, Tone } from './views.ts';

const PAGE = 40;
const ACK_TONES: Record<NonNullable<StepRow['ack']>, Tone> = {
  verified: 'done',
  qualified: 'attention',
  rejected: 'trouble',
};

/** The timeline, newest first. Only a page of it is in the document, and a step's texts are fetched when it opens. */
export function stepList(pairing: string) {
  const filter = h('input', {
    id: 'filter',
    type: 'search',
    placeholder: 'Words, a file or a step',
    'aria-label': 'Filter',
  });
  const doubtful = h('input', { type: 'checkbox' });
  const list = h('ol.steps');
  const empty = h('p.soft');
  const missing = h('p.card.attention', { role: 'alert', hidden: true });
  const button = (onclick: () => void) => h('button.more', { type: 'button', hidden: true, onclick });
  const newer = button(() => show(Infinity));
  const older = button(() => show(from, count + 2 * PAGE));
  const tools = h(
    'div.title',
    null,
    h('h2.label', null, 'Timeline'),
    h('span.spacer'),
    h('label', null, doubtful, 'Only flagged or doubted'),
    filter,
  );
  const node = h('section.timeline', { oninput: () => show(Infinity) }, tools, missing, newer, list, empty, older);
  let items = new Map<number, ReturnType<typeof item>>();
  let rows: StepRow[] = [];
  let from = Infinity;
  let count = PAGE;
  let wanted: number | undefined;
  let isLoaded = false;

  function show(newest: number, size = PAGE) {
    [from, count, missing.hidden] = [newest, size, true];
    draw();
  }

  function draw() {
    const needle = filter.value.trim().toLowerCase();
    const matching = rows.filter((row) => (!doubtful.checked || hasDoubt(row)) && matches(row, needle)).reverse();
    const start = Math.max(
      0,
      matching.findIndex(({ seq }) => seq <= from),
    );
    // New steps push old ones off the page, but never one that is being read.
    const end = Math.max(start + count, matching.findLastIndex(({ seq }) => items.get(seq)?.isOpen()) + 1);
    items = new Map(
      matching.slice(start, end).map((row) => [row.seq, (items.get(row.seq) ?? item(pairing, row.seq)).update(row)]),
    );
    arrange(
      list,
      [...items.values()].map((one) => one.node),
    );
    label(newer, start, `Back to the newest (${plural(start, 'more step')})`);
    label(older, matching.length - end, `Show older (${plural(matching.length - end, 'more step')})`);
    empty.textContent = items.size ? '' : rows.length ? 'No step matches.' : 'Nothing has happened yet.';
  }

  function go(seq: number) {
    wanted = isLoaded ? undefined : seq;
    const last = rows.at(-1)?.seq ?? 0;
    missing.hidden = !isLoaded || (seq > 0 && rows.some((row) => row.seq === seq));
    missing.textContent = `There is no step ${seq}. ${last ? `The last is ${last}.` : 'Nothing has been dispatched yet.'}`;
    if (!missing.hidden) missing.scrollIntoView({ block: 'center' });
    if (!items.has(seq) && rows.some((row) => row.seq === seq)) {
      [filter.value, doubtful.checked] = ['', false];
      items.clear();
      show(seq + 3);
    }
    items.get(seq)?.reveal();
  }

  function update(all: StepRow[], reset: boolean) {
    [rows, isLoaded] = [all, true];
    if (reset) items.clear();
    draw();
    if (wanted !== undefined) go(wanted);
  }
  /** A file that arrives changes nothing in the journal, so open steps have to ask. */
  const refreshArtifacts = () => Promise.all([...items.values()].map((one) => one.loadArtifacts()));
  return { node, update, go, refreshArtifacts };
}

const hasDoubt = ({ flags, ack, isFlaky }: StepRow) =>
  flags > 0 || isFlaky || ack === 'qualified' || ack === 'rejected';

function matches({ seq, headline, result, ack, reason, keywords, isFlaky, events }: StepRow, needle: string) {
  if (/^#?\d+$/.test(needle)) return seq === Number(needle.replace('#', ''));
  const texts = () => [
    headline,
    result,
    ack,
    reason,
    keywords,
    isFlaky ? 'flaky' : '',
    ...events.map((event) => `${event.tag} ${event.headline}`),
  ];
  return !needle || texts().join('\n').toLowerCase().includes(needle);
}

function label(button: HTMLElement, count: number, text: string) {
  button.hidden = count <= 0;
  if (button.textContent !== text) button.textContent = text;
}

function item(pairing: string, seq: number) {
  const events = region(h('div.events'), drawEvents);
  const summary = region(h('summary'), drawSummary);
  const body = region(h('div.body'), (step: StepView | { error: string }) =>
    'error' in step ? h('p.problem', null, step.error) : drawStep(pairing, seq, step),
  );
  const left = gallery(pairing, 'Left by this step');
  let askedForArtifacts = 0;
  const loadArtifacts = async () => {
    if (!details.open) return;
    const turn = ++askedForArtifacts;
    // The page's own poll reports a lost server, and the next one asks again.
    const artifacts = await call<Artifacts>(`pairing/${pairing}/${seq}/artifacts`).catch(() => null);
    if (artifacts && turn === askedForArtifacts) left.update(artifacts);
  };
  let asked = 0;
  let revealing = false;
  const load = async () => {
    if (!details.open) return;
    const turn = ++asked;
    const step = await call<StepView>(`pairing/${pairing}/${seq}?listed`).catch((error) => ({
      error: messageOf(error),
    }));
    if (turn !== asked) return;
    body.update(step);
    // Only now is the page long enough to bring the step to the top.
    if (revealing) details.scrollIntoView();
    revealing = false;
  };
  const ontoggle = () => Promise.all([load(), loadArtifacts()]);
  const details = h('details.step', { ontoggle }, summary.node, body.node, left.node);
  let revision: number | undefined;
  return {
    node: h('li', null, events.node, seq > 0 && details),
    isOpen: () => details.open,
    loadArtifacts,
    reveal() {
      revealing = !details.open;
      details.open = true;
      summary.node.focus({ preventScroll: true });
      details.scrollIntoView();
    },
    update(row: StepRow) {
      if (row.revision === revision) return this;
      revision = row.revision;
      events.update({ events: row.events, earlier: row.earlierEvents });
      summary.update(row);
      load();
      return this;
    },
  };
}

function drawSummary({ seq, at, headline, result, ack, reason, flags, isFlaky }: StepRow) {
  return [
    h('span.seq', null, `${seq}`),
    h(
      'span.what',
      null,
      h('span.headline', null, words(headline)),
      h('small', null, result.replace(/(^|, )\d+ flags?$/, '') || (!result && 'no result yet')),
      ack !== 'verified' && reason && h('small.reason.clamp', null, words(reason)),
    ),
    h(
      'span.verdicts',
      null,
      isFlaky && badge('flaky', 'attention'),
      flags > 0 && badge(plural(flags, 'flag'), 'trouble'),
      ack && badge(ack, ACK_TONES[ack]),
    ),
    h('time', null, clock(at)),
  ];
}

function drawEvents({ events, earlier }: { events: StepRow['events']; earlier: number }) {
  const line = ({ time, who, tag, headline }: (typeof events)[number]) =>
    h(
      'p',
      null,
      h(
        'span',
        null,
        h(who === 'reviewer' ? 'b.reviewer' : 'b', null, who === 'loopd' ? tag : `${who} · ${tag}`),
        ' ',
        words(withLocalTimes(headline)),
      ),
      h('time', null, clock(time)),
    );
  return [events.toReversed().map(line), earlier > 0 && h('p', null, `${plural(earlier, 'earlier event')}, in log.md`)];
}
