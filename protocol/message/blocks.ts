import { closes, codeMask, type Fence, fenceOf, unindent } from '../fences.ts';
import * as label from './labels.ts';

/** A protocol block of an architect's answer. */
export interface Block {
  tag: number | undefined;
  /** The lines of the answer that it spans, fences included. */
  start: number;
  end: number;
  lines: string[];
}

// Enough for any real answer; it keeps one made of nothing but fences from taking minutes.
const MAX_FENCES = 400;

/** Finds the protocol blocks. Those with the expected tag are found first, so no quotation can swallow them. */
export function findBlocks(lines: readonly string[], seq: number): Block[] {
  const answer = indexAnswer(lines);
  const { fences } = answer;
  const bare = unfenced(lines);
  if (bare?.tag === seq && isMessage(bare.lines)) return [bare, ...scan(answer, bare.end, lines.length)];

  const blocks: Block[] = [];
  let from = 0;
  for (const start of fences) {
    if (start < from || openingTag(lines, start) !== seq) continue;
    const block = readBlock(answer, start, lines.length);
    blocks.push(...scan(answer, from, start), block);
    from = block.end;
  }
  // An answer may open with a marker in passing, or with the bare tag, and still fence its message.
  if (bare && blocks.length === 0 && isMessage(bare.lines)) return [bare, ...scan(answer, bare.end, lines.length)];
  blocks.push(...scan(answer, from, lines.length));
  return blocks.length === 0 && bare ? [bare] : blocks;
}

/** An answer with each line read once, as finding a block's end asks about the same lines many times. */
interface Answer {
  lines: readonly string[];
  fences: readonly number[];
  fenceAt: readonly (Fence | undefined)[];
  /** By a fence's line: what the lines next to it say. */
  around: Map<number, { hasTag: boolean; opensProtocol: boolean; afterWait: boolean; afterColon: boolean }>;
  /** By line: the first line from there on with that marker, or the number of lines. */
  next: Record<'decision' | 'review' | 'outlook', number[]>;
}

function indexAnswer(lines: readonly string[]): Answer {
  const fenceAt = lines.map(fenceOf);
  const fences = fenceAt.flatMap((fence, index) => (fence ? [index] : []));
  if (fences.length > MAX_FENCES) fences.splice(MAX_FENCES / 2, fences.length - MAX_FENCES);
  const around: Answer['around'] = new Map();
  for (const [position, index] of fences.entries()) {
    const before = lines.slice(fences[position - 1] ?? 0, index).findLast((line) => line.trim()) ?? '';
    around.set(index, {
      hasTag: openingTag(lines, index) !== undefined,
      opensProtocol: opensProtocol(lines, index),
      afterWait: label.WAIT.test(before),
      afterColon: before.trimEnd().endsWith(':'),
    });
  }
  const nextWith = (pattern: RegExp) => {
    const next = new Array<number>(lines.length + 1).fill(lines.length);
    for (let index = lines.length - 1; index >= 0; index--) {
      next[index] = pattern.test(lines[index]?.replace(label.TAG, '') ?? '') ? index : (next[index + 1] as number);
    }
    return next;
  };
  const next = {
    decision: nextWith(label.DECISION),
    review: nextWith(label.STOP_REVIEW),
    outlook: nextWith(label.OUTLOOK),
  };
  return { lines, fences, fenceAt, around, next };
}

/** The lines that are not code, without the tag. */
export function ownLines(lines: readonly string[]): string[] {
  const code = codeMask(lines);
  return lines.map((line, index) => (code[index] ? '' : line.replace(label.TAG, '')));
}

export function isMessage(lines: readonly string[]): boolean {
  return ownLines(lines).some((line) => label.DECISION.test(line) || label.isVerdict(line));
}

/** The message without a fence that opens with the tag `seq`, from line `from` on. */
export function unfencedAfter(lines: readonly string[], from: number, seq: number): Block | undefined {
  const code = codeMask(lines.slice(from));
  const offset = code.findIndex((isCode, index) => !isCode && label.tagOf(lines[from + index]) === seq);
  const block = offset === -1 ? undefined : unfenced(lines.slice(from + offset));
  return block && { ...block, start: from + offset, end: from + offset + block.end };
}

function unfenced(lines: readonly string[]): Block | undefined {
  const start = lines.findIndex((line) => line.trim());
  const first = lines[start] ?? '';
  if (!label.TAG.test(first) && !label.isVerdict(first) && !label.RESEARCH.test(first)) return undefined;
  const own = ownLines(lines);
  const review = own.findLastIndex((line) => label.STOP_REVIEW.test(line));
  const outlook = own.findIndex((line, index) => index > review && label.OUTLOOK.test(line));
  const end = outlook === -1 ? lines.length : outlook;
  return { tag: label.tagOf(first), start, end, lines: lines.slice(start, end) };
}

function scan(answer: Answer, from: number, to: number): Block[] {
  const { lines, fences, fenceAt } = answer;
  const blocks: Block[] = [];
  let next = from;
  for (const start of fences) {
    if (start < next || start >= to) continue;
    if (opensProtocol(lines, start) || startsWithLabel(lines, start)) {
      const block = readBlock(answer, start, to);
      blocks.push(block);
      next = block.end;
    } else {
      const opening = fenceAt[start] as Fence;
      next = (fences.find((index) => index > start && closes(fenceAt[index], opening)) ?? start) + 1;
    }
  }
  return blocks;
}

function readBlock(answer: Answer, start: number, limit: number): Block {
  const { lines } = answer;
  const opening = fenceOf(lines[start]) as Fence;
  const close = findClose(answer, start, limit);
  const end = close ?? Math.min(limit, answer.next.outlook[start + 1] ?? limit);
  const content = lines.slice(start + 1, end).map((line) => unindent(line, opening.indent));
  if (label.TAG.test(opening.info)) content.unshift(opening.info);
  return { tag: openingTag(lines, start), start, end: close === undefined ? end : end + 1, lines: content };
}

function findClose(answer: Answer, start: number, limit: number): number | undefined {
  const { fenceAt } = answer;
  const opening = fenceAt[start] as Fence;
  const later = answer.fences.filter((index) => index > start && index < limit);
  const canClose = (index: number) => closes(fenceAt[index], opening);
  let skipTo = start;
  for (const [position, index] of later.entries()) {
    if (index <= skipTo) continue;
    const rest = later.slice(position + 1);
    const pair = rest.find((other) => closes(fenceAt[other], fenceAt[index] as Fence));
    const last = rest.find((other) => other > (pair ?? limit) && canClose(other));
    if (canClose(index) && !isInside(answer, { start, index, next: rest[0], pair, last })) return index;
    if (pair !== undefined && last !== undefined) skipTo = pair;
  }
  return undefined;
}

interface Candidate {
  start: number;
  /** A bare fence that could close the block, or open code inside it. */
  index: number;
  next: number | undefined;
  /** Where that code would end, and where the block could then close. */
  pair: number | undefined;
  last: number | undefined;
}

// Markdown would close the block at the first bare fence, but models nest fences of the same length. What stands
// around the fence decides; in doubt the block goes on, since a dispatch that is cut short is the worse mistake.
function isInside(answer: Answer, { start, index, next, pair, last }: Candidate): boolean {
  if (next === undefined || pair === undefined || answer.around.get(next)?.hasTag) return false;
  const has = (marker: keyof Answer['next'], from: number, to: number) => (answer.next[marker][from] ?? to) < to;
  const unfinished = has('decision', start, index) && !has('review', start, index);
  if (unfinished && has('review', index, answer.lines.length)) return true;
  if (last === undefined || answer.around.get(index)?.afterWait) return false;
  if (answer.around.get(index)?.afterColon) return true;
  return next === pair && !answer.around.get(next)?.opensProtocol && !has('outlook', index, last);
}

function firstLine(lines: readonly string[], fence: number): string {
  return lines.slice(fence + 1, fence + 8).find((line) => line.trim()) ?? '';
}

export function openingTag(lines: readonly string[], fence: number): number | undefined {
  return label.tagOf(fenceOf(lines[fence])?.info) ?? label.tagOf(firstLine(lines, fence));
}

function opensProtocol(lines: readonly string[], fence: number): boolean {
  const first = firstLine(lines, fence);
  return (
    openingTag(lines, fence) !== undefined ||
    label.isVerdict(first) ||
    label.RESEARCH.test(first) ||
    label.ACK.test(first)
  );
}

function startsWithLabel(lines: readonly string[], fence: number): boolean {
  const patterns = [label.DECISION, label.RATIFY, label.OPEN, label.CLOSE, label.MET];
  return patterns.some((pattern) => pattern.test(firstLine(lines, fence)));
}
