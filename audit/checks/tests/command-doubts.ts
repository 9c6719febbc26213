import { posix } from 'node:path';
import { parse, type SyntaxNode } from 'unbash';
import { quoted } from '../../../protocol/quote.ts';
import { dropsLines, onlyPassesOn } from '../../shell/programs.ts';
import { childrenOf, programAndArguments } from '../../shell/syntax.ts';
import { stoppedEarly } from '../../test-output/names/reader.ts';
import { type ReadFile, reachOf } from '../reach.ts';

/** A command of a script, with the programs that its output is piped into. */
interface Step {
  words: string[];
  pipedInto: SyntaxNode[];
  isInLoop: boolean;
}

interface Script {
  /** That of a package script, a make target or a file; the check itself has none. */
  name?: string;
  steps: Step[];
}

const GIVES_NO_VERDICT = /^(?:|:|true|echo|printf|exit|cd|pushd|popd|export|set|unset|source|\.|trap)$/;
const STARTS_NO_RUNNER = /^(?:echo|printf|rm|mkdir|cp|mv|cd|which|cat|test|\[|pip3?|eslint|tsc)$/;
const RUNNER = /^(?:jest|vitest|_?mocha|py\.?test|tox|nox|rspec|phpunit|ctest|gotestsum|nextest)(?:\.[cm]?js)?$/;
const HAS_TEST_VERB = /^(?:go|cargo|dotnet|deno|playwright|react-scripts|ng|mix|swift)$/;
const BUILD_TOOL = /^(?:mvnw?|gradlew?)$/;
const RUNS_SCRIPTS = /^(?:npm|pnpm|yarn|bun|g?make|just|node|turbo|lerna|nx|run-[sp]|npm-run-all)$/;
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
  return undefined;
}

async function scriptsOf(command: string, read: ReadFile): Promise<Script[]> {
  const { parts, commands } = await reachOf(command, read);
  const names = new Map<string | undefined, string>();
  for (const { kind, path, name, body } of parts.values()) {
    const text = kind === 'file' ? await read(path) : kind === 'target' ? body?.replace(/^[\t ]*[@-]+/gm, '') : body;
    names.set(text, name ?? posix.basename(path));
  }
  return commands.map((text, at) => ({
    name: at === 0 ? undefined : (names.get(text) ?? ''),
    steps: stepsOf(parse(text.slice(0, 50_000).replaceAll('$(MAKE)', 'make')), false),
  }));
}

function stepsOf(node: SyntaxNode, isInLoop: boolean): Step[] {
  if (node.type === 'Command') return [{ words: programAndArguments(node), pipedInto: [], isInLoop }];
  if (node.type === 'Pipeline') {
    const [first, ...pipedInto] = node.commands;
    const steps = first ? stepsOf(first, isInLoop) : [];
    return steps.map((step) => ({ ...step, pipedInto: [...step.pipedInto, ...pipedInto] }));
  }
  const loops = ['For', 'While', 'ArithmeticFor'].includes(node.type);
  return childrenOf(node).flatMap((child) => stepsOf(child, isInLoop || loops));
}

function isRunner({ words }: Step): boolean {
  const names = words.map((word) => posix.basename(word));
  const [program = ''] = names;
  if (STARTS_NO_RUNNER.test(program) || names.some((name) => /^(?:add|ci|sync)$/.test(name))) return false;
  if (BUILD_TOOL.test(program))
    return words.some((word) => /^[^-]*[Tt]est|^(?:verify|package|install|check|build)$/.test(word));
  if (names.includes('install')) return false;
  if (names.some((name) => RUNNER.test(name) || name === '--test')) return true;
  const hasVerb = words.includes('test');
  return hasVerb && (isOverPackages(words) || names.some((name) => HAS_TEST_VERB.test(name)));
}

function isOverPackages([program = '', ...args]: string[]): boolean {
  const isAsked = args.some((arg) => /^(?:-r|--recursive|-ws|(?:--)?workspaces|--filter|turbo|lerna|nx)$/.test(arg));
  return /^(?:turbo|lerna|nx)$/.test(program) || (RUNS_SCRIPTS.test(program) && isAsked);
}

/** The words of a step that may name a script. A make target stands alone where another one needs it. */
function namedScripts({ words }: Step): string[] {
  const [program = '', ...args] = words;
  if (RUNS_SCRIPTS.test(program)) return args.map((arg) => (arg === 't' ? 'test' : arg));
  if (/^(?:(?:ba|z|da)?sh|source|\.)$/.test(program))
    return args[0] === '-c' ? [''] : args.map((arg) => posix.basename(arg));
  return program === '' || (program === 'test' && args.length > 0) ? [] : [program];
}

function scriptsWithTests(scripts: readonly Script[]): Set<string> {
  const names = new Set<string>();
  const runsTests = (step: Step) => isRunner(step) || namedScripts(step).some((name) => names.has(name));
  // A script comes after the first one that calls it, so each round settles at least one level.
  for (let round = 0; round < 5; round++) {
    for (const { name, steps } of scripts.toReversed())
      if (name !== undefined && steps.some(runsTests)) names.add(name);
  }
  return names;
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
  if (has(/^nextest$/) && !has(/^--no-fail-fast$/)) return stoppedEarly('nextest', 'add --no-fail-fast');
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
