import MarkdownIt from 'markdown-it';
import { finishesWithin } from '../../protocol/time-limit.ts';

type Parser = InstanceType<typeof MarkdownIt>;
export type Token = ReturnType<Parser['parse']>[number];

/**
 * markdown-it takes quadratic time on some text, such as thousands of short quotations with no blank line between
 * them. Such a document is read as one code block, on the same lines.
 */
export function parseMarkdown(parser: Parser, text: string): Token[] {
  let tokens: Token[] | undefined;
  finishesWithin(3000 + Math.ceil(text.length / 400), () => {
    tokens = parser.parse(text, {});
  });
  return tokens ?? new MarkdownIt().parse(text.replace(/^/gm, '    '), {});
}
