import { withoutHiddenChecks } from './brief/conceal.ts';
import { briefLines, shownText } from './brief/sections.ts';
import type { Check, CheckResult } from './checks.ts';
import { printable } from './text.ts';

/** Finds what a text quotes of the hidden checks. It guards against a slip, and not against a paraphrase. */

export const CUT_MARK = '[hidden]';

/** Shorter lines, such as `set -e` or `1 failed`, give nothing away and turn up by chance. */
const SHORTEST_LINE = 10;
const MOST_LINES = 2000;
const PLAIN_WORD = /^[A-Za-z]?[a-z]*$/;
/** The executor must still be told which file to mend. */
const LONE_PATH = /^[\w@.-]{0,200}(?:\/[\w@./-]{0,400}|\.[a-z]{1,5})(?::\d{1,9}){0,2}$/;
/** What runners put around a message, and whoever quotes it leaves off. */
const OPENING = /^[^\p{L}\d]{0,20}(?:(?:not ok \d{1,9} -|E|FAIL(?:ED)?:?|\w{0,40}Error(?: \[\w{1,40}\])?:) )?/u;
const DURATION = / \([\d.]{1,20} ?m?s\)$/;

const flat = (text: string) => text.replace(/[\s↵]+/g, ' ').trim();
const linesOf = (text: string) => printable(text).split('\n').map(flat);
const isTelling = (line: string) => line.length >= SHORTEST_LINE && /\p{L}/u.test(line) && !PLAIN_WORD.test(line);

/** The commands of the hidden checks and the lines that they printed, less what the executor is shown anyway. */
export function hiddenPhrases(
  brief: { text: string; checks: readonly Check[] } | null,
  results: readonly Pick<CheckResult, 'command' | 'output'>[],
): string[] {
  const hidden = new Set(brief?.checks.flatMap(({ command, hidden }) => (hidden ? [command] : [])));
  if (!brief || hidden.size === 0) return [];
  const visible = new Set(brief.checks.flatMap(({ command, hidden }) => (hidden ? [] : [command])));
  const outputs = (commands: Set<string>) => results.flatMap((each) => (commands.has(each.command) ? each.output : []));

  const commands = [...hidden].map(flat).filter((command) => /\w/.test(command) && !PLAIN_WORD.test(command));
  const printed = outputs(hidden)
    .flatMap(linesOf)
    .flatMap((line) => [line, line.replace(OPENING, '').replace(DURATION, '')])
    .filter((line) => !LONE_PATH.test(line));
  const lines = [...new Set([...[...hidden].flatMap(linesOf), ...printed])].filter(isTelling).slice(0, MOST_LINES);
  const usersWords = briefLines(withoutHiddenChecks(brief.text)).filter(({ section }) => section !== 'Decisions log');
  const shown = flat([...usersWords.map(shownText), ...outputs(visible).map(printable)].join(' '));
  return [...new Set([...commands, ...lines])].filter((phrase) => !shown.includes(phrase));
}

/** Puts a mark in place of each phrase, however it is wrapped or indented. */
export function cutPhrases(text: string, phrases: readonly string[]): string {
  if (phrases.length === 0) return text;
  const words = [...text.matchAll(/[^\s↵]+/g)];
  const flatText = words.map(([word]) => word).join(' ');
  const isCut = new Uint8Array(flatText.length);
  const joinsWord = (at: number) => /^\w\w$/.test(flatText.slice(Math.max(0, at - 1), at + 1));
  for (const phrase of phrases) {
    for (let at = flatText.indexOf(phrase); at !== -1; at = flatText.indexOf(phrase, at + phrase.length)) {
      if (!joinsWord(at) && !joinsWord(at + phrase.length)) isCut.fill(1, at, at + phrase.length);
    }
  }
  if (!isCut.includes(1)) return text;
  const kept: string[] = [];
  let [flatAt, keptUpTo] = [0, 0];
  for (const { 0: word, index } of words) {
    for (let offset = 0; offset < word.length; offset++, flatAt++) {
      if (!isCut[flatAt]) continue;
      if (!isCut[flatAt - 1]) kept.push(text.slice(keptUpTo, index + offset), CUT_MARK);
      keptUpTo = index + offset + 1;
    }
    flatAt++;
  }
  return kept.join('') + text.slice(keptUpTo);
}
