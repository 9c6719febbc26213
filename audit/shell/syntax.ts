import { type Command, forEachChild, type SyntaxNode } from 'unbash';

export interface Insertion {
  at: number;
  text: string;
}

/** Insertions at one place keep their order. */
export function applyInsertions(source: string, insertions: readonly Insertion[]): string {
  let [result, copied] = ['', 0];
  for (const { at, text } of insertions.toSorted((a, b) => a.at - b.at)) {
    result += source.slice(copied, at) + text;
    copied = at;
  }
  return result + source.slice(copied);
}

export function lineAt(source: string, position: number): number {
  return source.slice(0, position).split('\n').length;
}

export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => children.push(child));
  return children;
}

const WRAPPERS = new Set(['command', 'exec', 'env', 'stdbuf', 'busybox', 'nice', 'sudo', 'timeout', 'npx']);
const WRAPPER_ARGUMENT = /^(?:-|\d|\w+=)/;

/** The program that a command runs, without its folder and wrappers such as `env`, and then its arguments. */
export function programAndArguments({ name, args }: Command): string[] {
  const words = [name?.value ?? '', ...args.map((arg) => (arg.type === 'Word' ? arg.value : arg.text))];
  const base = (word: string) => word.slice(word.lastIndexOf('/') + 1);
  const at = words.findIndex((word, index) => !WRAPPERS.has(base(word)) && !(index && WRAPPER_ARGUMENT.test(word)));
  return at < 0 ? [''] : [base(words[at] ?? ''), ...words.slice(at + 1)];
}

/** The program of a simple command; empty for anything else. */
export function programOf(node: SyntaxNode | undefined): string {
  return (node?.type === 'Command' && programAndArguments(node)[0]) || '';
}
