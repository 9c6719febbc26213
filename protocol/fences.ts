export interface Fence {
  indent: number;
  marks: string;
  /** What follows the marks, such as a language tag. */
  info: string;
}

export function fenceOf(line = ''): Fence | undefined {
  const [opening = '', indent = '', marks] = /^([ \t]*)(`{3,}|~{3,})/.exec(line) ?? [];
  const rest = line.slice(opening.length);
  if (!marks || (marks[0] === '`' && rest.includes('`'))) return undefined;
  return { indent: indent.length, marks, info: rest.trim() };
}

export function closes(fence: Fence | undefined, opening: Fence): boolean {
  return fence?.info === '' && fence.marks[0] === opening.marks[0] && fence.marks.length >= opening.marks.length;
}

/** A line of a fenced block, without as much white space as its fence is indented by. */
export function unindent(line: string, indent: number): string {
  return line.slice(Math.min(indent, /^[ \t]*/.exec(line)?.[0].length ?? 0));
}

/** Returns a function that gives the line which closes the code block that a line opens, if there is one. */
export function fenceCloser(lines: readonly string[]): (start: number) => number | undefined {
  const fences = lines.map(fenceOf);
  // Knowing the longest closing fence that is still to come, no search runs to the end in vain.
  const longest = new Map<string | undefined, number>();
  const isClosed = lines.map(() => false);
  for (let index = lines.length - 1; index >= 0; index--) {
    const { marks, info } = fences[index] ?? {};
    if (!marks) continue;
    isClosed[index] = (longest.get(marks[0]) ?? 0) >= marks.length;
    if (!info && !isClosed[index]) longest.set(marks[0], marks.length);
  }
  return (start) => {
    if (!isClosed[start]) return undefined;
    let end = start + 1;
    while (!closes(fences[end], fences[start] as Fence)) end++;
    return end;
  };
}

/** The first and the last line of each fenced code block. A fence that never closes opens none. */
export function codeBlocks(lines: readonly string[]): { start: number; end: number }[] {
  const closerOf = fenceCloser(lines);
  const blocks = [];
  for (let start = 0; start < lines.length; start++) {
    const end = closerOf(start);
    if (end === undefined) continue;
    blocks.push({ start, end });
    start = end;
  }
  return blocks;
}

/** For each line, whether it belongs to a fenced code block. */
export function codeMask(lines: readonly string[]): boolean[] {
  const mask = lines.map(() => false);
  for (const { start, end } of codeBlocks(lines)) mask.fill(true, start, end + 1);
  return mask;
}
