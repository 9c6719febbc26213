import type { ParsedScript, Statement, SyntaxNode } from 'unbash';
import { childrenOf, type Insertion, programAndArguments, programOf } from './syntax.ts';

// `set -e` will not do: it lets `a && b` and `! a` fail unnoticed, and it changes what `a; b` means.

/** What a failing line ends: the whole check, a subshell, or a function, whose caller then decides. */
type Scope = 'check' | 'subshell' | 'function';

const REST_OF_LINE_IS_EMPTY = /(?:[ \t;]|\\\n)*[#\n]/y;
const JUMPS = new Set(['break', 'continue', 'return', 'exit']);

/** Makes each command that ends a line stop the check if it fails. */
export function lineGuards(tree: ParsedScript, source: string): Insertion[] {
  const guards: Insertion[] = [];
  const breaks = [...source.matchAll(/\n/g)].map(({ index }) => index);
  let line = 0;
  let switchedOff = false;

  function guard({ end }: Statement, scope: Scope): void {
    // Guards are made in the order of the text.
    while ((breaks[line] ?? Infinity) < end) line++;
    const say = `echo "loopd: the check stopped at line ${line + 1}, which exited $loopd_status" >&2; `;
    const stop = `${scope === 'check' ? say : ''}${scope === 'function' ? 'return' : 'exit'} "$loopd_status"`;
    // Unlike a command, `case` leaves PIPESTATUS and $_ for the next line to read.
    guards.push({ at: end, text: `; case $((loopd_status = $?)) in (0) ;; (*) ${stop};; esac` });
  }

  function visitList(statements: readonly Statement[], scope: Scope, lastEndsLine = false): void {
    for (const statement of statements) {
      visit(statement.command, statement.background ? 'subshell' : scope);
      switchedOff = switchesOff(statement) ?? switchedOff;
      REST_OF_LINE_IS_EMPTY.lastIndex = statement.end;
      const endsLine = REST_OF_LINE_IS_EMPTY.test(source) || (lastEndsLine && statement === statements.at(-1));
      if (!endsLine || switchedOff || statement.background || statement === tree.commands.at(-1)) continue;
      const [jump, code = '0'] = conditionalJump(statement);
      if (!jump) guard(statement, scope);
      // Not taking `&& exit 1` is a success, also for the loop or the `if` that this line ends.
      else if (jump === 'exit' && /^[1-9]/.test(code)) guards.push({ at: statement.end, text: '; :' });
    }
  }

  function visitApart(nodes: readonly SyntaxNode[], scope: Scope): void {
    const outside = switchedOff;
    for (const node of nodes) visit(node, scope);
    switchedOff = outside;
  }

  // Conditions are passed over: there a failure is an answer.
  function visit(node: SyntaxNode, scope: Scope): void {
    switch (node.type) {
      case 'CompoundList':
        visitList(node.commands, scope);
        break;
      case 'For':
      case 'ArithmeticFor':
      case 'While':
        visitList(node.body.commands, scope, /(?<!\\)\n/.test(source.slice(node.pos, node.end)));
        break;
      case 'If':
      case 'Elif':
        for (const child of childrenOf(node)) if (child !== node.clause) visit(child, scope);
        break;
      case 'AndOr':
        if (node.operators.at(-1) === '||' && ['true', ':'].includes(programOf(node.commands.at(-1)))) break;
        for (const command of node.commands) visit(command, scope);
        break;
      case 'Pipeline':
        if (node.prefixes.some(({ type }) => type === 'Negation')) break;
        visitApart(node.commands, node.commands.length > 1 ? 'subshell' : scope);
        break;
      case 'Subshell':
        visitApart([node.body], 'subshell');
        break;
      case 'Function':
        visitApart([node.body], 'function');
        break;
      case 'Redirected':
        visit(node.command, scope);
        break;
      case 'BraceGroup':
      case 'CaseItem':
        visit(node.body, scope);
        break;
      case 'Case':
        for (const item of node.items) visit(item, scope);
        break;
    }
  }

  visitList(tree.commands, 'check');
  return guards;
}

/** `ready && break` and `grep -q TODO f && { echo found; exit 1; }` are an `if` in short. Gives the jump's words. */
function conditionalJump({ command }: Statement): string[] {
  if (command.type !== 'AndOr' || command.operators.at(-1) !== '&&') return [];
  const last = command.commands.at(-1);
  const jump = last?.type === 'BraceGroup' ? last.body.commands.at(-1)?.command : last;
  return jump?.type === 'Command' && JUMPS.has(programOf(jump)) ? programAndArguments(jump) : [];
}

/** True for `set +e`, with which the user asks to go on after a failure, and false for `set -e`. */
function switchesOff({ command }: Statement): boolean | undefined {
  const [program, ...args] = command.type === 'Command' ? programAndArguments(command) : [];
  if (program !== 'set') return undefined;
  const option = args.findLast((arg, at) => /^[-+][a-df-z]*e/i.test(arg) || args[at + 1] === 'errexit');
  return option?.startsWith('+');
}
