import { call, messageOf, send } from './api.ts';
import { badge, command, h, region, toast, words } from './dom.ts';
import type { GateRow, JobView, Overview, Tone } from './views.ts';

/** From a gate's page, which an earlier release may have written. */
type FrameMessage = MessageEvent<{ type?: unknown; gateId?: unknown; yaml?: unknown } | null>;
type Closed = { submitted: boolean; gates: GateRow[]; running: string[] };

const FACET_TONES: Record<JobView['facets'][number]['status'], Tone> = {
  COVERED: 'done',
  UNCOVERED: 'idle',
  UNFETCHABLE: 'trouble',
};

export function jobPage(id: string) {
  const { node, update } = region(h('div'), drawJob);
  let job: JobView | undefined;
  let stamp: string | undefined;
  async function refresh({ jobs, gates }: Overview) {
    const now = jobs.find(({ name }) => name === id)?.stamp;
    if (!job || now !== stamp) job = await call<JobView>(`job/${id}`);
    stamp = now;
    update({ ...job, gate: gates.find((gate) => gate.id === job?.gateId) });
  }
  return { node, refresh };
}

function drawJob({
  name,
  topic,
  kind,
  state,
  tone,
  waiting,
  next,
  pairing,
  spendInFull,
  facets,
  rounds,
  report,
  gate,
}: JobView & { gate?: GateRow }) {
  const stop = () => send(`job/${name}/stop`, {}, 'The job is stopped. It can be resumed.');
  const about = [
    kind,
    name,
    pairing && ['ordered by ', h('a', { href: `#/pairing/${pairing}` }, pairing)],
    spendInFull,
  ];
  return [
    h(
      'header',
      null,
      h(
        'div.title',
        null,
        h('h1.clamp', null, topic || name),
        badge(state, tone),
        h('span.spacer'),
        state === 'running' && h('button', { type: 'button', onclick: stop }, 'Stop'),
      ),
      h(
        'p.about',
        null,
        about.filter(Boolean).map((part) => h('span', null, part)),
      ),
    ),
    gate
      ? h('a.card.attention', { href: `#/gate/${gate.key}` }, h('h2', null, `Review: ${gate.title}`))
      : h(`div.card.${tone}`, null, h('p', null, words(waiting)), next && command(next)),
    facets.length > 0 &&
      h(
        'section.card',
        null,
        h('h2.label', null, 'Coverage'),
        h(
          'p.facets',
          null,
          facets.map(({ name, status }) => badge(`${name}: ${status.toLowerCase()}`, FACET_TONES[status])),
        ),
        !report && rounds.map(({ title, yielded }) => h('p', null, h('b', null, title), ' ', yielded)),
      ),
    report && h('section.card', null, h('p.label.path', null, report.path ?? 'Result'), article(report.html)),
  ];
}

/** The only markup that this page takes in: the server renders it from Markdown, with raw HTML switched off. */
function article(html: string) {
  const node = h('article.report');
  node.innerHTML = html;
  return node;
}

/** The gate's own page, in a sandboxed frame. Its Submit button hands the compiled answer to this one. */
export function gatePage(key: string) {
  const node = h('div.gate');
  let frame: HTMLIFrameElement | undefined;
  let gate: GateRow | undefined;
  let submitted = false;
  let sending = false;

  async function take({ source, data }: FrameMessage) {
    if (source !== frame?.contentWindow || data?.type !== 'loopd:answer' || sending || node.hidden) return;
    const reply = (ok: boolean, message: string) =>
      frame?.contentWindow?.postMessage({ type: 'loopd:result', ok, message }, '*');
    if (data.gateId !== gate?.id) return reply(false, 'This page is not that of the open gate, so nothing was sent.');
    sending = true;
    try {
      await call(`gate/${key}`, { yaml: String(data.yaml) });
      submitted = true;
      reply(true, 'Your answer was taken.');
      toast('Your answer was taken.');
    } catch (error) {
      reply(false, messageOf(error));
    }
    sending = false;
    dispatchEvent(new Event('refresh'));
  }
  addEventListener('message', take);

  const closed = region(h('div'), ({ submitted, gates, running }: Closed) => {
    const title = submitted ? 'Your answer was taken' : 'This gate is no longer open';
    return [
      h('header', null, h('h1', null, title)),
      running.map((topic) => h('p.now', null, h('span.dot.working'), `Researching: ${topic}`)),
      gates.map((one) =>
        h('a.card.attention', { href: `#/gate/${one.key}` }, h('h2', null, `Review next: ${one.title}`)),
      ),
      h('p', null, h('a', { href: '#/' }, 'Back to the overview')),
    ];
  });

  function refresh({ gates, jobs }: Overview) {
    const open = gates.find((one) => one.key === key);
    if (open && !frame) {
      gate = open;
      const sandbox = 'allow-scripts allow-popups allow-popups-to-escape-sandbox';
      frame = h('iframe', { src: `/gate/${key}`, title: open.title, sandbox, referrerpolicy: 'no-referrer' });
      node.replaceChildren(frame);
    }
    if (open || sending) return;
    const running = jobs.filter(({ state }) => state === 'running').map(({ topic, name }) => topic || name);
    closed.update({ submitted, gates, running });
    // A page that was closed from elsewhere stays in view: it may hold what the user has typed.
    if (submitted) frame?.remove();
    if (!closed.node.isConnected) node.prepend(closed.node);
  }
  return { node, refresh };
}
