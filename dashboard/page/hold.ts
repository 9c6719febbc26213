import type { Fields } from './api.ts';
import { h, region, words } from './dom.ts';
import { unsentStore } from './unsent.ts';
import type { Hold, PairingView } from './views.ts';

/** Sends a decision, and resolves to whether it was taken. Without `done`, the server's words are shown. */
export type Act = (fields: Fields, done?: string) => Promise<boolean>;

/** A click that was aimed at what stood here before must not land on its successor. */
const SETTLE_MS = 1200;

function wordsFor({ kind, seq, isEditOfBrief, isAboutReview }: Hold, isPausing: boolean): [title: string, yes: string] {
  if (isAboutReview) return ['loopd asks what to do about the review', 'Send to the architect'];
  if (kind === 'question') return ['The architect asks', 'Answer and resume'];
  if (kind === 'dispatch') return [`Dispatch ${seq} waits for your approval`, 'Approve and send'];
  if (kind === 'completion') return ['Completion waits for your approval', 'Approve completion'];
  if (kind === 'pause') return [isPausing ? 'Pausing' : 'Paused', 'Resume'];
  if (isEditOfBrief) return ['A check or rule in the brief was changed', 'That edit was mine'];
  return ['It waits for its brief', 'The brief is finished: go'];
}

/** What the pairing waits for a person to decide. Each decision names the hold that was shown. */
export function holdPanel(pairing: string, act: Act) {
  const { unsent, save } = unsentStore(pairing);
  const card = h('div');
  const orphans = region(h('div'), (texts: string[]) => texts.map(orphanCard));
  let shown: string | undefined;
  let sending = false;

  function update({ hold, seen, state }: PairingView) {
    const key = JSON.stringify([hold, state === 'pausing']);
    // A poll may show a decision's effect before its request is answered.
    if (key === shown || sending) return;
    const isSameHold = hold?.id === unsent.hold?.id;
    for (const [name, text] of Object.entries(unsent.fields)) {
      if (isSameHold && (name !== 'dispatch' || hold?.text === unsent.hold?.text)) continue;
      delete unsent.fields[name];
      if (text.trim() && text !== hold?.text) unsent.orphans.push(text);
    }
    const replacesAnother =
      card.hasChildNodes() && hold?.text !== undefined && (!isSameHold || hold.text !== unsent.hold?.text);
    unsent.hold = hold ? { id: hold.id, text: hold.text } : undefined;
    save();
    shown = key;
    card.replaceChildren(...(hold ? [drawHold(hold, seen, state === 'pausing')] : []));
    orphans.update(unsent.orphans);
    if (replacesAnother) void whileDisabled(new Promise((resolve) => setTimeout(resolve, SETTLE_MS)));
  }

  async function whileDisabled<T>(work: Promise<T>): Promise<T> {
    const buttons = [...card.querySelectorAll('button')];
    for (const button of buttons) button.disabled = true;
    const result = await work;
    for (const button of buttons) button.disabled = false;
    return result;
  }

  function field(name: string, label: string, { start = '', required = true } = {}) {
    const rows = start ? Math.min(20, start.split('\n').length + 1) : 2;
    const oninput = () => {
      if (node.value === start) delete unsent.fields[name];
      else unsent.fields[name] = node.value;
      save();
    };
    const node = h(start ? 'textarea.mono' : 'textarea', {
      rows,
      required,
      placeholder: label,
      'aria-label': label,
      spellcheck: `${!start}`,
      oninput,
    });
    node.value = unsent.fields[name] ?? start;
    return node;
  }

  function drawHold(hold: Hold, seen: string, isPausing: boolean) {
    const { kind, id, text, problem, isOutdated, isAboutReview } = hold;
    const [title, yes] = wordsFor(hold, isPausing);
    const dispatch = kind === 'dispatch' && field('dispatch', 'The dispatch', { start: text });
    const answer = kind === 'question' && field('text', isAboutReview ? 'What the architect should do' : 'Your answer');
    const reason =
      (kind === 'dispatch' || kind === 'completion') && field('text', 'Why you reject it', { required: false });
    const submit = (action: string, typed: HTMLTextAreaElement | false) => async (event: Event) => {
      event.preventDefault();
      const given: Fields = { ...(typed && { text: typed.value }), ...(dispatch && { dispatch: dispatch.value }) };
      sending = true;
      if (await whileDisabled(act({ action, hold: id, seen, ...given }))) {
        for (const name of Object.keys(given)) delete unsent.fields[name];
        save();
      }
      sending = false;
    };
    const accept = async () => {
      sending = true;
      await whileDisabled(act({ action: 'answer', hold: id, seen, text: 'accept' }));
      sending = false;
    };
    return h(
      'div.card.attention.hold',
      null,
      h('h2', null, title),
      dispatch
        ? !isOutdated && h('p.soft', null, 'The executor gets exactly this text. You may edit it.')
        : h('p.text', null, words(text)),
      problem && h('p.problem', null, problem),
      h(
        'form',
        { onsubmit: submit(answer ? 'answer' : 'approve', answer) },
        dispatch,
        answer,
        h(isOutdated ? 'button' : 'button.primary', { type: 'submit' }, yes),
        isAboutReview && [' ', h('button', { type: 'button', onclick: accept }, 'Accept as it is')],
      ),
      reason && h('form', { onsubmit: submit('reject', reason) }, reason, h('button', { type: 'submit' }, 'Reject')),
    );
  }

  function orphanCard(text: string, index: number) {
    const dismiss = () => {
      unsent.orphans.splice(index, 1);
      save();
      orphans.update(unsent.orphans);
    };
    const title = h('h2', null, 'The pairing moved on, and this was not sent');
    return h(
      'div.card.idle.hold',
      null,
      title,
      h('pre', null, text),
      h('button', { type: 'button', onclick: dismiss }, 'Dismiss'),
    );
  }

  return { node: h('div', null, card, orphans.node), update };
}
