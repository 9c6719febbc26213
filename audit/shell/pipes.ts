import type { ParsedScript, Pipeline, SyntaxNode } from 'unbash';
import { dropsLines, onlyPassesOn, runsUntilCutOff } from './programs.ts';
import { childrenOf, type Insertion, programOf } from './syntax.ts';

// `set -o pipefail` will not do: dash lacks it, it changes `x | grep -q y`, and it takes SIGPIPE for a failure.
// So `x | tail` becomes, in outline, `{ x | copy | tail; } | verdict`. Each stage sends its exit code to `verdict`
// on one spare descriptor, while the output goes round it on another.

export interface Descriptors {
  status: number;
  output: number;
  copy: number;
}

/**
 * When a reader such as `head` has had enough, this much more is read and dropped. The program before it can then
 * finish and give its true verdict, while an endless one still gets its SIGPIPE.
 */
const DRAINED_BYTES = 16 * 1024 * 1024;
const SIGPIPE_EXIT = 141;

/** Descriptors that the check does not use itself. sh has only the first ten. */
export function spareDescriptors(source: string): Descriptors {
  const used = new Set(
    [...source.matchAll(/\b(\d)(?=[<>])|(?:[<>]&|\/fd\/)(\d)\b/g)].map(([, from, to]) => from ?? to),
  );
  const isUsed = (fd: number) => used.has(`${fd}`);
  const [copy = 0, output = 0, status = 0] = [8, 7, 6, 5, 9, 4, 3].sort((a, b) => +isUsed(a) - +isUsed(b));
  return { status, output, copy };
}

/** The shell functions that rewritten pipes call, on one line. They hold under the user's `set -eu`, IFS and PATH. */
export function pipeFunctions({ status, copy }: Descriptors): string {
  const tool = 'PATH="/usr/bin:/bin:$PATH" command';
  return [
    `loopd_drain() { ${tool} head -c ${DRAINED_BYTES} >/dev/null 2>&1; };`,
    // A trap, because under `set -e` nothing else follows a failure. The stage still sees the `$?` from before the pipe.
    `loopd_stage() { trap "loopd_status=\\$?; set +e; echo $2 \\$loopd_status >&${status}; $3; exit 0" EXIT; return "$1"; };`,
    // tee exits 1 if it cannot open the copy, but passes everything on all the same.
    `loopd_copy() { ${tool} tee -a /dev/fd/${copy} 2>/dev/null || { set -- "$?"; [ "$1" = 1 ] || return "$1"; }; };`,
    // The first stage that failed decides. One that never reported was killed.
    'loopd_verdict() ( left=$1 first=$1 result=0;',
    `while [ "$left" -gt 0 ]; do IFS=' ' read -r stage code || exit 1; left=$((left - 1));`,
    `case $code in (0|${SIGPIPE_EXIT}) ;; (*) [ "$stage" -gt "$first" ] || { first=$stage result=$code; };; esac;`,
    'done; exit "$result" );',
  ].join(' ');
}

/** Makes each pipe that ends in programs which only pass output on fail when the command before them does. */
export function pipeEdits(tree: ParsedScript, source: string, descriptors: Descriptors): Insertion[] {
  const insertions: Insertion[] = [];
  // `kill $!` must find the process that it was written for.
  const endsItsJobs = /\bkill\b/.test(source);

  const commands = source.includes('PIPESTATUS') ? simpleCommands(tree) : [];

  /** The next command reads each stage's exit code, so the user has seen to it, and the stages must stay as written. */
  function isInspected({ end }: Pipeline): boolean {
    const next = commands.find(({ pos }) => pos >= end);
    return next !== undefined && /\$PIPESTATUS|PIPESTATUS[[}]/.test(source.slice(end, next.end));
  }

  function visit(node: SyntaxNode, parent?: SyntaxNode, inCondition = false): void {
    // The exit code of a substitution counts only in an assignment. Escaped backticks have positions of their own.
    if (node.type === 'Script' && node.source !== undefined) return;
    const children =
      node.type === 'Command'
        ? node.prefix.filter(({ type }) => type === 'Assignment' && !node.name)
        : childrenOf(node).filter(({ type }) => type !== 'HereDoc');
    const isJob = parent?.type === 'Statement' && parent.background && endsItsJobs;
    const isDue = node.type === 'Pipeline' && !isJob && !isInspected(node);
    const isAsked = inCondition || isCondition(node, parent);
    const { opening = [], closing = [] } = (isDue && rewrite(node, descriptors, isAsked)) || {};
    // Where two insertions meet, the outer one opens first and closes last.
    insertions.push(...opening);
    for (const child of children) visit(child, node, isAsked);
    insertions.push(...closing);
  }

  // A check that reads `$?` may be asking any of its pipes.
  visit(tree, undefined, source.includes('$?'));
  return insertions;
}

/** Whether its failure may be the answer that the user hopes for, as in `! lint | grep -v ok`. */
function isCondition(node: SyntaxNode, parent?: SyntaxNode): boolean {
  if (node.type === 'Function') return true;
  if (node.type === 'Pipeline' && node.prefixes.some(({ type }) => type === 'Negation')) return true;
  if (parent?.type === 'AndOr') return node !== parent.commands.at(-1);
  return parent !== undefined && 'clause' in parent && parent.clause === node;
}

function simpleCommands(node: SyntaxNode): SyntaxNode[] {
  const isSimple = ['Command', 'TestCommand', 'ArithmeticCommand'].includes(node.type);
  return isSimple ? [node] : childrenOf(node).flatMap(simpleCommands);
}

function rewrite({ commands }: Pipeline, { status, output }: Descriptors, isAsked: boolean) {
  const judged = Math.max(
    0,
    commands.findLastIndex((command) => !onlyPassesOn(command) && (isAsked || !dropsLines(command))),
  );
  const stages = commands.slice(judged);
  const [first, last] = [commands[0], commands.at(-1)];
  if (!first || !last || stages.length < 2) return undefined;
  const isEndless = programOf(stages[0]) === 'yes' || commands.some(runsUntilCutOff);
  let count = 0;
  const open = () => `( loopd_stage "$?" ${count} ${count++ && !isEndless ? 'loopd_drain' : ':'} && :; ( `;
  const close = ` ) ${status}>&- ${output}>&- )`;
  const opening = stages.map(({ pos }, index) => {
    const copy = index === 1 && !isEndless ? `${open()}loopd_copy${close} | ` : '';
    return { at: pos, text: copy + open() };
  });
  return {
    // The first space keeps `$(` from becoming `$((`.
    opening: [{ at: first.pos, text: ' ( { ' }, ...opening],
    closing: [
      ...stages.map(({ end }) => ({ at: end, text: close })),
      { at: last.end, text: ` >&${output}; } ${status}>&1 | loopd_verdict ${count} ) ${output}>&1` },
    ],
  };
}
