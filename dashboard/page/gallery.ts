import { arrange, h, region } from './dom.ts';
import type { Artifacts } from './views.ts';

/** The images and other files of one artifacts folder. It is hidden while there are none. */
export function gallery(pairing: string, title: string) {
  const thumbnails = h('div.thumbnails');
  const files = region(h('div.others'), drawOthers);
  const node = h('section.gallery', { hidden: true }, h('h3.label', null, title), thumbnails, files.node);
  // An image that stays is not drawn again, or each new one would have all of them fetched.
  let shown = new Map<string, HTMLElement>();

  function update(artifacts: Artifacts | null) {
    const { source = '', folder = '', images = [], others = [], hasMore = false } = artifacts ?? {};
    node.hidden = images.length + others.length === 0;
    files.update({ folder, others, hasMore });
    shown = new Map(
      images.map(({ name, version }) => {
        const address = `api/pairing/${pairing}/image/${source}?${new URLSearchParams({ name, version })}`;
        return [address, shown.get(address) ?? thumbnail(name, address)];
      }),
    );
    arrange(thumbnails, [...shown.values()]);
  }
  return { node, update };
}

function thumbnail(name: string, address: string) {
  const onerror = () => {
    image.replaceWith(h('span.unreadable', null, 'Cannot be shown'));
    button.disabled = true;
  };
  const image = h('img', { src: address, alt: '', loading: 'lazy', onerror });
  const onclick = () => showLarge(name, address);
  const button = h('button.thumbnail', { type: 'button', onclick }, image, h('small', null, name));
  return button;
}

/** Always in an `img`, where no file runs a script. */
function showLarge(name: string, address: string) {
  const dialog: HTMLDialogElement = h(
    'dialog.large',
    {
      'aria-label': 'Image',
      onclose: () => dialog.remove(),
      onclick: ({ target }) => target === dialog && dialog.close(),
      // The page's own keys would act behind it.
      onkeydown: (event) => event.stopPropagation(),
    },
    h(
      'div.title',
      null,
      h('b.spacer', null, name),
      h('button', { type: 'button', onclick: () => dialog.close() }, 'Close'),
    ),
    h('img', { src: address, alt: name }),
  );
  document.body.append(dialog);
  dialog.showModal();
}

function drawOthers({ folder, others, hasMore }: Pick<Artifacts, 'folder' | 'others' | 'hasMore'>) {
  const names = others.map((name) => [h('code', null, name), ' ']);
  return others.length > 0 && h('small.soft', null, names, hasMore && 'and more, ', `in ${folder}`);
}
