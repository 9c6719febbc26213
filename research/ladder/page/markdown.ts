import { diffArrays } from 'diff';
import MarkdownIt from 'markdown-it';
import { parseMarkdown, type Token } from '../../jobs/parse-markdown.ts';
import { Html } from './html.ts';

export interface Section {
  title: string;
  heading?: Html;
  content: Html;
  /** Against the earlier version. */
  change?: 'new' | 'revised';
}

// Raw HTML is off, and so are images: a page loads nothing, so opening it tells nobody.
const markdown = new MarkdownIt({ html: false, linkify: true }).disable('image');
markdown.linkify.set({ fuzzyLink: false });

/** A document cut at its main headings. With `earlier`, the sentences and cells that differ from it are marked. */
export function sectionsOf(text: string, earlier?: string): { sections: Section[]; removed: string[] } {
  const before = earlier === undefined ? undefined : split(earlier);
  const parts = split(text);
  const earlierParts = new Map(before?.toReversed().map((part) => [part.title, part]));
  const titles = new Set(parts.map(({ title }) => title));
  const sections = parts.map(({ title, heading, tokens }): Section => {
    const old = earlierParts.get(title);
    const was = piecesOf(old?.tokens ?? []).map(({ key }) => key);
    const same = !before || (old && JSON.stringify(was) === JSON.stringify(piecesOf(tokens).map(({ key }) => key)));
    return {
      title,
      heading: heading && render([heading]),
      content: render(tokens, same ? undefined : markedUp(tokens, was)),
      change: same ? undefined : old ? 'revised' : 'new',
    };
  });
  const removed = (before ?? []).map(({ title }) => title).filter((title) => !titles.has(title));
  return { sections, removed };
}

export function block(text: string): Html {
  return render(parseMarkdown(markdown, text));
}

export function inline(text: string): Html {
  return render(markdown.parseInline(text, {}));
}

function split(text: string): { title: string; heading?: Token; tokens: Token[] }[] {
  const tokens = parseMarkdown(markdown, text);
  const parts: ReturnType<typeof split> = [{ title: 'Overview', tokens: [] }];
  const counts = new Map<string, number>();
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index] as Token;
    // The document's own title stays with its opening words.
    const opens =
      token.type === 'heading_open' && token.level === 0 && (token.tag === 'h2' || (token.tag === 'h1' && index > 0));
    if (!opens) {
      parts.at(-1)?.tokens.push(token);
      continue;
    }
    const heading = tokens[index + 1] as Token;
    const name = heading.content.trim() || 'Untitled';
    const repeats = counts.get(heading.content) ?? 0;
    counts.set(heading.content, repeats + 1);
    parts.push({ title: repeats ? `${name} (${repeats + 1})` : name, heading, tokens: [] });
    index += 2;
  }
  return parts.filter((part) => part.heading || part.tokens.length);
}

/** What is compared between versions: each sentence of plain text, each piece of code, and each link's target. */
function piecesOf(tokens: Token[]): { token: Token; text: string; key: string }[] {
  return tokens
    .flatMap((token) => token.children ?? [token])
    .flatMap((token) => {
      if (token.type === 'link_open') return [{ token, text: '', key: String(token.attrGet('href')) }];
      const texts = token.type === 'text' ? token.content.split(/(?<=[.!?] )/) : [token.content];
      return texts.filter(Boolean).map((text) => ({ token, text, key: text.trim() }));
    });
}

/** The markup of each token that has text, with what is new in it inside `<ins>`. */
function markedUp(tokens: Token[], was: string[]): Map<Token, string> {
  const pieces = piecesOf(tokens);
  const changes = diffArrays(
    was,
    pieces.map(({ key }) => key),
    { maxEditLength: 2000 },
  );
  const isNew = changes?.flatMap(({ added, removed, value }) => (removed ? [] : value.map(() => added)));
  const markup = new Map<Token, string[]>();
  for (const [index, { token, text, key }] of pieces.entries()) {
    if (!text) continue;
    const plain = token.type === 'text' ? markdown.utils.escapeHtml(text) : renderAlone(token);
    const marked = key && (isNew?.[index] ?? true) ? `<ins>${plain}</ins>` : plain;
    if (!markup.has(token)) markup.set(token, []);
    markup.get(token)?.push(marked);
  }
  return new Map([...markup].map(([token, parts]) => [token, parts.join('').replaceAll('</ins><ins>', '')]));
}

function render(tokens: Token[], markup?: Map<Token, string>): Html {
  let columns: string[] = [];
  let column = 0;
  const pieces = tokens.map((token, index) => {
    if (token.children) {
      tameLinks(token.children);
      return token.children.map((child) => markup?.get(child) ?? renderAlone(child)).join('');
    }
    if (token.content) return markup?.get(token) ?? renderAlone(token);
    if (/^h[12]$/.test(token.tag)) token.tag = 'h3';
    // On a narrow screen a row becomes a list, so each cell carries its column's name.
    if (token.type === 'th_open')
      columns.push(tokens[index + 1]?.children?.map((child) => child.content).join('') ?? '');
    if (token.type === 'td_open') token.attrSet('data-column', columns[column++ % columns.length] ?? '');
    if (token.type === 'table_close') {
      [columns, column] = [[], 0];
      return '</table></div>';
    }
    if (token.type === 'table_open') return '<div class="table" tabindex="0" role="group" aria-label="Table"><table>';
    return token.nesting === 0 ? renderAlone(token) : markdown.renderer.renderToken(tokens, index, markdown.options);
  });
  return new Html(pieces.join(''));
}

function renderAlone(token: Token): string {
  const { renderer, options } = markdown;
  return token.block ? renderer.render([token], options, {}) : renderer.renderInline([token], options, {});
}

/** Only web and mail addresses stay links. Any other target is shown on hover and leads nowhere. */
function tameLinks(children: Token[]): void {
  let tag = 'a';
  for (const token of children) {
    if (token.type === 'link_open') {
      const href = String(token.attrGet('href'));
      tag = /^(https?:\/\/|mailto:)/i.test(href) ? 'a' : 'span';
      token.attrs = [['title', href]];
      if (tag === 'a') token.attrs.push(['href', href], ['target', '_blank'], ['rel', 'noopener noreferrer']);
    }
    if (token.type === 'link_open' || token.type === 'link_close') token.tag = tag;
  }
}
