import { h } from './dom.ts';
import { dollars, duration, tokens } from './format.ts';
import type { PairingView, StepRow } from './views.ts';

/** `value` is from 0 to 1. */
type Point = { seq: number; value: number; text: string };

const [WIDTH, HEIGHT] = [1000, 100];
const MAX_POINTS = 400;

/** Checks passing and spend so far, by step. `pick` gets the step that was clicked. */
export function plots(pick: (seq: number) => void) {
  const node = h('div.columns');
  function update(rows: StepRow[], { maxCostUsd, checksNow }: Pick<PairingView, 'maxCostUsd' | 'checksNow'>) {
    const last = rows.at(-1);
    if (!last?.seq) return node.replaceChildren();
    const [key, show]: [keyof StepRow['spent'], (amount: number) => string] = last.spent.costUsd
      ? ['costUsd', dollars]
      : last.spent.tokens
        ? ['tokens', tokens]
        : ['runMs', duration];
    const cap = key === 'costUsd' && maxCostUsd ? ` of ${dollars(maxCostUsd)}` : '';
    const checks = rows.flatMap(({ seq, checks }) =>
      checks ? { seq, value: checks[0] / checks[1], text: checks.join(' of ') } : [],
    );
    const spend = rows.map(({ seq, spent }) => ({
      seq,
      value: spent[key] / (last.spent[key] || 1),
      text: show(spent[key]) + cap,
    }));
    node.replaceChildren(
      figure('checks', 'Checks passing', checks, last.seq, pick, checksNow?.join(' of ') ?? 'not run on this tree'),
      figure('spend', key === 'runMs' ? 'Time spent' : 'Spend', spend, last.seq, pick),
    );
  }
  return { node, update };
}

/** `now` is the reading while no step is pointed at. Default: the last point's. */
function figure(kind: string, title: string, all: Point[], lastSeq: number, pick: (seq: number) => void, now?: string) {
  const [first, last] = [all[0], all.at(-1)];
  if (!first || !last) return '';
  const points = thin(all);
  const x = (seq: number) => ((seq / lastSeq) * WIDTH).toFixed(1);
  const y = (value: number) => (HEIGHT * (1 - value)).toFixed(1);
  const line = `M${points.map(({ seq, value }) => `${x(seq)} ${y(value)}`).join('L')}`;
  const area = `${line}V${HEIGHT}H${x(first.seq)}Z`;
  const cursor = h('line.cursor', { y1: 0, y2: HEIGHT });
  const [reading, where] = [h('strong'), h('small.soft')];
  let chosen = last;
  const choose = (point: Point, pointed = false) => {
    chosen = point;
    reading.textContent = pointed ? point.text : (now ?? point.text);
    where.textContent = pointed ? (point.seq ? `step ${point.seq}` : 'before any work') : '';
    for (const end of ['x1', 'x2']) cursor.setAttribute(end, x(point.seq));
  };
  const onpointermove = ({ clientX }: MouseEvent) => {
    const { left, width } = svg.getBoundingClientRect();
    const away = ({ seq }: Point) => Math.abs(seq - ((clientX - left) / width) * lastSeq);
    choose(
      points.reduce((best, point) => (away(point) < away(best) ? point : best)),
      true,
    );
  };
  const onclick = (event: MouseEvent) => {
    onpointermove(event);
    pick(Math.max(1, chosen.seq));
  };
  const label = `${title}: from ${first.text} to ${last.text} at step ${last.seq}${now && now !== last.text ? `; now ${now}` : ''}`;
  const svg = h(
    'svg',
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': label },
    [0, 0.5, 1].map((value) => h('line.grid', { x1: 0, x2: WIDTH, y1: y(value), y2: y(value) })),
    h('path.area', { d: area }),
    h('path.line', { d: line }),
    points.length <= 40 && h('path.points', { d: points.map(({ seq, value }) => `M${x(seq)} ${y(value)}h0`).join('') }),
    cursor,
  );
  choose(last);
  return h(
    `figure.card.plot.${kind}`,
    null,
    h('figcaption', null, h('h2.label', null, title), where, reading),
    h('div', { onpointermove, onclick, onpointerleave: () => choose(last) }, svg),
    h('p.axis', null, h('span', null, 'start'), h('span', null, `step ${lastSeq.toLocaleString('en')}`)),
  );
}

/** Keeps the lowest and the highest of each stretch, so that one broken step among thousands still shows. */
function thin(points: Point[]) {
  const size = Math.ceil((2 * points.length) / MAX_POINTS);
  if (size <= 2) return points;
  const keep = new Set([points[0], points.at(-1)]);
  for (let start = 0; start < points.length; start += size) {
    const sorted = points.slice(start, start + size).sort((a, b) => a.value - b.value);
    keep.add(sorted[0]).add(sorted.at(-1));
  }
  return points.filter((point) => keep.has(point));
}
