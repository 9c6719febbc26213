import { quoted } from '../quote.ts';
import { oneLine, printable } from '../text.ts';

/** Someone else's words in Markdown. They open no tag, link, image or heading, and on GitHub they ping and close nothing. */

const CODE_SPAN = /((?<!`)`[^`\n]{1,500}`(?!`))/;
const MARKUP = /[\\`*[\]<~]|&(?=#?\w{1,30};)|(?<![\p{L}\d])_|_(?![\p{L}\d])/gu;
const REFERENCE =
  /\b(?:https?:\/\/|www\.)[^\s`<>]{0,300}[\w/]|(?<![\w.])@[\w/-]{1,80}|(?:(?<![\w./-])[\w.-]{1,40}\/[\w.-]{1,100})?#\d{1,9}\b|\bGH-\d{1,9}\b/g;

function escaped(line: string): string {
  const parts = line.split(CODE_SPAN).map((part, index) => {
    if (index % 2) return part;
    const references = part.match(REFERENCE) ?? [];
    const around = part.split(REFERENCE).map((text) => text.replace(MARKUP, '\\$&'));
    return around
      .map((text, at) => text + (references[at] ? ` ${quoted(references[at], 400)} ` : ''))
      .join('')
      .replace(/ {2}/g, ' ')
      .replace(/` (?=[.,:;!?)])/g, '`');
  });
  return parts
    .join('')
    .trim()
    .replace(/^[#>+=|-]/, '\\$&')
    .replace(/^(\d{1,9})([.)])/, '$1\\$2');
}

export function asText(text: string, max = 1000): string {
  return escaped(oneLine(text, max));
}

/** Keeps its lines and its bullets. */
export function asQuotation(text: string): string {
  return printable(text)
    .trim()
    .split('\n')
    .map((line) => {
      const [, bullet = '', rest = ''] = /^\s{0,20}([-*] )?(.*)/.exec(line) ?? [];
      return `> ${bullet}${escaped(rest)}`.trimEnd();
    })
    .join('\n');
}
