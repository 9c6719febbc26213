import { posix } from 'node:path';
import type { SyntaxNode } from 'unbash';
import { quoted } from '../../../protocol/quote.ts';
import { dropsLines, onlyPassesOn } from '../../shell/programs.ts';
import { CARGO_STOPS, stoppedEarly } from '../../test-output/names/reader.ts';
import type { ReadFile } from '../reach.ts';
import { isRunner, namedScripts, type Step, scriptsOf, scriptsWithTests, stepsOf } from './scripts.ts';

const GIVES_NO_VERDICT = /^(?:|:|true|echo|printf|exit|cd|pushd|popd|export|set|unset|source|\.|trap)$/;
const BAIL_SETTING = /^[\t ]*["']?bail["']?: ?true|[{,] ?["']?bail["']?: ?true/m;
const MOCHA_SETTINGS = ['package.json', ...['js', 'cjs', 'json', 'yml', 'yaml'].map((end) => `.mocharc.${end}`)];

/**
 * What in a check's own text, or in the scripts that it reaches, lets a known failure hide another one. Output cannot
 * show that the `lint` of `tests && lint` never ran.
 */
export async function commandDoubt(command: string, read: ReadFile, exitCode: number): Promise<string | undefined> {
  const scripts = await scriptsOf(command, read);
  const withTests = scriptsWithTests(scripts);
  const runsTests = (step: Step) => isRunner(step) || namedScripts(step).some((name) => withTests.has(name));
  const knowsRunner = scripts.some(({ steps }) => steps.some(isRunner));

  for (const { name, steps } of scripts) {
    for (const step of steps.filter(runsTests)) {
      const doubt = (await stopsEarly(step, read, exitCode)) ?? cutsOutput(step, steps, name === undefined);
      if (doubt) return doubt;
    }
    const piped = steps.filter(runsTests).map(({ pipedInto }) => pipedInto.length > 0);
    if (piped.includes(true) && piped.includes(false)) return 'only some of its runners are piped: give each a check';
    if (exitCode === 0) continue;
    const judged = steps.filter(({ words }) => !GIVES_NO_VERDICT.test(words[0] ?? ''));
    // Where no runner can be told from the rest, any of the commands may be it.
    const at = judged.some(runsTests) || knowsRunner ? judged.findIndex(runsTests) : 0;
    const [tests, next] = [judged[at], judged[at + 1]];
    if (!tests) continue;
    const own = namedScripts(tests).filter((each) => scripts.some((script) => script.name === each));
    const inTurn = /^(?:run-|npm-run|g?make|just)/.test(tests.words[0] ?? '');
    const follower =
      next?.words.join(' ') ??
      (tests.isInLoop ? 'the next round of the loop' : undefined) ??
      (inTurn ? own.slice(own.findIndex((each) => withTests.has(each)) + 1)[0] : undefined) ??
      scripts.find((script) => own.some((each) => script.name === `post${each}`))?.name;
    if (follower) {
      return `${quoted(follower, 60)} follows the tests, so their failure may hide its own: give it a check of its own`;
    }
  }
  const isPlainCargo = ({ words }: Step) =>
    words.some((word) => posix.basename(word) === 'cargo') && !words.includes('--no-fail-fast');
  return exitCode !== 0 && scripts.some(({ steps }) => steps.filter(runsTests).some(isPlainCargo))
    ? CARGO_STOPS
    : undefined;
}

async function stopsEarly({ words }: Step, read: ReadFile, exitCode: number): Promise<string | undefined> {
  const has = (pattern: RegExp) => words.some((word) => pattern.test(posix.basename(word)));
  const option = words.find(
    (word) =>
      /^(?:--bail(?!=0|=false)|--?fail-?fast(?!=false)|--exitfirst|--maxfail(?!=0))/.test(word) ||
      (word === '-b' && has(/^_?mocha/)) ||
      (/^-[qsv]{0,4}x[qsv]{0,4}$/.test(word) && has(/^py\.?test$/)),
  );
  if (option) return stoppedEarly('the runner', `drop ${option}`);
  for (const path of has(/^_?mocha/) ? MOCHA_SETTINGS : []) {
    if (BAIL_SETTING.test((await read(path)) ?? '')) return stoppedEarly('Mocha', `drop bail from ${path}`);
  }
  if (exitCode === 0) return undefined;
  if (has(/^(?:turbo|gradlew?)$/) && !has(/^--continue/)) return stoppedEarly('the build tool', 'add --continue');
  if (has(/^lerna$/) && !has(/^--no-bail$/)) return stoppedEarly('lerna', 'add --no-bail');
  if (has(/^yarn$/) && has(/^workspaces$/)) return stoppedEarly('yarn', 'give each package a check');
  const goesOn = has(/^mvnw?$/) && has(/^(?:verify|package|install)$/);
  return goesOn ? stoppedEarly('Maven', 'add -Dmaven.test.failure.ignore') : undefined;
}

/** loopd gets a copy of what goes into the check's own `| tail`, but not of one in a script. */
function cutsOutput(step: Step, steps: readonly Step[], isCopied: boolean): string | undefined {
  const keepsAll = (stage: SyntaxNode) =>
    isCopied
      ? onlyPassesOn(stage) || dropsLines(stage)
      : stepsOf(stage, false).every(({ words }) => /^(?:tee|cat|go-junit-report)$/.test(words[0] ?? ''));
  const showsPart = steps.slice(steps.indexOf(step)).some(({ words }) => /^(?:head|tail|grep)$/.test(words[0] ?? ''));
  return step.pipedInto.every(keepsAll) && !showsPart
    ? undefined
    : "only a part of the runner's output reaches loopd: let it print all";
}
