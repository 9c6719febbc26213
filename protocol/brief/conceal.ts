import { type Item, items } from './items.ts';
import { CHECK, eachKeyword, isCheckKeyword, type Notes } from './keywords.ts';
import { type BriefLine, briefLines, shownText } from './sections.ts';

const IN_PLACE_OF_A_CRITERION = '(a hidden check)';

/**
 * The brief without its comments, and without each `hidden-check:` and its command. One in the wrong section never
 * runs, but was still not meant to be shown.
 */
export function withoutHiddenChecks(brief: string): string {
  const lines = briefLines(brief);
  const shown: (string | undefined)[] = lines.map(shownText);
  for (const section of new Set(lines.map((line) => line.section))) {
    for (const item of items(lines.filter((line) => line.section === section))) {
      const rest = restOf(item);
      if (rest === undefined) continue;
      const first = lines[(item.lines[0]?.number ?? 0) - 1] as BriefLine;
      const firstLength = (item.lines[1]?.start ?? item.text.length + 1) - 1;
      for (const { number } of item.lines) shown[number - 1] = undefined;
      shown[first.index] = first.text.slice(0, first.text.length - firstLength) + rest;
    }
  }
  return shown.filter((line) => line !== undefined).join('\n');
}

/** Undefined if the item has no hidden check. */
function restOf(item: Item): string | undefined {
  const { text } = item;
  const unread: Notes = { problems: [], ignored: [], commandBlocks: new Set() };
  const kept: string[] = [];
  let from = 0;
  eachKeyword(item, CHECK, unread, ({ name, start, rest, code, length }) => {
    if (!code || !name.startsWith('hidden') || !isCheckKeyword(name)) return length;
    const end = text.length - rest.length + length;
    const brackets = text[start - 1] === '(' && text[end] === ')' ? 1 : 0;
    kept.push(text.slice(from, start - brackets).trimEnd());
    from = end + brackets;
    return length;
  });
  if (kept.length === 0) return undefined;
  const rest = [...kept, text.slice(from)].join('').trim();
  return /[\p{L}\d]/u.test(rest) ? rest : IN_PLACE_OF_A_CRITERION;
}
