import { codeBlocks, fenceOf } from '../fences.ts';
import { oneLine } from '../text.ts';
import type { Parsed } from './architect.ts';
import { FINDING, REVIEW, splitLines } from './labels.ts';

export interface ReviewerAnswer {
  accepted: boolean;
  findings: string[];
}

const MOST_FINDINGS = 15;
const LONGEST_FINDING = 1200;
const FORM = 'a fenced block with REVIEW: ACCEPT, or with REVIEW: REJECT and a line "FINDING n: …" for each fault';
const NO_FINDING = /\bno findings?\b|\bfindings?(?: \d)?: none\b/gi;
const RESERVATION =
  /\b(?:provided|unless|until|once|assuming|except|only if|on condition|subject to|reject\w{0,3}|broken|findings?|must be)\b/i;

/** Reads a reviewer's final text. Only an acceptance that nothing contradicts counts as one. */
export function parseReview(text: string): Parsed<ReviewerAnswer> {
  const lines = splitLines(text);
  const verdicts = lines.flatMap((line, index) => {
    const [, word, rest = ''] = REVIEW.exec(line) ?? [];
    return word ? [{ index, accepts: word.toUpperCase() === 'ACCEPT', rest }] : [];
  });
  const last = verdicts.at(-1);
  if (!last) return { problem: `it has no verdict. It must end with ${FORM}` };
  const block = codeBlocks(lines).find(({ start, end }) => start < last.index && last.index < end);
  const inBlock = block ? lines.slice(block.start, block.end) : [];
  // Findings may also stand beside the block, and a fence in one may seem to close it.
  const goesOn = lines.slice(block?.end ?? 0).some((line) => FINDING.test(line));
  const places = [
    goesOn ? findingsIn(lines.slice(block?.start ?? last.index)) : findingsIn(inBlock, true),
    findingsIn(lines),
  ];
  const findings = places.find(({ length }) => length > 0) ?? [];
  if (!last.accepts) {
    if (findings.length === 0) return { problem: `it rejects the work and names no fault. It must end with ${FORM}` };
    const more = findings.length - MOST_FINDINGS;
    const note = more > 0 ? [`There are ${more} more in the reviewer's answer.md, in turns/.`] : [];
    return { value: { accepted: false, findings: [...findings.slice(0, MOST_FINDINGS), ...note] } };
  }
  if (findings.length > 0 || verdicts.some(({ accepts }) => !accepts)) {
    return { problem: 'it accepts the work beside a FINDING or a REVIEW: REJECT. Reject it, or leave those lines out' };
  }
  const afterwards = oneLine(lines.slice(last.index + 1).join(' '), 4000).replace(NO_FINDING, '');
  if (/[^\s*_.!]/.test(last.rest) || RESERVATION.test(afterwards)) {
    return { problem: 'REVIEW: ACCEPT must stand alone at the end, with no condition or fault after it' };
  }
  return { value: { accepted: true, findings: [] } };
}

/** A finding goes on through any code that it shows. Outside the block an empty line ends it, unless it has more to show. */
function findingsIn(lines: readonly string[], isBlock = false): string[] {
  const findings: string[][] = [];
  let open: string[] | undefined;
  for (const [index, line] of lines.entries()) {
    const opening = FINDING.exec(line)?.[1];
    const isOver =
      !isBlock &&
      !line.trim() &&
      !/^$|:$/.test(open?.at(-1) ?? '') &&
      !/^(?:\s|`|expected|got)/i.test(lines[index + 1] ?? '');
    if (opening !== undefined) {
      open = [opening.trim()];
      findings.push(open);
    } else if (REVIEW.test(line) || isOver) open = undefined;
    else if (line.trim() && !fenceOf(line)) open?.push(line.trim());
  }
  return findings
    .map((parts) => oneLine(parts.join(' '), LONGEST_FINDING))
    .filter((finding) => !/^(?:none\.?)?$/i.test(finding));
}
