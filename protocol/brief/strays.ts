import { keywordIn } from './hidden.ts';
import { CHECK, FORBID } from './keywords.ts';
import { readBrief } from './parse.ts';
import { briefLines } from './sections.ts';

const MOST = 5;

const KEYWORDS = [
  { pattern: CHECK, home: 'Success criteria' },
  { pattern: FORBID, home: 'Output content rules' },
];

/** Names what looks like a check or a rule and has no effect, as under a misspelt heading. */
export function strayKeywords(brief: string): string[] {
  const lines = briefLines(brief);
  const misplaced = lines.flatMap(({ index, text, section, kind }) => {
    if (kind === 'code' || section === 'Decisions log') return [];
    const next = lines.slice(index + 1, index + 3).find((line) => line.text.trim())?.text ?? '';
    // A keyword that ends its line is one only if code follows.
    const withValue = `${text} ${/^\s*(?:`|~~~)/.test(next) ? '`' : '.'}`;
    return KEYWORDS.flatMap(({ pattern, home }) => {
      const word = section !== home && keywordIn(withValue, pattern);
      return word ? [{ line: index + 1, word, why: `it is not under the heading "${home}"` }] : [];
    });
  });
  const all = [...misplaced, ...readBrief(brief).ignored].sort((a, b) => a.line - b.line);
  const warnings = all.map(({ line, word, why }) => `brief.md, line ${line}: this "${word}:" is ignored, as ${why}`);
  const more = all.length > MOST ? [`brief.md: ${all.length - MOST} more keywords are ignored`] : [];
  return [...warnings.slice(0, MOST), ...more];
}
