import type { Tone } from './views.ts';

type Tags = HTMLElementTagNameMap & Pick<SVGElementTagNameMap, 'svg' | 'path' | 'line'>;
type Listeners = { [Name in keyof HTMLElementEventMap as `on${Name}`]?: (event: HTMLElementEventMap[Name]) => void };
type Attributes = Listeners & Record<string, string | number | boolean | null | undefined | ((event: never) => void)>;
export type Child = Node | string | false | null | undefined | Child[];

const SVG_TAGS = new Set(['svg', 'path', 'line']);
// Colour codes are noise here, and a direction override can make a line read as its opposite.
const COLOUR_CODES = new RegExp(`${String.fromCharCode(27)}\\[[\\d;]*m`, 'g');
const OVERRIDES = /[\u202a-\u202e\u2066-\u2069]/g;

/** Builds an element. A string child is always a text node, which is what keeps an agent's text from being markup. */
export function h<Tag extends keyof Tags>(
  selector: Tag | `${Tag}.${string}`,
  attributes?: Attributes | null,
  ...children: Child[]
): Tags[Tag];
export function h(selector: string, attributes?: Attributes | null, ...children: Child[]): Element {
  const [tag = '', ...classes] = selector.split('.');
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', tag)
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === 'function') node.addEventListener(name.slice(2), value as EventListener);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? '' : `${value}`);
  }
  node.append(...nodesOf(children));
  return node;
}

function nodesOf(child: Child): (Node | string)[] {
  if (!child) return [];
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  return [child instanceof Node ? child : `${child}`.replace(COLOUR_CODES, '').replace(OVERRIDES, '\ufffd')];
}

/** An element that index.html has. */
export function element(selector: string) {
  const node = document.querySelector<HTMLElement>(selector);
  if (!node) throw new Error(`The page has no ${selector}.`);
  return node;
}

/** A part of the page that is drawn again only when its data changes, so selections and focus survive a poll. */
export function region<Data>(node: HTMLElement, draw: (data: Data) => Child) {
  let shown: string | undefined;
  const update = (data: Data) => {
    const text = JSON.stringify(data);
    if (text === shown) return;
    shown = text;
    const focusable = () => [...node.querySelectorAll<HTMLElement>('a, button, summary')];
    const focused = focusable().find((one) => one === document.activeElement);
    node.replaceChildren(...nodesOf(draw(data)));
    // Only the same control gets the focus back: Enter must never land on a button that has just appeared.
    const name = (one: Element) => one.getAttribute('href') ?? one.textContent;
    if (focused)
      focusable()
        .find((one) => name(one) === name(focused))
        ?.focus({ preventScroll: true });
  };
  return { node, update };
}

/** Leaves in place the nodes that stay, since moving one would take away its focus. */
export function arrange(parent: Element, nodes: Element[]) {
  const staying = new Set(nodes);
  for (const child of [...parent.children]) if (!staying.has(child)) child.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** Text as it was written, with `code` set off. */
export function words(text: string) {
  return text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, index) => (index % 2 ? h('code', null, part) : part));
}

export function badge(text: string, tone: Tone) {
  return h(`span.badge.${tone}`, null, text);
}

/** A result with caveats needs nobody, but must not look clean. */
export function toneWithCaveats({ tone, caveats }: { tone: Tone; caveats?: number }): Tone {
  return tone === 'done' && caveats ? 'attention' : tone;
}

export function command(text: string) {
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => toast('Copied.'),
      () => toast('The browser would not copy it. Select it instead.', true),
    );
  return h('div.command', null, h('code', null, text), h('button', { type: 'button', onclick: copy }, 'Copy'));
}

let toastTimer: number | undefined;

export function toast(message: string, bad = false) {
  const node = element('#toast');
  node.textContent = message;
  node.className = bad ? 'shown bad' : 'shown';
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => node.classList.remove('shown'), bad ? 9000 : 3000);
}
