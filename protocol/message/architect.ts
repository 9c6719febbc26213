import type { Ack } from '../stored/pairing-records.ts';
import { clip, oneLine } from '../text.ts';
import { type Block, findBlocks, isMessage, ownLines, unfencedAfter } from './blocks.ts';
import { doubtAboutCompletion, doubtInGrounds, isQuotation, isSketch } from './doubt.ts';
import { type Grounds, groundsIn, separateGrounds } from './grounds.ts';
import * as label from './labels.ts';
import { readRecommendation } from './recommendation.ts';
import { readTaskLines, type TaskLine } from './task-marks.ts';

export interface ResearchOrder {
  kind: string;
  topic: string;
}

export type Move =
  | { kind: 'dispatch'; text: string; headline: string }
  | { kind: 'complete'; grounds?: Grounds }
  | { kind: 'blocked'; text: string }
  | { kind: 'escalate'; text: string; recommendation?: string }
  /** Research orders, and nothing else. */
  | { kind: 'research' };

export interface ArchitectAnswer {
  move: Move;
  reasoning: string;
  outlook: string;
  ack: Ack | null;
  /** Why it qualified or rejected the step, if its ACK says. */
  verdict?: string;
  open: { id: number; point: string }[];
  close: number[];
  ratify: string[];
  research: ResearchOrder[];
  taskLines?: TaskLine[];
}

export type Parsed<T> = { value: T; problem?: undefined } | { value?: undefined; problem: string };

/** Reads an architect's answer, whose message must carry `seq`. A problem is worded for the architect to mend. */
export function parseArchitectAnswer(text: string, seq: number, { tagRequired = false } = {}): Parsed<ArchitectAnswer> {
  const lines = label.splitLines(text);
  const blocks = findBlocks(lines, seq);
  const current = blocks.filter((block) => (block.tag ?? seq) === seq);
  const orders = current.filter((block) => !isMessage(block.lines) && matches(block, label.RESEARCH).length);
  const chosen = chooseBlock(blocks, lines, seq, orders.length > 0) ?? orders[0];
  const block = chosen && saysComplete(chosen) ? (trueMessage(chosen, current, lines, seq) ?? chosen) : chosen;
  if (!block) return { problem: text.trim() ? noBlock(seq) : 'the answer was empty' };
  if (block.tag !== undefined && block.tag !== seq) {
    return { problem: `it is stale: it carries [seq:${block.tag}], and the next message must carry [seq:${seq}]` };
  }

  const reasoning = lines.slice(0, block.start).join('\n').trim();
  const { value: move, problem } = readMove(block, reasoning, orders.length > 0);
  if (!move) return { problem };
  if (move.kind === 'complete') {
    const { statements, ...rest } = separateGrounds(lines, block);
    const doubt = doubtAboutCompletion(rest.lines, rest.block, seq) ?? doubtInGrounds(statements);
    if (doubt) return { problem: inDoubt(doubt, seq) };
    const grounds = groundsIn(statements);
    if (grounds) move.grounds = grounds;
  }
  if (block.tag === undefined && (tagRequired || move.kind === 'dispatch')) {
    return { problem: `the block's first line must be the tag [seq:${seq}]` };
  }
  const research = [...new Set([block, ...orders])].flatMap((source) => matches(source, label.RESEARCH)).map(readOrder);
  if (research.some(({ topic }) => !topic)) return { problem: 'a RESEARCH line must read "RESEARCH: <kind> <topic>"' };

  const ack = readAck(block);
  const verdict = ack && ack !== 'verified' && readVerdict(block.lines);
  const taskLines = readTaskLines(ownLines(block.lines));
  return {
    value: {
      move,
      reasoning,
      outlook: readOutlook(lines.slice(block.end)),
      ack,
      ...(verdict && { verdict }),
      open: matches(block, label.OPEN).map(([, id, point = '']) => ({ id: Number(id), point: oneLine(point, 400) })),
      close: matches(block, label.CLOSE).flatMap(([, ids]) => ids?.match(/\d+/g)?.map(Number) ?? []),
      ratify: matches(block, label.RATIFY).flatMap(([, decision = '']) => oneLine(decision, 600) || []),
      research,
      ...(taskLines.length > 0 && { taskLines }),
    },
  };
}

function noBlock(seq: number): string {
  return (
    `it has no fenced block that opens with [seq:${seq}] and holds a DECISION and a STOP-REVIEW, ` +
    'nor one with STATUS: COMPLETE, STATUS: BLOCKED or ESCALATE: <question>'
  );
}

function inDoubt(doubt: string, seq: number): string {
  return (
    `its STATUS: COMPLETE is in doubt, as ${doubt}. Send one block that opens with [seq:${seq}] and holds either a ` +
    'plain STATUS: COMPLETE or your other message, and begin each line that you only quote with "> "'
  );
}

function saysComplete(block: Block): boolean {
  const own = ownLines(block.lines);
  return own.some((line) => label.statusOf(line) === 'complete') && !own.some((line) => label.DECISION.test(line));
}

/** The message that is plainly meant, where a COMPLETE is only quoted before it or sketched after it. */
function trueMessage(complete: Block, current: Block[], lines: string[], seq: number): Block | undefined {
  const rest = separateGrounds(lines, complete);
  if (isSketch(rest.lines, rest.block)) {
    const [only, another] = current.filter((block) => isMessage(block.lines) && !saysComplete(block));
    return only && !another && !isSketch(lines, only) && !isQuotation(lines, only.start) ? only : undefined;
  }
  const later = complete.tag === seq ? undefined : unfencedAfter(lines, complete.end, seq);
  return later && isMessage(later.lines) && !saysComplete(later) && !isSketch(lines, later) ? later : undefined;
}

function chooseBlock(blocks: Block[], lines: string[], seq: number, hasOrders: boolean): Block | undefined {
  const tagged = blocks.filter((block) => block.tag === seq);
  const expected = tagged.findLast((block) => isMessage(block.lines)) ?? tagged.at(-1);
  if (expected) return expected;
  // What follows the Outlook is a sketch of things to come. Before it, quotations come first and the message last.
  const outlook = lines.findLastIndex((line) => label.OUTLOOK.test(line));
  const messages = blocks.filter((block) => isMessage(block.lines) && !(hasOrders && (block.tag ?? seq) < seq));
  return messages.findLast((block) => block.start < outlook) ?? messages.at(-1);
}

function matches(block: Block, pattern: RegExp): RegExpExecArray[] {
  return ownLines(block.lines).flatMap((line) => {
    const match = pattern.exec(line);
    return match ? [match] : [];
  });
}

function readMove(block: Block, reasoning: string, hasOrders: boolean): Parsed<Move> {
  const own = ownLines(block.lines);
  const decision = own.findIndex((line) => label.DECISION.test(line));
  if (decision !== -1) {
    if (!own.some((line) => label.STOP_REVIEW.test(line))) {
      return { problem: 'the dispatch has no "STOP-REVIEW:" line that says what the reply must report' };
    }
    const isForLoopd = (line = '') => label.RESEARCH.test(line) || label.TASKS.test(line);
    const text = block.lines.filter((_, index) => !isForLoopd(own[index])).join('\n');
    return { value: { kind: 'dispatch', text: `${text.trim()}\n`, headline: stepName(own.slice(decision)) } };
  }
  const verdicts = own.flatMap((line) => (label.isVerdict(line) ? [label.statusOf(line) ?? 'escalate'] : []));
  if (new Set(verdicts).size > 1) return { problem: 'the block must hold only one of COMPLETE, BLOCKED and ESCALATE' };
  const [verdict] = verdicts;
  if (verdict === 'complete') return { value: { kind: 'complete' } };
  if (!verdict) {
    if (hasOrders) return { value: { kind: 'research' } };
    return { problem: 'the block has no "DECISION 1:" line, and no STATUS or ESCALATE line in its place' };
  }
  const at = own.findIndex(label.isVerdict);
  const first = (own[at] ?? '').replace(/^.*?(BLOCKED|ESCALATE)[\s*_:.–—-]*/, '');
  const more = block.lines.filter((_, index) => index > at && !isBookkeeping(own[index] ?? ''));
  const text = [first, ...more].join('\n').trim();
  if (verdict === 'blocked') return { value: { kind: 'blocked', text: clip(text || reasoning, 4000) } };
  if (!text) return { problem: 'ESCALATE: needs a question' };
  // Only what is part of the question, and so shown to the user.
  const recommendation = readRecommendation(own.slice(at).filter((line) => !isBookkeeping(line)));
  return { value: { kind: 'escalate', text: clip(text, 4000), ...(recommendation && { recommendation }) } };
}

function isBookkeeping(line: string): boolean {
  return [label.RESEARCH, label.RATIFY, label.OPEN, label.CLOSE, label.TASKS].some((pattern) => pattern.test(line));
}

/** The first decision's first sentence. */
export function stepName([first = '', ...rest]: readonly string[]): string {
  const own = first.replace(/^.*?decision[\s*_]*\d*[a-z]?\b\s*(\([^)]*\))?[\s*_:.–—-]*/i, '');
  const name = own || rest.find((line) => line.trim()) || 'unnamed step';
  return oneLine(name.replaceAll('**', '').split(/(?<!\b(?:e\.g|i\.e|vs)|^\d{1,9})\.(?:\s|$)/)[0] ?? name, 90);
}

function readAck(block: Block): Ack | null {
  const [match] = matches(block, label.ACK);
  if (!match) return null;
  const verdict = match.input.slice(match.input.indexOf(':') + 1);
  const strength = /^[\s*_`]*(verified|qualified|rejected)(?![a-z])/i.exec(verdict)?.[1];
  const named = strength ?? /^[^:.]*\b(verified|qualified|rejected)\b/i.exec(match.input)?.[1];
  return (named?.toLowerCase() as Ack | undefined) ?? (match[1] ? 'qualified' : null);
}

/** The reason in an ACK line, with the lines that it wraps onto. Empty for a bare verdict. */
export function readVerdict(lines: readonly string[]): string {
  const own = ownLines(lines);
  const start = own.findIndex((line) => label.ACK.test(line));
  if (start === -1) return '';
  const isNext = (line: string) =>
    label.isVerdict(line) ||
    isBookkeeping(line) ||
    [label.DECISION, label.MET, label.NOTE].some((one) => one.test(line));
  const end = own.findIndex((line, index) => index > start && isNext(line));
  const text = oneLine(lines.slice(start, end === -1 ? undefined : end).join(' '), 1000);
  return text
    .slice(text.indexOf(':') + 1)
    .replace(/^[\s*_`]{0,10}(?:verified|qualified|rejected)?[\s*_`.,:;–—-]{0,10}/i, '');
}

function readOrder([, rest = '']: RegExpExecArray): ResearchOrder {
  const [, kind = '', topic = ''] = /^(\S*)\s*(.*)/.exec(rest.trim()) ?? [];
  return {
    kind: kind.toLowerCase().replace(/[^a-z0-9_-]/g, ''),
    topic: oneLine(topic.replace(/^[:–—-]\s+/, ''), 2000),
  };
}

function readOutlook(after: readonly string[]): string {
  const start = after.findIndex((line) => label.OUTLOOK.test(line));
  if (start === -1) return '';
  const [first = '', ...rest] = after.slice(start);
  return clip([first.replace(label.OUTLOOK, ''), ...rest].join('\n').trim(), 2000);
}
