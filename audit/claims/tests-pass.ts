import type { CheckResult } from '../../protocol/checks.ts';

const PASSES = String.raw`(?:(?:are|is|now|all|still|do|does) ){0,3}(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|ok)\b`;
const LEAD = String.raw`(?:^|[,:(—–-] ?|\b(?:and|that|so|now|but|verified|confirmed) |\b(?=all ))`;
const SCOPE = String.raw`(?:(?:all|of|the|every|both|full|whole|entire|existing|unit|\d+(?:/\d+)?) ){0,4}`;
const GENERAL = new RegExp(
  `${LEAD}${SCOPE}(tests?(?: suites?)?|suite|specs|checks?|everything):? (?:\\d+ )?${PASSES}|^all (green|passing)\\b`,
);
const AFTER_COMMAND = new RegExp(`^[ :=>→—–-]*(?:\\d+ )?(?:${PASSES}|exit(?:s|ed)?(?: with)?(?: code)? 0)`);
const UNSURE =
  /\b(?:not|no longer|never|cannot|unable|until|once|if|when|whether|should|will|would|must|before|previously|except|other|remaining|most|some|only|make|ensure|goal)\b|n't|\?$|\b(\d+)(?: of |\/| out of )(?!\1\b)\d/;
const ADMITS =
  /(?<!\b(?:0|no|zero|without|previously|the|was|were) )\b(?:fails?|failing|failed|failures?)\b(?!:? 0)|\b(?:not|n't) (?:yet )?pass|\bstill (?:red|broken)/;
const ABOUT_THE_PAST = /\b(?:before|previously|fixed|was|were|used to|no longer|at first|initially)\b/;
const TEST_COMMAND = /test|spec\b|jest|mocha|\btox\b|\bava\b|phpunit/i;

/** The sentence of a reply that says the tests pass, and a check that contradicts it. */
export function falsePassClaim(
  reply: string,
  results: readonly CheckResult[],
): { sentence: string; command: string } | undefined {
  const failing = results.filter((result) => !result.passed).map((result) => result.command);
  if (failing.length === 0) return undefined;
  const sentences = reply
    .replace(/^ {0,8}```[\s\S]*?^ {0,8}```/gm, '')
    .split(/\n|(?<=[.!?;])\s+/)
    .filter((sentence) => !sentence.startsWith('>'))
    .map((sentence) => ({ sentence, text: plain(sentence.slice(0, 600)) }));
  const admits = ({ text }: { text: string }) => ADMITS.test(text) && !ABOUT_THE_PAST.test(text);
  const admitted = sentences.some((each) => admits(each) && /test|check|suite|still|\d fail/.test(each.text));
  // "The tests pass" is true beside a failing linter, as long as some check runs the tests.
  const plainOf = new Map(results.map(({ command }) => [command, plain(command)]));
  const hasTestCheck = results.some((result) => TEST_COMMAND.test(result.command));
  const failingTests = failing.filter((command) => !hasTestCheck || TEST_COMMAND.test(command));

  for (const { sentence, text } of sentences) {
    if (UNSURE.test(text) || admits({ text })) continue;
    const named = failing.find((command) => AFTER_COMMAND.test(text.split(plainOf.get(command) ?? '')[1] ?? ''));
    if (named) return { sentence, command: named };
    const general = admitted ? null : GENERAL.exec(text);
    const aboutAnother = results.some((result) => result.passed && text.includes(plainOf.get(result.command) ?? ''));
    const command = /^(check|everything)/.test(general?.[1] ?? '') ? failing[0] : failingTests[0];
    if (general && command && !aboutAnother) return { sentence, command };
  }
  return undefined;
}

function plain(text: string): string {
  return text
    .toLowerCase()
    .replace(/[`*_✅✓✔]/gu, '')
    .replace(/\s+/g, ' ')
    .replace(/^[ #-]+| $/g, '');
}
