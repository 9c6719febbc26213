import { h } from './dom.ts';

/** Files beyond this many lines stay folded, and a folded file is not drawn until it is opened. */
const OPEN_LINES = 300;
const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk', '\\': 'hunk' };

export function drawDiff(patch: string) {
  let room = OPEN_LINES;
  const files = patch.split(/^(?=diff --git )/m).filter((text) => text.trim());
  return files.map(parseFile).map(({ name, remark, lines }) => {
    const count = (sign: string) => lines.filter((line) => line[0] === sign).length;
    const open = lines.length <= room;
    if (open) room -= lines.length;
    const body = h('div.lines', { tabindex: 0 });
    const fill = () => body.firstChild ?? body.append(h('div', null, drawLines(lines)));
    if (open) fill();
    const sizes = [h('span.plus', null, `+${count('+')}`), h('span.minus', null, `−${count('-')}`)];
    const summary = h(
      'summary',
      null,
      h('code', null, name),
      ' ',
      h('small.soft', null, remark),
      lines.length > 0 && sizes,
    );
    return h('details.file', { open, ontoggle: fill }, summary, body);
  });
}

function parseFile(text: string) {
  const all = text.replace(/\n$/, '').split('\n');
  const start = all.findIndex((line) => line.startsWith('@@'));
  const head = all.slice(0, start === -1 ? undefined : start).join('\n');
  const find = (pattern: RegExp) => pattern.exec(head)?.[1];
  const name = find(/^rename to (.*)/m) ?? find(/^\+\+\+ "?b\/(.*?)"?\t?$/m) ?? find(/ "?b\/(.*?)"?$/m) ?? all[0];
  const remarks = [find(/^(new|deleted) file/m), find(/^rename (from .*)/m), find(/^(new mode .*)/m)];
  if (/^(Binary files|GIT binary)/m.test(head)) remarks.push('binary');
  return { name, remark: remarks.filter(Boolean).join(', '), lines: start === -1 ? [] : all.slice(start) };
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
