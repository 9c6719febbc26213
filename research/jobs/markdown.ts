import { oneLine } from '../../protocol/text.ts';

/** One line of Markdown that shows the text as it is: no link, image, tag, heading or table cell comes of it. */
export function plain(text: string, max = 2000): string {
  return oneLine(text, max)
    .replace(/[\\`*[\]|~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[#+=-]|(?<=^\d{1,9})[.)](?= |$)/gu, '\\$&')
    .replace(/&(?=#?\w+;)/g, '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');
}

/** Like `plain`, for a text of several lines. It keeps its paragraphs and line breaks. */
export function paragraphs(text: string): string {
  const linesOf = (paragraph: string) => paragraph.split('\n').flatMap((line) => plain(line, text.length) || []);
  return text
    .split(/\n\s*\n/)
    .map((paragraph) => linesOf(paragraph).join('\\\n'))
    .join('\n\n');
}

/** A link, if the address is a web address. Any other address is shown as text. */
export function link(title: string, address: string): string {
  if (!address) return plain(title);
  if (!/^https?:\/\/\S+$/i.test(address) || !URL.canParse(address)) return `${plain(title)} (${plain(address)})`;
  const escaped = (char: string) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`;
  return `[${plain(title)}](${new URL(address).href.replace(/[()<>[\]\\|`"']/g, escaped)})`;
}

/** The cells are Markdown already. */
export function table(header: string[], rows: (string | number)[][]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

/** Joins the blocks that are present into a document. */
export function blocks(...parts: (string | false | undefined)[]): string {
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}
