import type { Item } from './items.ts';

/** Code between two runs of backticks. */
export interface Span {
  /** How many backticks open it. */
  marks: number;
  /** Where its closing run starts and ends. */
  close: number;
  end: number;
}

/** For each run of backticks outside the code blocks, by its place: the span that it would open, if any. */
export function possibleSpans({ text, blocks }: Item): Map<number, Span | undefined> {
  const spans = new Map<number, Span | undefined>();
  const waiting = new Map<number, number>();
  let blockEnd = 0;
  for (const { 0: run, index } of text.matchAll(/`+|~+/g)) {
    const block = blocks.get(index);
    if (block) {
      blockEnd = block.end;
      waiting.clear();
    }
    if (index < blockEnd || run[0] === '~') continue;
    const opening = waiting.get(run.length);
    if (opening !== undefined) spans.set(opening, { marks: run.length, close: index, end: index + run.length });
    waiting.set(run.length, index);
    spans.set(index, undefined);
  }
  return spans;
}
