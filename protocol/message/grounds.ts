import { fenceOf } from '../fences.ts';
import { oneLine } from '../text.ts';
import { type Block, ownLines } from './blocks.ts';
import * as label from './labels.ts';

/** What the architect gives with a COMPLETE. */
export interface Grounds {
  /** `criterion` counts from 1 in the brief's Success criteria. It is as written, and may name none of them. */
  met: { criterion: number; saw: string }[];
  notes: string[];
}

/** A MET or NOTE line with the lines that it wraps onto. */
export interface Statement {
  /** Undefined for a NOTE. */
  criteria: number[] | undefined;
  text: string;
}

const MOST = { met: 50, metLength: 400, notes: 10, noteLength: 600 };
const ANY_MARKER = [
  ...[label.ACK, label.DECISION, label.ORDER, label.STOP_REVIEW, label.WAIT, label.ASKS_USER, label.UNFINISHED],
  ...[label.RECOMMEND, label.RESEARCH, label.RATIFY, label.OPEN, label.CLOSE, label.TASKS, label.OUTLOOK],
];

/**
 * Takes the MET and NOTE lines out of an answer, up to its Outlook, so that the rest can be judged without them. The
 * block's own come first.
 */
export function separateGrounds(lines: readonly string[], block: Block) {
  const before = readStatements(lines.slice(0, block.start));
  const inside = readStatements(block.lines);
  const after = readStatements(lines.slice(block.end));
  const taken = new Set(inside.taken.map((line) => line.trim()));
  const withFences = lines.slice(block.start, block.end).filter((line) => !taken.has(line.trim()));
  const start = before.rest.length;
  return {
    statements: [...inside.statements, ...after.statements, ...before.statements],
    lines: [...before.rest, ...withFences, ...after.rest],
    block: { tag: block.tag, start, end: start + withFences.length, lines: inside.rest },
  };
}

export function withoutStatements(lines: readonly string[]): string[] {
  return readStatements(lines).rest;
}

export function groundsIn(statements: readonly Statement[]): Grounds | undefined {
  const met = new Map<number, string>();
  const notes = new Set<string>();
  for (const { criteria, text } of statements) {
    if (!text) continue;
    if (!criteria && !label.reportsNothing(`NOTE: ${text}`)) notes.add(oneLine(text, MOST.noteLength));
    for (const criterion of criteria ?? []) {
      if (criterion > 0 && !met.has(criterion)) met.set(criterion, oneLine(text, MOST.metLength));
    }
  }
  if (met.size + notes.size === 0) return undefined;
  const inOrder = [...met].sort(([a], [b]) => a - b).slice(0, MOST.met);
  return { met: inOrder.map(([criterion, saw]) => ({ criterion, saw })), notes: [...notes].slice(0, MOST.notes) };
}

function readStatements(lines: readonly string[]) {
  const own = ownLines(lines);
  const found: { criteria: number[] | undefined; parts: string[] }[] = [];
  const [rest, taken]: [string[], string[]] = [[], []];
  let isOpen = false;
  let isInOutlook = false;
  for (const [index, line] of own.entries()) {
    isInOutlook ||= label.OUTLOOK.test(line);
    const [, numbers, saw] = label.MET.exec(line) ?? [];
    const text = saw ?? label.NOTE.exec(line)?.[1];
    if (text !== undefined && !isInOutlook) {
      found.push({ criteria: numbers?.match(/\d+/g)?.map(Number), parts: [text] });
      isOpen = true;
    } else if (isOpen && wrapsOnto(own[index - 1] ?? '', line)) found.at(-1)?.parts.push(line);
    else isOpen = false;
    (isOpen ? taken : rest).push(lines[index] ?? '');
  }
  const statements = found.map(({ criteria, parts }) => ({ criteria, text: plain(parts.join(' ')) }));
  return { statements, rest, taken };
}

function wrapsOnto(previous: string, line: string): boolean {
  if (!line.trim() || fenceOf(line) || label.isVerdict(line) || /^\s{0,40}>/.test(line)) return false;
  const isUnfinished = !/[.!?][*_)"`]{0,3}$/.test(previous.trimEnd().slice(-4));
  if (isUnfinished && /^\s{0,40}[a-z]/.test(line)) return true;
  if (label.rejects(line) || ANY_MARKER.some((marker) => marker.test(line))) return false;
  // Nobody wraps a short line, so what follows one is a statement of its own.
  return /^\s/.test(line) || previous.trimEnd().endsWith(':') || (previous.length >= 60 && !/^[a-z]/.test(line));
}

/** Without the bold that was opened before the label. */
function plain(text: string): string {
  const line = oneLine(text, 4000);
  return line.endsWith('**') && line.indexOf('**') === line.length - 2 ? line.slice(0, -2) : line;
}
