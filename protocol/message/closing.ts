import { fenceOf } from '../fences.ts';
import { withoutStatements } from './grounds.ts';
import * as label from './labels.ts';

const BARE =
  /^[\s*_#>-]{0,10}(?:\[seq:\d{1,9}\]|STATUS:[ *_]{0,3}COMPLETE|ACK[\w ]{0,20}:[ *_]{0,3}verified)[\s*_.]{0,10}$/i;

/**
 * What an answer with a COMPLETE says before its Outlook, besides the lines that loopd keeps apart. An architect may put
 * a warning anywhere in it.
 */
export function closingWords(answer: string): string {
  const lines = label.splitLines(answer).filter((line) => !fenceOf(line));
  const outlook = lines.findLastIndex((line) => label.OUTLOOK.test(line));
  const isKeptApart = (line: string) =>
    [BARE, label.OPEN, label.CLOSE, label.RATIFY, label.TASKS].some((each) => each.test(line));
  return withoutStatements(outlook === -1 ? lines : lines.slice(0, outlook))
    .filter((line) => !isKeptApart(line))
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}
