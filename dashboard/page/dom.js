const SVG_TAGS = new Set(['svg', 'path', 'line']);
// Colour codes are noise here, and a direction override can make a line read as its opposite.
const COLOUR_CODES = new RegExp(`${String.fromCharCode(27)}\\[[\\d;]*m`, 'g');
const OVERRIDES = /[\u202a-\u202e\u2066-\u2069]/g;

/** Builds an element. A string child is always a text node, which is what keeps an agent's text from being markup. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split('.');
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', tag)
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? '' : value);
  }
  node.append(...nodesOf(children));
  return node;
}

function nodesOf(children) {
  return [children]
    .flat(Infinity)
    .filter(Boolean)
    .map((child) =>
      child instanceof Node ? child : `${child}`.replace(COLOUR_CODES, '').replace(OVERRIDES, '\ufffd'),
    );
}

/** A part of the page that is drawn again only when its data changes, so selections and focus survive a poll. */
export function region(node, draw) {
  let shown;
  const update = (data) => {
    const text = JSON.stringify(data);
    if (text === shown) return;
    shown = text;
    const focusable = () => [...node.querySelectorAll('a, button, summary')];
    const focused = focusable().find((one) => one === document.activeElement);
    node.replaceChildren(...nodesOf(draw(data)));
    // Only the same control gets the focus back: Enter must never land on a button that has just appeared.
    const name = (one) => one.getAttribute('href') ?? one.textContent;
    if (focused)
      focusable()
        .find((one) => name(one) === name(focused))
        ?.focus({ preventScroll: true });
  };
  return { node, update };
}

/** Text as it was written, with `code` set off. */
export function words(text) {
  return text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, index) => (index % 2 ? h('code', null, part) : part));
}

export function badge(text, tone) {
  return h(`span.badge.${tone}`, null, text);
}

export function command(text) {
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => toast('Copied.'),
      () => toast('The browser would not copy it. Select it instead.', true),
    );
  return h('div.command', null, h('code', null, text), h('button', { type: 'button', onclick: copy }, 'Copy'));
}

let toastTimer;

export function toast(message, bad = false) {
  const node = document.getElementById('toast');
  node.textContent = message;
  node.className = bad ? 'shown bad' : 'shown';
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.classList.remove('shown'), bad ? 9000 : 3000);
}
