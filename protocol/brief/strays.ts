import { keywordAt } from './hidden.ts';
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
  const misplaced = lines.flatMap((line) => {
    const { index, section, kind } = line;
    if (kind === 'code' || section === 'Decisions log') return [];
    return KEYWORDS.flatMap(({ pattern, home }) => {
      const word = section !== home && keywordAt(lines, line, pattern);
      return word ? [{ line: index + 1, word, why: `it is not under the heading "${home}"` }] : [];
    });
  });
  const all = [...misplaced, ...readBrief(brief).ignored].sort((a, b) => a.line - b.line);
  const warnings = all.map(({ line, word, why }) => `brief.md, line ${line}: this "${word}:" is ignored, as ${why}`);
  const more = all.length > MOST ? [`brief.md: ${all.length - MOST} more keywords are ignored`] : [];
  return [...warnings.slice(0, MOST), ...more];
}
