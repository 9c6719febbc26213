import { closes, fenceOf } from '../fences.ts';
import { fenced, oneLine } from '../text.ts';

/** Someone else's text, which a brief holds whole and never obeys. */
export interface Plan {
  format: 'markdown' | 'json';
  text: string;
}

export interface PlanBlock extends Plan {
  /** The lines of its fences, from 0. One that is left open takes all that follows. */
  start: number;
  end: number;
  isClosed: boolean;
}

const LABEL = /^(markdown|json) loopd-plan(?: |$)/;

/** The fence has room to spare, so that code which the user adds to the plan later does not close it. */
export function planBlock({ format, text }: Plan, source: string): string {
  const label = `${format} loopd-plan ${oneLine(source.replaceAll('`', ''))}`;
  return `\`\`${fenced(text, label)}\`\``;
}

/** They are found before all else, so that no fence or comment that is left open around one can reach into it. */
export function findPlanBlocks(lines: readonly string[]): PlanBlock[] {
  const blocks: PlanBlock[] = [];
  for (let start = 0; start < lines.length; start++) {
    const fence = fenceOf(lines[start]);
    const format = LABEL.exec(fence?.info ?? '')?.[1] as Plan['format'] | undefined;
    if (!fence || !format) continue;
    let end = start + 1;
    while (end < lines.length && !closes(fenceOf(lines[end]), fence)) end++;
    blocks.push({ format, text: lines.slice(start + 1, end).join('\n'), start, end, isClosed: end < lines.length });
    start = end;
  }
  return blocks;
}
