import { type Child, h } from './dom.ts';

/** Shows a modal box. Resolves to whether its `yes` button was pressed; without one it only informs. */
export function ask(title: string, content: Child, yes?: string): Promise<boolean> {
  return new Promise((resolve) => {
    const button = (label: string, value: string) =>
      h(value ? 'button.primary' : 'button', { type: 'button', onclick: () => dialog.close(value) }, label);
    const dialog: HTMLDialogElement = h(
      'dialog.card.ask',
      {
        'aria-label': title,
        onclose() {
          dialog.remove();
          resolve(dialog.returnValue === 'yes');
        },
        // The page's own keys would act behind it.
        onkeydown: (event) => event.stopPropagation(),
      },
      h('h2', null, title),
      content,
      h('div.title', null, h('span.spacer'), button(yes ? 'Cancel' : 'Close', ''), yes && button(yes, 'yes')),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
}
