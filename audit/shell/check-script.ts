import { forEachChild, type ParsedScript, parse, type SyntaxNode } from 'unbash';
import { lineGuards } from './lines.ts';
import { pipeEdits, pipeFunctions, spareDescriptors } from './pipes.ts';
import { applyInsertions, lineAt } from './syntax.ts';

export type CheckScript =
  | {
      /**
       * It prints everything on stdout. Its stderr carries a copy of what went into each pipe that only passes
       * output on, since `| tail` may cut what a test runner reported.
       */
      script: string;
    }
  | { problem: string; isSyntaxError: boolean };

/**
 * Turns a check into a script for bash or any POSIX sh, in which neither a later line nor a pipe hides a failure.
 * Text is only ever inserted, and never a line break, so the shell's messages name the user's lines.
 */
export function checkScript(command: string): CheckScript {
  const tree = parse(command);
  const problem = syntaxProblem(tree, command);
  if (problem) return { problem, isSyntaxError: true };
  if (tree.commands.length === 0) return { problem: 'the check holds no command', isSyntaxError: false };
  const descriptors = spareDescriptors(command);
  const pipes = pipeEdits(tree, command, descriptors);
  // A pipe's closing text must come before the guard of its line.
  const body = applyInsertions(command, [...pipes, ...lineGuards(tree, command)]);
  const opening = pipes.length ? `exec ${descriptors.copy}>&2 2>&1; ${pipeFunctions(descriptors)}` : 'exec 2>&1;';
  // The shell parses a whole line before it runs any of it, so without `eval` a syntax error would miss stdout.
  return { script: `${opening} eval '${body.replaceAll("'", "'\\''")}'` };
}

/** The parser reads on past a fault, but what it then makes of the text cannot be relied on. */
function syntaxProblem(tree: ParsedScript, command: string): string | undefined {
  const pending: SyntaxNode[] = [tree];
  for (let node = pending.pop(); node; node = pending.pop()) {
    const error = node.type === 'Script' ? node.errors?.[0] : undefined;
    if (error) return `syntax error in line ${lineAt(command, error.pos)} of the check: ${error.message}`;
    // A shell takes the rest of the check for the document, and runs none of it.
    if (node.type === 'HereDoc' && !node.closing) {
      const where = `line ${lineAt(command, node.pos)} of the check`;
      return `syntax error in ${where}: the here-document needs a line with only ${node.delimiter?.value} to end it`;
    }
    forEachChild(node, (child) => pending.push(child));
  }
  return undefined;
}
