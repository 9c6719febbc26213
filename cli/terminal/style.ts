import { printable } from '../../protocol/text.ts';

const enabled = () => process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
const paint = (on: number, off: number) => (text: string) => (enabled() ? `\x1b[${on}m${text}\x1b[${off}m` : text);

export const style = {
  bold: paint(1, 22),
  dim: paint(2, 22),
  red: paint(31, 39),
  green: paint(32, 39),
  yellow: paint(33, 39),
  architect: paint(36, 39),
  executor: paint(35, 39),
  reviewer: paint(34, 39),
};

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Someone else's text, set off by a bar so that no line of it can pass for loopd's own. */
export function quote(text: string, colour = style.dim): string {
  return printable(text)
    .trim()
    .split('\n')
    .map((line) => `  ${colour('│')} ${line}`.trimEnd())
    .join('\n');
}
