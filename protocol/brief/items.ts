import { fenceOf, unindent } from '../fences.ts';
import type { BriefLine } from './sections.ts';

/** A bullet or a paragraph, with the code blocks that follow it. */
export interface Item {
  text: string;
  /** For each line of `text`: where it starts, and its number in the brief. */
  lines: { start: number; number: number }[];
  /** By the place of a code block's first mark in `text`. */
  blocks: Map<number, { code: string; end: number; line: number }>;
}

export const BULLET = /^\s*(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?/;

export function items(lines: readonly BriefLine[]): Item[] {
  const found: Item[] = [];
  let open = false;
  for (const line of lines) {
    const { index, text, kind } = line;
    const last = found.at(-1);
    if (kind === 'code' && last) append(last, line);
    else if (kind !== 'text' || !text.trim()) open = false;
    else if (open && last && !BULLET.test(text)) append(last, line);
    else {
      found.push({ text: text.replace(BULLET, ''), lines: [{ start: 0, number: index + 1 }], blocks: new Map() });
      open = true;
    }
  }
  return found;
}

function append(item: Item, { index, text, opens }: BriefLine): void {
  const start = item.text.length + 1;
  item.text += `\n${text}`;
  item.lines.push({ start, number: index + 1 });
  if (opens?.what !== 'code') return;
  const indent = fenceOf(text)?.indent ?? 0;
  const code = opens.lines.slice(1, -1).map((line) => unindent(line, indent));
  const end = start + opens.lines.join('\n').length;
  item.blocks.set(start + indent, { code: code.join('\n').trim(), end, line: index + 1 });
}
