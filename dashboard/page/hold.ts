import type { Fields } from './api.ts';
import { h, words } from './dom.ts';
import type { Hold, PairingView } from './views.ts';

/** Sends a decision, and resolves to whether it was taken. */
export type Act = (fields: Fields, done: string) => Promise<boolean>;
type FormInput = Pick<PairingView, 'seen' | 'detail'> & { hold: Hold; act: Act; keep(text: string): void };

/** A click that was aimed at what stood here before must not land on its successor. */
const SETTLE_MS = 1200;

const KINDS: Record<Hold['kind'], { title: string; field?: string; button: string }> = {
  question: { title: 'The architect asks', field: 'Your answer', button: 'Answer and resume' },
  dispatch: { title: 'This dispatch waits for your approval', field: 'The dispatch', button: 'Approve and send' },
  completion: { title: 'Completion waits for your approval', button: 'Approve completion' },
  brief: { title: 'A check or rule in the brief was changed', button: 'That edit was mine' },
  go: { title: 'It waits for its brief', button: 'The brief is finished: go' },
  pause: { title: 'Paused', button: 'Resume' },
};

/** What the pairing waits for a person to decide. Each decision is sent with the digest of what was shown. */
export function holdPanel(act: Act) {
  const node = h('div');
  const unsent = h('div');
  const keep = (text: string) => unsent.append(unsentCard(text));
  let shown: ({ key: string | null; hold?: Hold } & Partial<ReturnType<typeof form>>) | undefined;

  function update({ hold, seen, pending, detail }: PairingView) {
    const key = hold && pending !== 'RUN' ? seen : null;
    if (key === shown?.key) return;
    const typed = shown?.typed?.();
    const earlier = shown?.hold;
    shown = key && hold ? { key, hold, ...form({ hold, seen, detail, act, keep }, Boolean(earlier)) } : { key };
    if (typed && hold && hold.kind === earlier?.kind && hold.text === earlier.text && shown.field)
      shown.field.value = typed;
    else if (typed) keep(typed);
    node.replaceChildren(shown.node ?? '', unsent);
  }
  return { node, update };
}

function form({ hold: { kind, text, seq }, seen, detail, act, keep }: FormInput, replacesAnother: boolean) {
  const { title, field: label, button: action } = KINDS[kind];
  const isDispatch = kind === 'dispatch';
  const rows = isDispatch ? Math.min(20, text.split('\n').length + 1) : 2;
  const attributes = { rows, required: true, placeholder: label, 'aria-label': label, spellcheck: `${!isDispatch}` };
  const field = label ? h(isDispatch ? 'textarea.mono' : 'textarea', attributes) : undefined;
  if (field && isDispatch) field.value = text;
  const untouched = field?.value;
  const button = h('button.primary', { type: 'submit', disabled: replacesAnother }, action);
  if (replacesAnother) setTimeout(() => button.removeAttribute('disabled'), SETTLE_MS);

  let sent = false;
  const onsubmit = async (event: Event) => {
    event.preventDefault();
    button.disabled = true;
    const given = field && { [isDispatch ? 'dispatch' : 'text']: field.value };
    // Set first, since a poll may show the effect before this request is answered.
    sent = true;
    sent = await act({ action: 'resume', seen, ...given }, 'Sent.');
    button.disabled = sent;
    if (!sent && !field?.isConnected && typed()) keep(typed());
  };
  const typed = () => (!sent && field && field.value !== untouched ? field.value : '');
  const refused = field && /^(dispatch \d+ is still held|not resumed):/.test(detail);
  const node = h(
    'form.card.attention.hold',
    { onsubmit },
    h('h2', null, isDispatch ? title.replace('This dispatch', `Dispatch ${seq}`) : title),
    isDispatch
      ? h('p.soft', null, 'The executor gets exactly this text. You may edit it.')
      : h('p.text', null, words(text)),
    refused && h('p.problem', null, detail),
    field,
    button,
  );
  return { node, field, typed };
}

function unsentCard(text: string) {
  const dismiss = h('button', { type: 'button', onclick: () => card.remove() }, 'Dismiss');
  const title = h('h2', null, 'The pairing moved on, and this was not sent');
  const card = h('div.card.idle.hold', null, title, h('pre', null, text), dismiss);
  return card;
}
