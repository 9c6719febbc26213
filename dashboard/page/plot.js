import { h } from './dom.js';
import { dollars, duration, tokens } from './format.js';

const [WIDTH, HEIGHT] = [1000, 100];
const MAX_POINTS = 400;

/** Checks passing and spend so far, by step. `pick` gets the step that was clicked. */
export function plots(pick) {
  const node = h('div.columns');
  function update(rows, maxCostUsd) {
    const last = rows.at(-1);
    if (!last?.seq) return node.replaceChildren();
    const [key, show] = last.spent.costUsd
      ? ['costUsd', dollars]
      : last.spent.tokens
        ? ['tokens', tokens]
        : ['runMs', duration];
    const cap = key === 'costUsd' && maxCostUsd ? ` of ${dollars(maxCostUsd)}` : '';
    const checks = rows
      .filter((row) => row.checks)
      .map(({ seq, checks: [passed, all] }) => ({ seq, value: passed / all, text: `${passed} of ${all}` }));
    const spend = rows.map(({ seq, spent }) => ({
      seq,
      value: spent[key] / (last.spent[key] || 1),
      text: show(spent[key]) + cap,
    }));
    node.replaceChildren(
      checks.length ? figure('checks', 'Checks passing', checks, last.seq, pick) : '',
      figure('spend', key === 'runMs' ? 'Time spent' : 'Spend', spend, last.seq, pick),
    );
  }
  return { node, update };
}

/** Each point's `value` is from 0 to 1. */
function figure(kind, title, all, lastSeq, pick) {
  const points = thin(all);
  const x = (seq) => ((seq / lastSeq) * WIDTH).toFixed(1);
  const y = (value) => (HEIGHT * (1 - value)).toFixed(1);
  const line = `M${points.map(({ seq, value }) => `${x(seq)} ${y(value)}`).join('L')}`;
  const area = `${line}V${HEIGHT}H${x(points[0].seq)}Z`;
  const cursor = h('line.cursor', { y1: 0, y2: HEIGHT });
  const [reading, where] = [h('strong'), h('small.soft')];
  let chosen;
  const choose = (point, pointed) => {
    chosen = point;
    reading.textContent = point.text;
    where.textContent = pointed ? (point.seq ? `step ${point.seq}` : 'before any work') : '';
    for (const end of ['x1', 'x2']) cursor.setAttribute(end, x(point.seq));
  };
  const onpointermove = ({ clientX }) => {
    const { left, width } = svg.getBoundingClientRect();
    const away = ({ seq }) => Math.abs(seq - ((clientX - left) / width) * lastSeq);
    choose(
      points.reduce((best, point) => (away(point) < away(best) ? point : best)),
      true,
    );
  };
  const onclick = (event) => {
    onpointermove(event);
    pick(Math.max(1, chosen.seq));
  };
  const label = `${title}: from ${all[0].text} to ${all.at(-1).text} at step ${all.at(-1).seq}`;
  const svg = h(
    'svg',
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': label },
    [0, 0.5, 1].map((value) => h('line.grid', { x1: 0, x2: WIDTH, y1: y(value), y2: y(value) })),
    h('path.area', { d: area }),
    h('path.line', { d: line }),
    points.length <= 40 && h('path.points', { d: points.map(({ seq, value }) => `M${x(seq)} ${y(value)}h0`).join('') }),
    cursor,
  );
  choose(all.at(-1));
  return h(
    `figure.card.plot.${kind}`,
    null,
    h('figcaption', null, h('h2.label', null, title), where, reading),
    h('div', { onpointermove, onclick, onpointerleave: () => choose(all.at(-1)) }, svg),
    h('p.axis', null, h('span', null, 'start'), h('span', null, `step ${lastSeq.toLocaleString('en')}`)),
  );
}

/** Keeps the lowest and the highest of each stretch, so that one broken step among thousands still shows. */
function thin(points) {
  const size = Math.ceil((2 * points.length) / MAX_POINTS);
  if (size <= 2) return points;
  const keep = new Set([points[0], points.at(-1)]);
  for (let start = 0; start < points.length; start += size) {
    const sorted = points.slice(start, start + size).sort((a, b) => a.value - b.value);
    keep.add(sorted[0]).add(sorted.at(-1));
  }
  return points.filter((point) => keep.has(point));
}
