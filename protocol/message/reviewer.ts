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
  // Findings may also stand beside the block, or before the verdict.
  const start = block?.start ?? last.index;
  const end = Math.max(
    block?.end ?? 0,
    lines.findLastIndex((line) => FINDING.test(line)),
  );
  const findings =
    [lines.slice(start, end === block?.end ? end : undefined), lines]
      .map(findingsIn)
      .find(({ length }) => length > 0) ?? [];
  if (!last.accepts) {
    if (findings.length === 0) return { problem: `it rejects the work and names no fault. It must end with ${FORM}` };
    const more = findings.length - MOST_FINDINGS;
    const note = more > 0 ? [`There are ${more} more in the reviewer's answer.md, in turns/.`] : [];
    return { value: { accepted: false, findings: [...findings.slice(0, MOST_FINDINGS), ...note] } };
  }
  if (/[^\s*_.!]/.test(last.rest)) return { problem: 'REVIEW: ACCEPT must stand alone on its line, with no condition' };
  if (findings.length > 0 || verdicts.some(({ accepts }) => !accepts)) {
    return { problem: 'it accepts the work beside a FINDING or a REVIEW: REJECT. Reject it, or leave those lines out' };
  }
  return { value: { accepted: true, findings: [] } };
}

/** A finding goes on until an empty line, through any code that it shows. */
function findingsIn(lines: readonly string[]): string[] {
  const findings: string[][] = [];
  let open: string[] | undefined;
  for (const line of lines) {
    const opening = FINDING.exec(line)?.[1];
    if (opening !== undefined) {
      open = [opening];
      findings.push(open);
    } else if (REVIEW.test(line) || (!line.trim() && open?.some((part) => part.trim()))) open = undefined;
    else if (!fenceOf(line)) open?.push(line);
  }
  return findings
    .map((parts) => oneLine(parts.join(' '), LONGEST_FINDING))
    .filter((finding) => !/^(?:none\.?)?$/i.test(finding));
}
