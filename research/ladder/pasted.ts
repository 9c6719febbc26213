import { unindent } from '../../protocol/fences.ts';

const EDGE = /^ *(```|~~~|LOOPD_ANSWER\s*$|loopd .*<<'LOOPD_ANSWER')/;

/** Takes off what a chat, a mail or an editor does to YAML. `key` is one that only its top level has. */
export function unwrapYaml(pasted: string, key: string): string {
  const anchorOf = (lines: string[]) => lines.findIndex((line) => line.trimStart().startsWith(`${key}:`));
  let lines = pasted.replaceAll('\ufeff', '').split(/\r\n?|\n/);
  if (lines.every((line) => /^\s*(>|$)/.test(line))) lines = lines.map((line) => line.replace(/^\s*> ?/, ''));
  lines = lines.map((line) =>
    line.replace(/^\s*(-\s+)?(\w+:\s+)?/, (start) => start.replaceAll('\u00a0', ' ').replaceAll('\t', '  ')),
  );

  const anchor = anchorOf(lines);
  if (anchor === -1) return lines.filter((line) => !EDGE.test(line)).join('\n');
  const indent = lines[anchor]?.search(/\S/) ?? 0;
  // A fence that is deeper than the top level lies inside somebody's note.
  const isEdge = (line: string) => line.search(/\S/) <= indent && EDGE.test(line);
  const start = lines.findLastIndex((line, index) => index < anchor && isEdge(line)) + 1;
  const end = lines.findIndex((line, index) => index > anchor && isEdge(line));
  const block = lines.slice(start, end === -1 ? undefined : end);
  // A second block stays in, so that the reader refuses the whole and does not pick one.
  const rest = end !== -1 && anchorOf(lines.slice(end)) !== -1 ? lines.slice(end) : [];
  return [...block, ...rest].map((line) => unindent(line, indent)).join('\n');
}
