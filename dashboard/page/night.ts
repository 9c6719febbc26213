import { h, region, words } from './dom.ts';
import type { Act } from './hold.ts';
import type { PairingView } from './views.ts';

type Night = PairingView['night'];

/** What kept the pairing going without its user: fallbacks, and answers that were assumed. */
export function nightPanel(pairing: string, act: Act) {
  const coming = region(
    h('div'),
    (text: string) => text && h('div.card.attention', null, h('p', null, words(`Assumes ${text}`))),
  );
  const assumed = region(h('div'), (all: Night['assumed']) => all.map(drawAssumption));
  const agents = region(
    h('div'),
    (lines: string[]) =>
      lines.length > 0 &&
      h(
        'div.card.idle',
        null,
        lines.map((line) => h('p', null, line)),
      ),
  );

  function drawAssumption({ hold, question, answer }: Night['assumed'][number]) {
    const [label, draft] = ['Your own answer', `answer:${pairing}:${hold}`];
    const field = h('textarea', { rows: 1, required: true, placeholder: label, 'aria-label': label });
    field.value = sessionStorage.getItem(draft) ?? '';
    field.oninput = () => sessionStorage.setItem(draft, field.value);
    const onsubmit = async (event: Event) => {
      event.preventDefault();
      if (await act({ action: 'answer', hold, text: field.value })) sessionStorage.removeItem(draft);
    };
    return h(
      'div.card.idle.hold.assumed',
      null,
      h('h2', null, 'Assumed, as nobody answered'),
      h('p.text', null, words(question)),
      h('p.text', null, h('b', null, 'Assumed '), words(answer)),
      h('form', { onsubmit }, field, h('button', { type: 'submit' }, 'Replace it')),
    );
  }

  return {
    node: h('div', null, coming.node, assumed.node, agents.node),
    update(night: Night) {
      coming.update(night.assumes);
      assumed.update(night.assumed);
      agents.update(night.agents);
    },
  };
}
