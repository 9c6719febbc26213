import { call, messageOf } from './api.ts';
import { ask } from './dialog.ts';
import { drawDiff, sizes } from './diff.ts';
import { command, h, region, toast, words } from './dom.ts';
import { plural, sentence } from './format.ts';
import type { PairingView, WholeDiff } from './views.ts';

type Ending = PairingView['ending'];
type Lines = { lines: string[] };

const bullets = (lines: string[]) =>
  h(
    'ul',
    null,
    lines.map((line) => h('li', null, words(line))),
  );

/** A pairing's report: its caveats and what can become of it, then, further down, its decisions and its whole diff. */
export function endingPanel(pairing: string) {
  const doubts = region(h('div'), drawDoubts);
  const actions = region(h('div'), drawActions);
  const result = region(h('div', { role: 'status' }), drawResult);
  const decisions = region(h('div'), drawDecisions);
  const diff = h('section.card.whole', { hidden: true });
  let shownDiff = '';
  let said: { lines: string[]; isBad: boolean; stamp?: string } = { lines: [], isBad: false };
  let isBusy = false;

  async function perform(work: () => Promise<string[]>) {
    if (isBusy) return;
    isBusy = true;
    said = await work().then(
      (lines) => ({ lines, isBad: false }),
      (error) => ({ lines: [messageOf(error)], isBad: true }),
    );
    isBusy = false;
    dispatchEvent(new Event('refresh'));
  }

  const land = (stamp: string, how = '', into = '') =>
    perform(async () => (await call<Lines>(`pairing/${pairing}/land`, { stamp, how, into })).lines);

  const discard = (stamp: string) =>
    perform(async () => {
      const preview = await call<Lines>(`pairing/${pairing}/discard`);
      if (!(await ask(`Discard ${pairing}?`, bullets(preview.lines.map(sentence)), 'Discard it'))) return [];
      const { lines } = await call<Lines>(`pairing/${pairing}/discard`, { stamp });
      location.hash = '#/';
      const drawLine = (line: string) => {
        const [, lead, way] = /^(To get the work back:) (.*)/.exec(line) ?? [];
        return way ? [h('p', null, lead), command(way)] : h('p', null, line);
      };
      void ask(`${pairing} is discarded`, lines.map(drawLine));
      return [];
    });

  const copyReport = () =>
    call<{ markdown: string }>(`pairing/${pairing}/report`)
      .then(({ markdown }) => navigator.clipboard.writeText(markdown))
      .then(
        () => toast('Copied, as Markdown.'),
        (error) => toast(messageOf(error), true),
      );

  function drawActions(
    view: Pick<Ending, 'stamp' | 'target' | 'mayLand' | 'mayCleanUp' | 'mayDiscard' | 'pullRequest'>,
  ) {
    const { stamp, target, mayLand, mayCleanUp, mayDiscard, pullRequest } = view;
    const button = (label: string, onclick: () => void) => h('button', { type: 'button', onclick }, label);
    const ways = { merge: 'as a merge', squash: 'as one commit', pr: 'by pull request' };
    const how = h(
      'select',
      { 'aria-label': 'How it lands' },
      Object.entries(ways).map(([value, label]) => h('option', { value }, label)),
    );
    const into = h('input', {
      value: target,
      placeholder: 'a branch',
      size: 12,
      'aria-label': 'The branch to land in',
    });
    const isLink = pullRequest && /^https?:\/\//.test(pullRequest);
    return (
      mayDiscard &&
      h(
        'div.title.actions',
        null,
        mayLand && [
          h('button.primary', { type: 'button', onclick: () => land(stamp, how.value, into.value) }, 'Land'),
          h('label', null, 'in ', into),
          how,
        ],
        mayCleanUp && button('Remove its worktree and branch', () => land(stamp)),
        isLink && h('a', { href: pullRequest, target: '_blank', rel: 'noreferrer' }, 'Its pull request'),
        h('span.spacer'),
        button('Copy report', copyReport),
        button('Discard', () => discard(stamp)),
      )
    );
  }

  async function loadDiff(key: string) {
    const found = await call<WholeDiff>(`pairing/${pairing}/diff`).catch(messageOf);
    if (key !== shownDiff) return;
    const title = h('h2.label', null, 'The whole change');
    if (typeof found === 'string') return diff.replaceChildren(title, h('p.soft', null, found));
    const { files, remarks } = found;
    const total = (side: 'added' | 'removed') => files.reduce((sum, file) => sum + file[side], 0);
    diff.classList.toggle('long', files.length > 30);
    diff.replaceChildren(
      h(
        'div.title',
        null,
        title,
        h('span.total', null, plural(files.length, 'file'), sizes(total('added'), total('removed'))),
      ),
      ...remarks.map((remark) => h('p.soft', null, words(remark))),
      drawDiff(pairing, 'whole', found),
    );
  }

  return {
    top: h('div', null, doubts.node, actions.node, result.node),
    details: h('div', null, decisions.node, diff),
    update({ ending, progress, state }: PairingView) {
      const { stamp, target, mayLand, mayCleanUp, mayDiscard, pullRequest, isFinished, hasDiff } = ending;
      doubts.update({ caveats: isFinished ? ending.caveats : [], refused: ending.refused });
      actions.update({ stamp, target, mayLand, mayCleanUp, mayDiscard: mayDiscard && isFinished, pullRequest });
      // What was said of one result must not stand beside the next.
      said.stamp ??= stamp;
      result.update(
        progress.length ? { lines: progress, isBad: false } : said.stamp === stamp ? said : { lines: [], isBad: false },
      );
      decisions.update(ending.decisions);
      diff.hidden = !isFinished || !hasDiff;
      const key = diff.hidden ? '' : `${stamp}:${state === 'landed'}`;
      if (key === shownDiff) return;
      shownDiff = key;
      if (key) void loadDiff(key);
    },
  };
}

function drawDoubts({ caveats, refused }: Pick<Ending, 'caveats' | 'refused'>) {
  return [
    caveats.length > 0 && h('section.card.attention.caveats', null, h('h2.label', null, 'Caveats'), bullets(caveats)),
    refused &&
      h(
        'section.card.trouble.refused',
        null,
        h('p', null, words(sentence(refused.cause))),
        refused.output && h('pre', null, refused.output.trim()),
      ),
  ];
}

function drawResult({ lines, isBad }: Lines & { isBad: boolean }) {
  return (
    lines.length > 0 &&
    h(
      isBad ? 'div.card.trouble' : 'div.card',
      null,
      lines.map((line) => h('p.text', null, words(line))),
    )
  );
}

function drawDecisions(decisions: Ending['decisions']) {
  const line = ({ by, text }: Ending['decisions'][number]) => h('p', null, h('b', null, `${by}: `), words(text));
  return (
    decisions.length > 0 &&
    h(
      'section.card.decisions',
      null,
      h('h2.label', null, 'Decisions'),
      h('div.scroll', { tabindex: 0 }, decisions.map(line)),
    )
  );
}
