import { call, messageOf } from './api.ts';
import { h, region, words } from './dom.ts';
import { sentence } from './format.ts';
import { gallery } from './gallery.ts';
import type { PairingView, ReviewAnswer } from './views.ts';

type Proof = PairingView['proof'];

/** What speaks for and against the work besides its checks. Each card is hidden while it has nothing to say. */
export function proofPanel(pairing: string) {
  const remarks = region(h('div'), drawRemarks);
  const services = region(h('div'), drawServices);
  const review = reviewCard(pairing);
  const final = gallery(pairing, 'Left by the latest completing checks');
  const baseline = gallery(pairing, 'Left before any work');
  for (const { node } of [baseline, final]) node.classList.add('card');
  const files = h('div.columns', null, baseline.node, final.node);
  return {
    node: h('div', null, remarks.node, review.node, services.node, files),
    update(proof: Proof) {
      remarks.update({ notes: proof.notes, ignored: proof.ignored });
      services.update(proof.services);
      review.update(proof.review);
      final.update(proof.final);
      baseline.update(proof.baseline);
    },
  };
}

function drawRemarks({ notes, ignored }: Pick<Proof, 'notes' | 'ignored'>) {
  const lines = notes.map((note) => h('p', null, words(sentence(note))));
  return [
    notes.length > 0 && h('div.card.notes', null, lines),
    ignored && h('div.card.attention', null, h('p', null, words(ignored))),
  ];
}

function drawServices(services: Proof['services']) {
  const line = ({ text, address, log }: Proof['services'][number]) =>
    h(
      'p',
      null,
      h(`span.dot.${address ? 'done' : 'trouble'}`),
      h(
        'span',
        null,
        words(text),
        address && [' ', h('a', { href: address, target: '_blank', rel: 'noreferrer' }, address)],
        log && ['. See ', h('code', null, log)],
      ),
    );
  return services.length > 0 && h('section.card.services', null, h('h2.label', null, 'Services'), services.map(line));
}

function reviewCard(pairing: string) {
  const verdict = region(h('div'), ({ text, findings }: { text: string; findings: string[] }) => [
    h('p', null, sentence(text)),
    findings.length > 0 &&
      h(
        'ol',
        null,
        findings.map((finding) => h('li', null, words(finding))),
      ),
  ]);
  const answer = region(h('pre'), (text: string) => text);
  let asked = 0;
  const load = async () => {
    const turn = ++asked;
    if (!whole.open) return;
    const text = await call<ReviewAnswer>(`pairing/${pairing}/review`).then(
      (found) => found.answer ?? 'Its file is no longer in the notebook.',
      messageOf,
    );
    if (turn === asked) answer.update(text);
  };
  const whole = h('details.fold', { ontoggle: load }, h('summary', null, 'Its whole answer'), answer.node);
  const left = gallery(pairing, 'Left by the reviewer');
  const said = h('div.said.reviewer', null, h('h3.label', null, 'Review'), verdict.node, whole);
  const node = h('section.card.review', { hidden: true }, said, left.node);
  let shownNumber: number | undefined;
  return {
    node,
    update(review: Proof['review']) {
      node.hidden = !review;
      left.update(review?.artifacts ?? null);
      if (review) verdict.update({ text: review.verdict, findings: review.findings });
      if (review?.number === shownNumber) return;
      shownNumber = review?.number;
      answer.update('');
      void load();
    },
  };
}
