import { call } from './api.js';
import { region } from './dom.js';
import { drawNav, homePage, needsYou } from './home.js';
import { pairingPage } from './pairing.js';
import { gatePage, jobPage } from './research.js';

const POLL_MS = { visible: 1000, hidden: 10_000 };
const PAGES = { pairing: pairingPage, job: jobPage, gate: gatePage };

const nav = region(document.querySelector('nav'), drawNav);
const fault = document.getElementById('fault');
// A page is { node, refresh(overview), go?(part) }. Those of pairings and gates are kept, with whatever was typed in them.
const kept = new Map();
let current;
let timer;
let busy = false;
let again = false;

function route() {
  const [, kind, name, part] = /^#\/(pairing|job|gate)\/([\w-]+)(?:\/(\d+))?$/.exec(location.hash) ?? [];
  const href = kind ? `#/${kind}/${name}` : '#/';
  if (current?.href !== href) {
    // A frame that leaves the document forgets its form, so a gate's page is only hidden.
    if (current?.node.matches('.gate')) current.node.hidden = true;
    else current?.node.remove();
    current = kept.get(href) ?? { href, ...(kind ? PAGES[kind](name) : homePage()) };
    if (kind === 'pairing' || kind === 'gate') kept.set(href, current);
    if (current.node.isConnected) current.node.hidden = false;
    else document.querySelector('main').append(current.node);
    scrollTo(0, 0);
  }
  if (part) current.go?.(Number(part));
  refresh();
}

/** One at a time, so that an old answer never overwrites a newer one. */
async function refresh() {
  again = busy;
  if (busy) return;
  busy = true;
  clearTimeout(timer);
  try {
    const overview = await call('overview');
    const { pairings, jobs, gates, project } = overview;
    if (!location.hash && pairings.length === 1 && jobs.length + gates.length === 0) {
      location.replace(`#/pairing/${pairings[0].name}`);
    }
    const waiting = needsYou(overview).length;
    document.title = `${waiting ? `(${waiting}) ` : ''}${project.name} · loopd`;
    nav.update({ ...overview, here: current.href });
    await current.refresh(overview);
    fault.hidden = true;
  } catch (error) {
    if (fault.textContent !== error.message) fault.textContent = error.message;
    fault.hidden = false;
  }
  busy = false;
  timer = setTimeout(refresh, again ? 0 : POLL_MS[document.visibilityState]);
}

function move(selector, by, from) {
  const all = [...document.querySelectorAll(selector)];
  const index = all.findIndex(from);
  return all[index === -1 ? 0 : Math.min(all.length - 1, Math.max(0, index + by))];
}

const nextStep = (by) => move('.step > summary', by, (one) => one.parentNode.contains(document.activeElement))?.focus();
const nextPage = (by) => move('nav a', by, (one) => one.hasAttribute('aria-current'))?.click();
const KEYS = {
  j: () => nextStep(1),
  k: () => nextStep(-1),
  ']': () => nextPage(1),
  '[': () => nextPage(-1),
  '/': () => document.getElementById('filter')?.focus(),
  n: () => document.getElementById('note')?.focus(),
};

addEventListener('keydown', (event) => {
  const { key, target, ctrlKey, metaKey } = event;
  if (target.matches('textarea, input:not([type=checkbox])')) {
    if (key === 'Escape') target.blur();
    if (key === 'Enter' && (ctrlKey || metaKey)) target.form?.querySelector('[type=submit]')?.click();
  } else if (Object.hasOwn(KEYS, key) && !metaKey && (!ctrlKey || event.altKey)) {
    event.preventDefault();
    KEYS[key]();
  }
});
addEventListener('hashchange', route);
addEventListener('refresh', refresh);
document.addEventListener('visibilitychange', refresh);
route();
