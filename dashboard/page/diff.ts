import { call, messageOf } from './api.ts';
import { h } from './dom.ts';
import type { DiffListing, DiffPiece } from './views.ts';

type File = DiffListing['files'][number];

/** Files beyond this stay folded, and a folded file is not fetched until it is opened. */
const OPEN = { bytes: 16_000, files: 12 };
const LISTED_AT_ONCE = 500;
const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk', '\\': 'hunk' };

export const sizes = (added: number, removed: number) => [
  h('span.plus', null, `+${added}`),
  h('span.minus', null, `−${removed}`),
];

/** `source` is a step's number, or `whole`. */
export function drawDiff(pairing: string, source: string, { files, version }: DiffListing) {
  let room = OPEN.bytes;
  const node = h('div.diff');
  const fetchPiece = (start: number, end: number) =>
    call<DiffPiece>(
      `pairing/${pairing}/diff/${source}?${new URLSearchParams({ version, start: `${start}`, end: `${end}` })}`,
    );
  const more = h('button.more', { type: 'button', onclick: () => list() });
  let listed = 0;
  function list() {
    more.remove();
    for (const file of files.slice(listed, listed + LISTED_AT_ONCE)) {
      const open = listed++ < OPEN.files && file.size <= room;
      if (open) room -= file.size;
      node.append(drawFile(file, open, fetchPiece));
    }
    more.textContent = `List more (${files.length - listed} files)`;
    if (listed < files.length) node.append(more);
  }
  list();
  return node;
}

function drawFile(file: File, open: boolean, fetchPiece: (start: number, end: number) => Promise<DiffPiece>) {
  const { name, remark, added, removed, binary, start, size } = file;
  const lines = h('div');
  const more = h('button.more', { type: 'button', hidden: true, onclick: () => load() });
  let next: number | null = start;
  let isBusy = false;
  async function load() {
    if (next === null || isBusy) return;
    isBusy = true;
    try {
      const piece = await fetchPiece(next, start + size);
      const all = piece.text.replace(/\n$/, '').split('\n');
      const first = next === start ? all.findIndex((line) => line.startsWith('@@')) : 0;
      lines.append(...drawLines(first === -1 ? [] : all.slice(first)));
      next = piece.next;
      more.textContent = `Show more (${Math.ceil((start + size - (next ?? 0)) / 1024)} KB)`;
    } catch (error) {
      more.textContent = messageOf(error);
    }
    more.hidden = next === null;
    isBusy = false;
  }
  const summary = h(
    'summary',
    null,
    h('code', null, name),
    ' ',
    h('small.soft', null, [remark, binary && 'binary'].filter(Boolean).join(', ')),
    added + removed > 0 && sizes(added, removed),
  );
  const ontoggle = () => details.open && next === start && load();
  const details = h('details.file', { open, ontoggle }, summary, h('div.lines', { tabindex: 0 }, lines), more);
  return details;
}

/** A run of lines of one kind is one element, which keeps a long file cheap. */
function drawLines(lines: string[]) {
  const runs: { kind: string; lines: string[] }[] = [];
  for (const line of lines) {
    const kind = KINDS[line.charAt(0)] ?? 'same';
    if (runs.at(-1)?.kind === kind) runs.at(-1)?.lines.push(line);
    else runs.push({ kind, lines: [line] });
  }
  return runs.map((run) => h(`pre.${run.kind}`, null, run.lines.join('\n')));
}
