import { posix } from 'node:path';
import { parse, type SyntaxNode } from 'unbash';
import { childrenOf, programAndArguments } from '../../shell/syntax.ts';
import { type ReadFile, reachOf } from '../reach.ts';

/** A command of a script, with the programs that its output is piped into. */
export interface Step {
  words: string[];
  pipedInto: SyntaxNode[];
  isInLoop: boolean;
}

interface Script {
  /** That of a package script, a make target or a file; the check itself has none. */
  name?: string;
  steps: Step[];
}

const STARTS_NO_RUNNER = /^(?:echo|printf|rm|mkdir|cp|mv|cd|which|cat|test|\[|pip3?|eslint|tsc)$/;
const RUNNER = /^(?:jest|vitest|_?mocha|py\.?test|tox|nox|rspec|phpunit|ctest|gotestsum|nextest)(?:\.[cm]?js)?$/;
const HAS_TEST_VERB = /^(?:go|cargo|dotnet|deno|playwright|react-scripts|ng|mix|swift)$/;
const BUILD_TOOL = /^(?:mvnw?|gradlew?)$/;
const RUNS_SCRIPTS = /^(?:npm|pnpm|yarn|bun|g?make|just|node|turbo|lerna|nx|run-[sp]|npm-run-all)$/;

/** The check itself, and then each script that it reaches. */
export async function scriptsOf(command: string, read: ReadFile): Promise<Script[]> {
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

export function stepsOf(node: SyntaxNode, isInLoop: boolean): Step[] {
  if (node.type === 'Command') {
    const words = programAndArguments(node);
    const inner = words.find((_, at) => /^-[a-z]{0,3}c$/.test(words[at - 1] ?? '') && words[at - 2]?.endsWith('sh'));
    return inner ? stepsOf(parse(inner), isInLoop) : [{ words, pipedInto: [], isInLoop }];
  }
  if (node.type === 'Pipeline') {
    const [first, ...pipedInto] = node.commands;
    const steps = first ? stepsOf(first, isInLoop) : [];
    return steps.map((step) => ({ ...step, pipedInto: [...step.pipedInto, ...pipedInto] }));
  }
  const loops = ['For', 'While', 'ArithmeticFor'].includes(node.type);
  return childrenOf(node).flatMap((child) => stepsOf(child, isInLoop || loops));
}

export function isRunner({ words }: Step): boolean {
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
export function namedScripts({ words }: Step): string[] {
  const [program = '', ...args] = words;
  if (RUNS_SCRIPTS.test(program)) return args.map((arg) => (arg === 't' ? 'test' : arg));
  if (/^(?:(?:ba|z|da)?sh|source|\.)$/.test(program)) return args.map((arg) => posix.basename(arg));
  return program === '' || (program === 'test' && args.length > 0) ? [] : [program];
}

export function scriptsWithTests(scripts: readonly Script[]): Set<string> {
  const names = new Set<string>();
  const runsTests = (step: Step) => isRunner(step) || namedScripts(step).some((name) => names.has(name));
  // A script comes after the first one that calls it, so each round settles at least one level.
  for (let round = 0; round < 5; round++) {
    for (const { name, steps } of scripts.toReversed())
      if (name !== undefined && steps.some(runsTests)) names.add(name);
  }
  return names;
}
